// Chooses how many warps run interleaved: more hide latency, until they run out of registers.
#pragma once

#include "ir/function.hpp"

namespace tessel::llvm {

/// A power of two that divides the warps of a block of this prepared kernel.
unsigned choose_gang_warps(const ir::Function& kernel, Isa isa);

}  // namespace tessel::llvm
