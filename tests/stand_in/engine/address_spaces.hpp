// The rules of Metal's address spaces that C++ for OpenCL does not have.
#pragma once

#include <llvm-c/Types.h>

namespace tessel::stand_in {

/// Throws a `Finding` for a pointer without an address space, a `device` pointer that becomes a
/// `constant` one, or a variable of the program that is not `constant`.
void check_address_spaces(LLVMModuleRef module);

}  // namespace tessel::stand_in
