// All work is done at once by the thread that asks for it, under one lock.
#include "devices/emulator/emulator.hpp"

#include <chrono>
#include <cstring>

#include <tessel/ptx/tensor_map.hpp>

#include "devices/ptx_image.hpp"
#include "ptx/emulator/run.hpp"
#include "ptx/signature.hpp"
#include "runtime/image.hpp"
#include "support/float_environment.hpp"
#include "support/host_memory.hpp"
#include "support/settings.hpp"
#include "targets/ptx/ptx.hpp"

namespace tessel::emulator {
namespace {

using ptx::emulator::Attachment;
using ptx::emulator::GlobalMemory;
using ptx::emulator::LoadedModule;
using runtime::Address;

constexpr unsigned capability = 90;

struct Machine {
  std::byte* at(Address address) const {
    return memory->around(address).data + GlobalMemory::offset_of(address);
  }

  std::recursive_mutex mutex;
  std::shared_ptr<GlobalMemory> memory = std::make_shared<GlobalMemory>();
  std::uint64_t step_limit =
      whole_setting("TESSEL_EMULATOR_STEPS").value_or(ptx::Launch().step_limit);
};

struct Program final : runtime::Program {
  std::shared_ptr<LoadedModule> module;
  const ptx::Function* kernel = nullptr;
  ptx::Launch launch;
};

class Module final : public runtime::ForeignModule {
 public:
  Module(Machine& machine, ptx::Module tree) : machine_(machine) {
    const std::scoped_lock lock(machine.mutex);
    const StandardFloatEnvironment environment;
    // Its variables leave the memory when it goes.
    module_ = {new LoadedModule(std::move(tree), machine.memory),
               [&machine](const LoadedModule* module) {
                 const std::scoped_lock while_detaching(machine.mutex);
                 delete module;
               }};
    module_->leads_with_origin = true;
  }

  std::unique_ptr<runtime::Program> program(const ptx::Function& kernel, const ir::Extents& threads,
                                            std::uint32_t shared_bytes) override {
    return program(kernel.name, threads, shared_bytes);
  }

  std::unique_ptr<runtime::Program> program(std::string_view name, const ir::Extents& threads,
                                            std::uint32_t shared_bytes) {
    auto made = std::make_unique<Program>();
    made->module = module_;
    made->kernel = &ptx::find_kernel(module_->tree(), name);
    made->launch = {.block = {threads[0], threads[1], threads[2]},
                    .shared_bytes = shared_bytes,
                    .check = true,
                    .step_limit = machine_.step_limit};
    return made;
  }

 private:
  Machine& machine_;
  std::shared_ptr<LoadedModule> module_;
};

class Marker final : public runtime::Marker {
 public:
  bool done() const override { return true; }
  void wait() const override {}
  double seconds_since(const runtime::Marker& start) const override {
    return std::chrono::duration<double>(time_ - static_cast<const Marker&>(start).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class Queue final : public runtime::Queue {
 public:
  explicit Queue(Machine& machine) : machine_(machine) {}

  void launch(const runtime::Program& loaded, const ir::Extents& blocks,
              std::span<const std::uint64_t> slots) override {
    const auto& program = static_cast<const Program&>(loaded);
    ptx::Launch launch = program.launch;
    launch.grid = {blocks[0], blocks[1], blocks[2]};
    const auto bytes = std::as_bytes(slots).first(ptx::parameter_offsets(*program.kernel).back());
    const std::scoped_lock lock(machine_.mutex);
    try {
      run_kernel(*program.module, *program.kernel, launch, {bytes.begin(), bytes.end()});
    } catch (const ptx::Fault& fault) {
      if (!fault_) fault_ = fault.what();
    }
  }

  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes,
            std::size_t count) override {
    const std::scoped_lock lock(machine_.mutex);
    std::memcpy(machine_.at(target), &pattern, pattern_bytes);
    repeat_first(*this, target, pattern_bytes, count);
  }

  void copy(Address target, Address source, std::size_t bytes) override {
    const std::scoped_lock lock(machine_.mutex);
    std::memcpy(machine_.at(target), machine_.at(source), bytes);
  }

  void upload(Address target, const void* source, std::size_t bytes) override {
    const std::scoped_lock lock(machine_.mutex);
    std::memcpy(machine_.at(target), source, bytes);
  }

  void download(void* target, Address source, std::size_t bytes) override {
    const std::scoped_lock lock(machine_.mutex);
    std::memcpy(target, machine_.at(source), bytes);
  }

  std::unique_ptr<runtime::Marker> record() override { return std::make_unique<Marker>(); }
  void wait(const runtime::Marker& /*marker*/) override {}
  void finish() override {}

  std::optional<std::string> take_fault() override {
    const std::scoped_lock lock(machine_.mutex);
    return std::exchange(fault_, std::nullopt);
  }

 private:
  Machine& machine_;
  std::optional<std::string> fault_;
};

class Emulated final : public runtime::ImageBackend {
 public:
  Emulated() : profile_(nvptx::profile(capability)) {
    profile_.is_checking = true;
    profile_.features.processor_count = 1;
    profile_.features.mapped_memory = true;
    profile_.features.memory_bytes = host_memory_bytes();
  }

  std::string description() const override { return "PTX for sm_90, run and checked on the host"; }
  const ir::Profile& profile() const override { return profile_; }

  std::optional<Address> allocate(std::size_t bytes) override {
    const std::optional<runtime::Mapping> memory = allocate_mapped(bytes);
    return memory ? std::optional(memory->address) : std::nullopt;
  }

  std::optional<runtime::Mapping> allocate_mapped(std::size_t bytes) override {
    const std::scoped_lock lock(machine_.mutex);
    try {
      auto buffer = std::make_unique<Attachment>(*machine_.memory, bytes, "a buffer");
      const Address address = buffer->address();
      buffers_[address] = std::move(buffer);
      return runtime::Mapping{address, machine_.at(address)};
    } catch (const OutOfMemory&) {
      return std::nullopt;
    }
  }

  void release(Address address, std::size_t /*bytes*/) noexcept override {
    const std::scoped_lock lock(machine_.mutex);
    buffers_.erase(address);
  }

  std::unique_ptr<runtime::Queue> new_queue() override { return std::make_unique<Queue>(machine_); }

  void identify(runtime::Fingerprint& print) const override { print.add("emulator", capability); }
  void compile(const ir::Function& kernel, runtime::ImageWriter& image) override {
    nvptx::Image::put(kernel, capability, image);
  }
  std::unique_ptr<runtime::Program> load_image(runtime::ImageReader& image,
                                               std::string* /*addition*/) override {
    const auto [text, threads, shared_bytes, entry] = nvptx::Image::take(image);
    return Module(machine_, ptx::load(text, "PTX")).program(entry, threads, shared_bytes);
  }
  std::vector<runtime::Listing> listings(const ir::Function& kernel) const override {
    return {{"ptx", nvptx::write(kernel, capability)}};
  }

  void encode(const runtime::TensorMapValues& values, std::span<std::uint64_t> slots) override {
    const ir::TensorMap& map = values.map;
    const auto bytes = ptx::encode({values.address, map.element_bytes, map.rank, values.extents,
                                    values.strides, values.box, map.swizzle_bytes});
    std::memcpy(slots.data(), bytes.data(), bytes.size());
  }

  std::unique_ptr<runtime::ForeignModule> load_foreign(const ptx::Module& module) override {
    return std::make_unique<Module>(machine_, module);
  }

 private:
  ir::Profile profile_;
  Machine machine_;
  std::map<Address, std::unique_ptr<Attachment>> buffers_;
};

}  // namespace

const runtime::Driver& driver() {
  static constexpr runtime::Driver emulator = {
      "emulator", [] { return 1U; },
      [](unsigned) -> std::unique_ptr<runtime::Backend> { return std::make_unique<Emulated>(); },
      true};
  return emulator;
}

}  // namespace tessel::emulator
