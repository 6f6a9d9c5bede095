#include "devices/webgpu/webgpu.hpp"

#include "devices/webgpu/program.hpp"
#include "devices/webgpu/queue.hpp"
#include "runtime/calibration.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/software_driver.hpp"
#include "support/host_memory.hpp"
#include "targets/source/source.hpp"
#include "targets/source/wgsl.hpp"

namespace tessel::webgpu {
namespace {

/// An offset has 32 bits, and so has that of a buffer's end.
constexpr std::uint64_t max_addressed_bytes = 0xffffffff;
constexpr std::uint64_t buffer_alignment = 256;
constexpr std::uint32_t nvidia_vendor = 0x10de;

ir::Profile profile_of(WGPUAdapter adapter, const AdapterInfo& info) {
  WGPULimits limits{};
  wgpu().AdapterGetLimits(adapter, &limits);
  ir::Profile profile = wgsl::profile();
  Features& features = profile.features;
  runtime::limit_blocks(
      profile, std::min({limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX,
                         Features().max_block_threads}));
  features.max_shared_bytes = limits.maxComputeWorkgroupStorageSize;
  const std::uint64_t bytes =
      std::min({limits.maxBufferSize, limits.maxStorageBufferBindingSize, max_addressed_bytes});
  features.max_buffer_bytes = bytes - bytes % buffer_alignment;
  // One binding is for the words, and one for the Report.
  features.max_buffers =
      std::min(limits.maxStorageBuffersPerShaderStage, limits.maxBindingsPerBindGroup - 1) - 1;
  // WebGPU does not tell, so the host's is the guess.
  features.memory_bytes = host_memory_bytes();
  if (info.name.starts_with("llvmpipe")) runtime::adapt_to_llvmpipe(profile);
  if (info.vendor == nvidia_vendor) profile.driver = ir::KnownDriver::nvidia;
  return profile;
}

class Gpu final : public runtime::ImageBackend {
 public:
  explicit Gpu(WGPUAdapter adapter)
      : adapter_(adapter), info_(info_of(adapter)), profile_(profile_of(adapter, info_)) {}

  std::string description() const override { return info_.name; }
  const ir::Profile& profile() const override { return profile_; }
  bool is_software() const override { return info_.type == WGPUAdapterType_CPU; }

  void start() override {
    running_ = std::make_unique<Running>(adapter_);
    runtime::calibrate(*this, profile_);
  }

  std::optional<Address> allocate(std::size_t bytes) override {
    const std::scoped_lock lock(running_->context.mutex);
    return running_->buffers.allocate(bytes);
  }
  std::optional<runtime::Mapping> allocate_mapped(std::size_t /*bytes*/) override {
    return std::nullopt;
  }
  void release(Address address, std::size_t /*bytes*/) noexcept override {
    const std::scoped_lock lock(running_->context.mutex);
    running_->buffers.release(address);
  }

  std::unique_ptr<runtime::Queue> new_queue() override { return make_queue(*running_); }
  void identify(runtime::Fingerprint& print) const override { print.add("webgpu", info_.name); }
  void compile(const ir::Function& kernel, runtime::ImageWriter& image) override {
    Program::write(kernel, image);
  }
  std::unique_ptr<runtime::Program> load_image(runtime::ImageReader& image,
                                               std::string* /*addition*/) override {
    return std::make_unique<Program>(running_->context, image);
  }
  std::vector<runtime::Listing> listings(const ir::Function& kernel) const override {
    return {{"wgsl", source::write(kernel, wgsl::dialect())}};
  }

 private:
  WGPUAdapter adapter_;
  AdapterInfo info_;
  ir::Profile profile_;
  std::unique_ptr<Running> running_;
};

unsigned count() { return static_cast<unsigned>(wgpu().adapters.size()); }

std::unique_ptr<runtime::Backend> open(unsigned index) {
  return std::make_unique<Gpu>(wgpu().adapters.at(index));
}

}  // namespace

const runtime::Driver& driver() {
  static constexpr runtime::Driver webgpu = {"webgpu", count, open};
  return webgpu;
}

}  // namespace tessel::webgpu
