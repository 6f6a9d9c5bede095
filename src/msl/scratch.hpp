// Lays the kernel's threadgroup variables out in the one allocation that the host binds.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

/// Parts start at multiples of this, and Metal wants the bound length to be one.
inline constexpr std::uint64_t scratch_alignment = 16;

struct Part {
  const Symbol* variable = nullptr;
  std::uint64_t offset = 0;
};

struct Scratch {
  /// In the order of their declarations.
  std::vector<Part> parts;
  std::uint64_t bytes = 0;

  /// Null if the variable is not a part.
  const Part* find(const Symbol* variable) const;
};

/// The variables that take threadgroup memory of their own.
std::vector<const Symbol*> static_variables(const Function& kernel);

/// Puts variables, or what they refer to, one after another. Refuses a size that is unknown or over
/// the budget, and a part that would start off the alignment.
Scratch lay_out(const std::vector<const Symbol*>& variables, std::uint64_t budget);

}  // namespace tessel::msl
