// What Metal, CUDA and HIP have in common as kinds of C++.
#pragma once

#include <string>

#include "ir/profile.hpp"
#include "targets/source/dialect.hpp"

namespace tessel::cpp {

inline constexpr const char* entry_name = "tessel_kernel";

/// A profile with this language's limits, and otherwise what holds for them all.
ir::Profile profile(const Features& features, ir::ShaderProfile shader);

/// Fills in the operators and statements. The dialect's own operations come first.
source::Dialect completed(source::Dialect own);

/// A boolean, or an integer or an ordinary float of 32 or 64 bits. Empty for any other.
std::string plain_literal(ir::Type type, std::uint64_t bits, std::string_view suffix_of_64_bits);

/// The parts of a kernel's text that the languages differ in only by words.
class Parts {
 public:
  Parts(const source::Dialect& dialect, const source::Frame& frame)
      : dialect_(dialect), frame_(frame) {}

  /// The struct `Words`, and the constant tables, each of which starts with `table_prefix`.
  std::string globals(std::string_view table_prefix) const;
  /// The type and the name of a pointer to an array.
  std::string pointer(const source::Array& array, std::string_view qualifier = "") const;
  /// The type, the name and the extent of an array, and its alignment.
  std::string definition(const source::Array& array) const;
  /// The statements that name the words, the private arrays, and the `reporter`.
  std::string locals() const;
  /// The types and the function behind `Dialect::report`, if the kernel can fail. `claim` sets the
  /// word at `to.words` to 1 atomically, and gives what it was.
  std::string reporting(std::string_view function_prefix, std::string_view claim) const;

 private:
  const source::Dialect& dialect_;
  const source::Frame& frame_;
};

}  // namespace tessel::cpp
