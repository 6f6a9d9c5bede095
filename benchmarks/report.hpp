// Measurements, and their forms as a table and as JSON.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// Thrown for what cannot be measured on this machine, with the reason.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A number with its name.
struct Figure {
  std::string name;
  double value = 0;
};

/// The detail that each kernel has.
inline constexpr std::string_view unchecked_seconds = "unchecked_seconds";

/// What was measured for one case.
struct Row {
  std::string name;
  double seconds = 0;
  std::vector<Figure> peers{};    ///< the seconds of each
  std::vector<Figure> details{};  ///< whatever else the case measures

  /// The peer with the fewest seconds, or null if none ran.
  const Figure* fastest_peer() const;
};

/// Calls `measure`. If it throws `Unavailable`, says on stderr that `what` was skipped, and why.
void unless_unavailable(std::string_view what, const std::function<void()>& measure);

/// Prints the table's heading.
void print_heading(std::string_view device, std::string_view description);
/// Prints a row of the table, with its other peers and its details below it.
void print_row(const Row& row);
/// Prints the geometric means over the rows that are kernels, of which there could be `most`.
void print_means(std::span<const Row> rows, std::size_t most);
/// Prints all rows as a JSON array.
void print_json(std::string_view suite, std::string_view device, std::span<const Row> rows);

}  // namespace bench
