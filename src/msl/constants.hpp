// Integer constants: extents, bounds, steps and offsets.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

/// The value of an integer literal that fits 32 bits.
std::optional<Constant> parse_integer(std::string_view literal);

/// The value of an expression whose operands have been folded. There is none if any part of it
/// wraps, or would differ between integers of 32 and 64 bits.
std::optional<Constant> fold(const Node& node);

/// The value of `8U`, `(8)` or Slang's `int(-8)`, but not of `4 + 4` or of a named constant.
std::optional<std::int64_t> plain_literal(const Node& node);

}  // namespace tessel::msl
