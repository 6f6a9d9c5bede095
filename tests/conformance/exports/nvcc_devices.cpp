// CUDA C++, compiled by nvcc. Its PTX runs on the emulator, or on a GPU.
#include "conformance/exports/devices.hpp"

#if TESSEL_WITH_CUDA

#include <cstring>

#include <tessel/ptx/syntax.hpp>

#include "devices/cuda/cuda.hpp"
#include "devices/emulator/emulator.hpp"
#include "ptx/signature.hpp"
#include "support/compilers.hpp"
#include "support/float_environment.hpp"
#include "targets/source/cpp.hpp"
#include "targets/source/cuda_cpp.hpp"
#include "targets/source/source.hpp"

namespace tessel::test {
namespace {

using runtime::Address;

struct Program final : runtime::Program {
  Program(runtime::Backend& machine, const ir::Function& kernel)
      : parameters(kernel),
        tree(ptx::load(compile_cuda(source::write(kernel, cuda_cpp::cuda_dialect())), "PTX")),
        module(machine.load_foreign(tree)),
        loaded(
            module->program(ptx::find_kernel(tree, cpp::entry_name), kernel.interface.block, 0)) {}

  Parameters parameters;
  ptx::Module tree;
  std::unique_ptr<runtime::ForeignModule> module;
  std::unique_ptr<runtime::Program> loaded;
};

class Queue final : public runtime::Queue {
 public:
  explicit Queue(std::unique_ptr<runtime::Queue> inner) : inner_(std::move(inner)) {}

  void launch(const runtime::Program& loaded, const ir::Extents& blocks,
              std::span<const std::uint64_t> slots) override {
    const auto& program = static_cast<const Program&>(loaded);
    runtime::for_each_dispatch(blocks, dispatch_limit, [&](const runtime::Dispatch& part) {
      const std::vector<std::uint32_t> words = program.parameters.words_for(slots, blocks, part);
      std::vector<std::uint64_t> packed((words.size() + 1) / 2);
      std::memcpy(packed.data(), words.data(), 4 * words.size());
      for (const ir::Binding& binding : program.parameters.buffers)
        packed.push_back(slots[binding.slot]);
      inner_->launch(*program.loaded, part.count, packed);
    });
  }

  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes,
            std::size_t count) override {
    inner_->fill(target, pattern, pattern_bytes, count);
  }
  void copy(Address target, Address source, std::size_t bytes) override {
    inner_->copy(target, source, bytes);
  }
  void upload(Address target, const void* source, std::size_t bytes) override {
    inner_->upload(target, source, bytes);
  }
  void download(void* target, Address source, std::size_t bytes) override {
    inner_->download(target, source, bytes);
  }
  std::unique_ptr<runtime::Marker> record() override { return inner_->record(); }
  void wait(const runtime::Marker& marker) override { inner_->wait(marker); }
  void finish() override { inner_->finish(); }
  std::optional<std::string> take_fault() override { return inner_->take_fault(); }

 private:
  std::unique_ptr<runtime::Queue> inner_;
};

class Compiled final : public runtime::Backend {
 public:
  explicit Compiled(const runtime::Driver& driver) : machine_(driver.open(0)) {
    profile_.features.memory_bytes = machine_->profile().features.memory_bytes;
    profile_.features.processor_count = machine_->profile().features.processor_count;
  }

  std::string description() const override {
    return "exported source, through nvcc to " + machine_->description();
  }
  const ir::Profile& profile() const override { return profile_; }
  void start() override { machine_->start(); }
  std::optional<Address> allocate(std::size_t bytes) override { return machine_->allocate(bytes); }
  std::optional<runtime::Mapping> allocate_mapped(std::size_t /*bytes*/) override {
    return std::nullopt;
  }
  void release(Address address, std::size_t bytes) noexcept override {
    machine_->release(address, bytes);
  }
  std::unique_ptr<runtime::Queue> new_queue() override {
    return std::make_unique<Queue>(machine_->new_queue());
  }
  std::unique_ptr<runtime::Program> load(const ir::Function& kernel) override {
    const StandardFloatEnvironment environment;
    return std::make_unique<Program>(*machine_, kernel);
  }

 private:
  std::unique_ptr<runtime::Backend> machine_;
  ir::Profile profile_ = cuda_cpp::cuda_profile();
};

unsigned count_devices() {
  try {
    return cuda::driver().count() != 0 ? 2 : 1;
  } catch (const DeviceError&) {
    return 1;
  }
}

std::unique_ptr<runtime::Backend> open_device(unsigned index) {
  return std::make_unique<Compiled>(index == 0 ? emulator::driver() : cuda::driver());
}

constexpr runtime::Driver driver = {"nvcc", count_devices, open_device};

}  // namespace

std::vector<std::string> add_nvcc_devices() {
  if (!has_nvcc()) return {};
  runtime::add_unlisted(driver);
  std::vector<std::string> names = {"nvcc:0", "nvcc:1"};
  names.resize(count_devices());
  return names;
}

}  // namespace tessel::test

#else

std::vector<std::string> tessel::test::add_nvcc_devices() { return {}; }

#endif
