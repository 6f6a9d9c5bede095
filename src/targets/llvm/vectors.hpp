// A thread's own vectors. A kernel that has them is not widened, so each value has one part.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// An operation on whole vectors, from `pack` to `bits_to_mask`.
Value rearrange(const Gang& gang, const ir::Node& node, const Parts& operands);
void write_masked_access(Gang& gang, const ir::Node& access);

}  // namespace tessel::llvm
