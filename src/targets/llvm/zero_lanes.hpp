// LLVM 19's code generator miscompiles `(x << a) * b`, for constant vectors of which `b` has zeros.
// It drops the counts in those lanes, folds `b << a`, and takes what that gives there for
// undefined.
#pragma once

#include <llvm-c/Core.h>

namespace tessel::llvm {

/// Makes each such product one by ones, whose lanes are then cleared. No pass may follow it.
void mask_zero_factors(LLVMModuleRef module, LLVMBuilderRef builder);

}  // namespace tessel::llvm
