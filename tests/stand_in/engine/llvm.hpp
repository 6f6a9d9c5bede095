// Small conveniences over LLVM's C interface.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {

template <class Reference>
  requires std::is_pointer_v<Reference>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, void (*)(Reference)>;

inline void require(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  throw Finding(Finding::Kind::compile, 0, message.get());
}

inline std::string_view name_of(LLVMValueRef value) {
  std::size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

/// The name of the function that `value` calls, or nothing.
inline std::string_view callee_of(LLVMValueRef value) {
  return LLVMIsACallInst(value) != nullptr ? name_of(LLVMGetCalledValue(value)) : "";
}

inline int line_of(LLVMValueRef instruction) {
  return static_cast<int>(LLVMGetDebugLocLine(instruction));
}

template <class Reference>
  requires std::is_pointer_v<Reference>
std::vector<Reference> listed(Reference first, Reference (*next)(Reference)) {
  std::vector<Reference> all;
  for (; first != nullptr; first = next(first)) all.push_back(first);
  return all;
}

inline std::vector<LLVMValueRef> functions_of(LLVMModuleRef module) {
  return listed(LLVMGetFirstFunction(module), LLVMGetNextFunction);
}

inline std::vector<LLVMValueRef> variables_of(LLVMModuleRef module) {
  return listed(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
}

inline std::vector<LLVMBasicBlockRef> blocks_of(LLVMValueRef function) {
  return listed(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock);
}

inline std::vector<LLVMValueRef> instructions_of(LLVMValueRef function) {
  std::vector<LLVMValueRef> all;
  for (LLVMBasicBlockRef block : blocks_of(function))
    for (LLVMValueRef instruction : listed(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
      all.push_back(instruction);
  return all;
}

}  // namespace tessel::stand_in
