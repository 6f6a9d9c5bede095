#include "stand_in/engine/address_spaces.hpp"

#include <llvm-c/DebugInfo.h>

#include <algorithm>

#include "stand_in/engine/llvm.hpp"
#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

// As clang numbers them under -ffake-address-space-map.
constexpr unsigned constant_space = 1;
constexpr unsigned unnamed_space = 4;
constexpr unsigned device_space = 5;

bool is_pointer_to(LLVMTypeRef type, unsigned space) {
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind && LLVMGetPointerAddressSpace(type) == space;
}

bool points_to(LLVMValueRef value, unsigned space) {
  return is_pointer_to(LLVMTypeOf(value), space);
}

/// The library's `operator[]` takes a `device` object as `constant`, and gives the reverse.
bool is_indexing(LLVMValueRef value) {
  while (LLVMIsAGetElementPtrInst(value) != nullptr) value = LLVMGetOperand(value, 0);
  return callee_of(value).ends_with("ixEl");
}

bool makes_device_constant(LLVMValueRef instruction) {
  if (LLVMIsAAddrSpaceCastInst(instruction) == nullptr) return false;
  LLVMValueRef from = LLVMGetOperand(instruction, 0);
  LLVMUseRef use = LLVMGetFirstUse(instruction);
  return points_to(from, device_space) && points_to(instruction, constant_space) &&
         !is_indexing(from) && !(use != nullptr && is_indexing(LLVMGetUser(use)));
}

/// The compiler itself makes such pointers only to call methods and to copy objects.
bool uses_unnamed_space(LLVMValueRef instruction) {
  if (LLVMIsAStoreInst(instruction) != nullptr &&
      points_to(LLVMGetOperand(instruction, 0), unnamed_space))
    return true;
  const unsigned address = LLVMIsAStoreInst(instruction) != nullptr ? 1 : 0;
  const bool uses = address == 1 || LLVMIsALoadInst(instruction) != nullptr ||
                    LLVMIsAAddrSpaceCastInst(instruction) != nullptr;
  return uses && points_to(LLVMGetOperand(instruction, address), unnamed_space);
}

void check_function(LLVMValueRef function) {
  const std::vector<LLVMValueRef> parameters =
      listed(LLVMGetFirstParam(function), LLVMGetNextParam);
  const bool is_method = std::ranges::count(parameters, "this", name_of) != 0;
  for (LLVMValueRef instruction : instructions_of(function)) {
    const auto refuse = [&](const char* message) {
      throw Finding(Finding::Kind::compile, line_of(instruction), message);
    };
    if (makes_device_constant(instruction))
      refuse("a `device` pointer is used as a `constant` one");
    if (!is_method && line_of(instruction) != 0 && uses_unnamed_space(instruction))
      refuse("a pointer or reference has no address space");
  }
}

}  // namespace

void check_address_spaces(LLVMModuleRef module) {
  // Only the shader's own functions have lines.
  for (LLVMValueRef function : functions_of(module))
    if (LLVMGetSubprogram(function) != nullptr) check_function(function);
}

}  // namespace tessel::stand_in
