// The rules of Metal's address spaces that C++ for OpenCL does not have.
#pragma once

#include <llvm-c/Types.h>

namespace tessel::stand_in {

/// Throws a `Finding` for a pointer without an address space, or a `device` pointer that becomes a
/// `constant` one.
void check_address_spaces(LLVMModuleRef module);

}  // namespace tessel::stand_in
