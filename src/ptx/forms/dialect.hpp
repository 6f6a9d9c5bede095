// The version and target of a module, and whether they meet a requirement.
#pragma once

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

/// The newest header that is accepted. The table has the instructions of 9.0.
inline constexpr Version newest_version = {9, 4};

struct Dialect {
  Version version = newest_version;
  /// 90 for `sm_90a`.
  unsigned architecture = 0;
  /// 'a', 'f' or none.
  char suffix = 0;
  /// `map_f64_to_f32` lets the oldest targets have doubles.
  bool maps_doubles = false;

  /// Sets the architecture from a name such as `sm_90a`. Gives the requirement of that name, or
  /// nothing if it is unknown.
  std::optional<std::string_view> set_target(std::string_view name);
  /// What is lacking for a requirement such as "78/90", as the end of a sentence; or nothing.
  std::optional<std::string> lacks(std::string_view requirement) const;
};

bool is_released(Version version);

}  // namespace tessel::ptx
