#include "devices/cuda/program.hpp"

#include <array>

#include "support/failure.hpp"
#include "targets/ptx/ptx.hpp"

namespace tessel::cuda {

Program::Program(const Context& context, const ir::Function& kernel, unsigned capability)
    : module_(context, api().unload_module),
      threads_(kernel.interface.block),
      dynamic_shared_bytes_(static_cast<unsigned>(ptx::dynamic_shared_bytes(kernel))) {
  const std::string text = ptx::write(kernel, capability);
  context.run([&](const Api& cuda) {
    compile(text);
    cuda.find_function(&function_, module_.get(), ptx::entry_name);
    if (dynamic_shared_bytes_ == 0) return;
    cuda.set_attribute(function_, FunctionAttribute::max_dynamic_shared_bytes,
                       static_cast<int>(dynamic_shared_bytes_));
  });
}

void Program::compile(const std::string& text) {
  std::array<char, 4096> log = {};
  const std::array options = {JitOption::error_log, JitOption::error_log_bytes};
  std::array<void*, options.size()> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  const Status status = api().load_module.attempt(module_.receiver(), text.c_str(), options.size(),
                                                  options.data(), values.data());
  if (status != Status::success && log[0] != 0) {
    fail<DeviceError>({}, "the CUDA driver could not compile a kernel: {}", log.data());
  }
  require(status, "a kernel");
}

void Program::launch(StreamHandle stream, const ir::Extents& blocks,
                     const std::uint64_t* slots) const {
  const void* parameter = slots;
  api().launch(function_, blocks[0], blocks[1], blocks[2], threads_[0], threads_[1], threads_[2],
               dynamic_shared_bytes_, stream, &parameter, nullptr);
}

}  // namespace tessel::cuda
