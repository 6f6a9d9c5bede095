// Metal and HIP on their stand-ins. Memory is the host's, and all work is done at once.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "conformance/exports/devices.hpp"
#include "runtime/backend.hpp"
#include "stand_in/hip.hpp"
#include "stand_in/metal.hpp"
#include "support/compilers.hpp"
#include "support/float_environment.hpp"
#include "support/settings.hpp"
#include "targets/source/cpp.hpp"
#include "targets/source/cuda_cpp.hpp"
#include "targets/source/metal.hpp"
#include "targets/source/source.hpp"

namespace tessel::test {
namespace {

using Bytes = std::span<std::byte>;
using runtime::Address;
using Run =
    std::function<void(const ir::Extents& blocks, Bytes words, const std::vector<Bytes>& buffers)>;

constexpr std::size_t memory_bytes = std::size_t{8} << 30;
constexpr std::size_t alignment = 256;

std::byte* at(Address address) { return reinterpret_cast<std::byte*>(address); }

Run load_metal(const ir::Function& kernel) {
  const stand_in::MetalShader shader(source::write(kernel, metal::dialect()), cpp::entry_name);
  return [shader, threads = kernel.interface.block[0], shared = ir::SharedLayout(kernel).bytes](
             const ir::Extents& blocks, Bytes words, const std::vector<Bytes>& buffers) {
    stand_in::Dispatch dispatch{blocks, {threads, 1, 1}, {{0, words}}, shared};
    for (unsigned i = 0; i < buffers.size(); ++i) dispatch.buffers[i + 1] = buffers[i];
    shader.run(dispatch);
  };
}

Run load_hip(const ir::Function& kernel) {
  const std::string code = source::write(kernel, cuda_cpp::hip_dialect());
  const unsigned lanes = kernel.interface.warp_size;
  if (!setting("TESSEL_TEST_HIPRTC").empty()) compile_hip(code, lanes == 64 ? "gfx942" : "gfx1100");
  return [loaded = stand_in::HipKernel(code, cpp::entry_name, lanes),
          threads = kernel.interface.block[0]](const ir::Extents& blocks, Bytes words,
                                               const std::vector<Bytes>& buffers) {
    loaded.run(blocks, threads, words, buffers);
  };
}

struct Program final : runtime::Program {
  Program(const ir::Function& kernel, Run loaded) : parameters(kernel), run(std::move(loaded)) {}

  Parameters parameters;
  Run run;
};

struct Machine {
  /// From an address to the end of its allocation.
  Bytes from(Address address) const {
    auto after = sizes.upper_bound(address);
    if (after == sizes.begin()) return {};
    const auto& [first, size] = *--after;
    return {at(address), first + size - std::min(address, first + size)};
  }

  std::recursive_mutex mutex;
  std::map<Address, std::size_t> sizes;
};

struct Marker final : runtime::Marker {
  bool done() const override { return true; }
  void wait() const override {}
  double seconds_since(const runtime::Marker& start) const override {
    return std::chrono::duration<double>(time - static_cast<const Marker&>(start).time).count();
  }

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

class Queue final : public runtime::Queue {
 public:
  explicit Queue(Machine& machine) : machine_(machine) {}

  void launch(const runtime::Program& loaded, const ir::Extents& blocks,
              std::span<const std::uint64_t> slots) override {
    const auto& program = static_cast<const Program&>(loaded);
    const std::scoped_lock lock(machine_.mutex);
    std::vector<Bytes> buffers;
    buffers.reserve(program.parameters.buffers.size());
    for (const ir::Binding& binding : program.parameters.buffers)
      buffers.push_back(machine_.from(slots[binding.slot]));
    const StandardFloatEnvironment environment;
    try {
      runtime::for_each_dispatch(blocks, dispatch_limit, [&](const runtime::Dispatch& part) {
        std::vector<std::uint32_t> words = program.parameters.words_for(slots, blocks, part);
        program.run(part.count, std::as_writable_bytes(std::span(words)), buffers);
      });
    } catch (const stand_in::Finding& finding) {
      if (!fault_) fault_ = finding.what();
    }
  }

  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes,
            std::size_t count) override {
    upload(target, &pattern, pattern_bytes);
    repeat_first(*this, target, pattern_bytes, count);
  }
  void copy(Address target, Address source, std::size_t bytes) override {
    download(at(target), source, bytes);
  }
  void upload(Address target, const void* source, std::size_t bytes) override {
    std::memcpy(at(target), source, bytes);
  }
  void download(void* target, Address source, std::size_t bytes) override {
    std::memcpy(target, at(source), bytes);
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

class StandIn final : public runtime::Backend {
 public:
  StandIn(ir::Profile profile, Run (*loader)(const ir::Function&))
      : profile_(std::move(profile)), load_(loader) {
    profile_.features.memory_bytes = memory_bytes;
  }

  std::string description() const override { return "exported source, run on the host"; }
  const ir::Profile& profile() const override { return profile_; }

  std::optional<Address> allocate(std::size_t bytes) override {
    void* memory = nullptr;
    if (bytes > memory_bytes || posix_memalign(&memory, alignment, bytes) != 0) return std::nullopt;
    const std::scoped_lock lock(machine_.mutex);
    return machine_.sizes.emplace(reinterpret_cast<Address>(memory), bytes).first->first;
  }
  std::optional<runtime::Mapping> allocate_mapped(std::size_t /*bytes*/) override {
    return std::nullopt;
  }
  void release(Address address, std::size_t /*bytes*/) noexcept override {
    const std::scoped_lock lock(machine_.mutex);
    machine_.sizes.erase(address);
    std::free(at(address));
  }

  std::unique_ptr<runtime::Queue> new_queue() override { return std::make_unique<Queue>(machine_); }
  std::unique_ptr<runtime::Program> load(const ir::Function& kernel) override {
    const StandardFloatEnvironment environment;
    return std::make_unique<Program>(kernel, load_(kernel));
  }

 private:
  ir::Profile profile_;
  Run (*load_)(const ir::Function&);
  Machine machine_;
};

std::unique_ptr<runtime::Backend> open_metal(unsigned /*index*/) {
  return std::make_unique<StandIn>(metal::profile(), load_metal);
}

template <unsigned WarpSize>
std::unique_ptr<runtime::Backend> open_hip(unsigned /*index*/) {
  return std::make_unique<StandIn>(cuda_cpp::hip_profile(WarpSize), load_hip);
}

unsigned one() { return 1; }

constexpr runtime::Driver drivers[] = {
    {"msl", one, open_metal}, {"hip32", one, open_hip<32>}, {"hip64", one, open_hip<64>}};

}  // namespace

std::vector<std::string> add_stand_in_devices() {
  std::vector<std::string> names;
  for (const runtime::Driver& driver : drivers) {
    if (!stand_in::has_compiler()) break;
    runtime::add_unlisted(driver);
    names.push_back(std::string(driver.name) + ":0");
  }
  return names;
}

}  // namespace tessel::test
