// A kernel that the driver has compiled.
#pragma once

#include "devices/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace tessel::cuda {

class Program final : public runtime::Program {
 public:
  Program(const Context& context, const ir::Function& kernel, unsigned capability);

  /// The context is current.
  void launch(StreamHandle stream, const ir::Extents& blocks, const std::uint64_t* slots) const;

 private:
  void compile(const std::string& text);

  Owned<ModuleHandle> module_;
  FunctionHandle function_ = nullptr;
  ir::Extents threads_;
  unsigned dynamic_shared_bytes_;
};

}  // namespace tessel::cuda
