// One atomic operation on an element.
#pragma once

#include <tessel/lang/atomic.hpp>

#include <span>

namespace tessel::detail {

/// `atomic`, with any number of operands.
Handle atomic_on(Op op, Operation combine, Handle place, std::span<const Operand> operands,
                 MemoryOrder order, Scope scope);

}  // namespace tessel::detail
