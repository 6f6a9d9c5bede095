// Makes a shader call the runtime at each access to memory and at the end of each loop.
#pragma once

#include <llvm-c/Types.h>

#include <vector>

#include "stand_in/engine/code.hpp"

namespace tessel::stand_in {

/// Every other function must have been inlined into `function`, with the order of blocks kept.
std::vector<Site> instrument(LLVMValueRef function);

}  // namespace tessel::stand_in
