// C++ promotes small integers to 32 bits. Where 16 give the same result, a register holds twice as
// many lanes.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// A truncation or a comparison of a thread's vectors, computed in 16 bits; null if it cannot be.
Value write_narrowed(const Gang& gang, const ir::Node& node);

}  // namespace tessel::llvm
