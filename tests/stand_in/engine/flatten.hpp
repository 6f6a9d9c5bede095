// Inlines a whole shader into its entry, so that each pointer's origin and each site's place in
// the order of the source can be read off one function.
#pragma once

#include <llvm-c/Types.h>

namespace tessel::stand_in {

/// Gives the entry, with its variables in registers and its blocks in the order of the source.
LLVMValueRef flatten(LLVMModuleRef module);

}  // namespace tessel::stand_in
