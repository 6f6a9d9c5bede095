// Atomic operations and fences. A block runs on one core, so its shared memory needs neither.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

void write_atomic(Gang& gang, const ir::Node& node, bool is_read);
void write_fence(const Gang& gang, const ir::Node& fence);

}  // namespace tessel::llvm
