// Integer division as a multiplication, after Granlund and Montgomery (1994).
#pragma once

#include <span>

#include "ir/builder.hpp"

namespace tessel::lower {

/// A quotient or a remainder, if the divisor is a constant or an i32 argument. Otherwise null.
ir::Node* expand_division(ir::Builder& builder, ir::Op op, ir::Node* dividend, ir::Node* divisor);

/// Fills the slots that a launch derives from a divisor.
void derive_slots(const ir::Divisor& divisor, std::span<std::uint64_t> slots);

}  // namespace tessel::lower
