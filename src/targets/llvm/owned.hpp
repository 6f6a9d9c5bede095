// Ownership of what LLVM's C interface hands out.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <memory>
#include <string>

#include "support/failure.hpp"

namespace tessel::llvm {

template <class Ref>
concept Reference = std::is_pointer_v<Ref>;

template <Reference Ref>
using Owned = std::unique_ptr<std::remove_pointer_t<Ref>, void (*)(Ref)>;

inline std::string take_message(char* message) {
  const Owned<char*> owner(message, LLVMDisposeMessage);
  return message != nullptr ? message : "";
}

/// Throws a DeviceError if a call has failed.
inline void require(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  fail<DeviceError>({}, "LLVM could not prepare a kernel: {}", std::string(message.get()));
}

}  // namespace tessel::llvm
