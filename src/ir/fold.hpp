// What the pure operations compute, on the host.
#pragma once

#include <optional>
#include <span>

#include "ir/operations.hpp"
#include "ir/type.hpp"

namespace tessel::ir {

/// The bits of the result, from the bits of the operands, of which the first has type `source`.
/// Nothing for the operations whose rounding a device decides. It needs IEEE arithmetic: see
/// StandardFloatEnvironment.
std::optional<std::uint64_t> fold(Op op, Type result, Type source,
                                  std::span<const std::uint64_t> operands);

/// The bits of the float nearest to `value`.
std::uint64_t float_bits(Type type, double value);
double float_value(Type type, std::uint64_t bits);

/// The value that leaves the other operand of a Collective's operation unchanged, NaN aside.
std::uint64_t identity_of(Op combine, Type type);

}  // namespace tessel::ir
