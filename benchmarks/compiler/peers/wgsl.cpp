// Runs the shaders of kernels.wgsl on wgpu's software adapter, as a program written for it would.
#include <dlfcn.h>
#include <fmt/core.h>
#include <wgpu.h>

#include <string>

#include "compiler/constants.h"
#include "compiler/peers/peers.hpp"
#include "wgsl_source.hpp"

// The library is opened at run time, so that the other cases run where it is missing.
#define WGPU(name) reinterpret_cast<decltype(&wgpu##name)>(find("wgpu" #name))

namespace bench {
namespace {

void* find(const char* name) {
  static void* const library = dlopen(wgsl_library, RTLD_NOW);
  if (library == nullptr) throw Unavailable("wgpu-native is missing");
  return dlsym(library, name);
}

struct Shader {
  const char* entry;
  std::vector<std::uint32_t> bindings;
  std::uint32_t columns;
  std::uint32_t rows = 1;
};

Shader shader_of(const Problem& problem) {
  constexpr unsigned saxpy_values = 4 * 256;
  constexpr unsigned side = 128;
  switch (problem.id) {
    case Case::saxpy: return {"saxpy", {0, 1, 2}, problem.n / saxpy_values};
    case Case::reduction: return {"reduction", {0, 2}, problem.n / CHUNK};
    case Case::matmul: return {"matmul", {0, 1, 2, 3}, problem.n / side, problem.n / side};
    default: throw Unavailable("it has no such shader");
  }
}

/// wgpu answers each request before it returns, and ends the program on any error.
WGPUDevice open_software_device() {
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  extras.backends = WGPUInstanceBackend_Vulkan;
  const WGPUInstanceDescriptor instance{&extras.chain, {}};
  WGPURequestAdapterOptions software{};
  software.forceFallbackAdapter = 1;
  const auto keep = [](auto /*status*/, auto made, WGPUStringView, void* place, void*) {
    *static_cast<decltype(made)*>(place) = made;
  };
  WGPUAdapter adapter = nullptr;
  WGPU(InstanceRequestAdapter)(
      WGPU(CreateInstance)(&instance), &software,
      {nullptr, WGPUCallbackMode_AllowSpontaneous, keep, static_cast<void*>(&adapter), nullptr});
  if (adapter == nullptr) throw Unavailable("WebGPU has no software adapter");
  WGPUDevice device = nullptr;
  WGPU(AdapterRequestDevice)(
      adapter, nullptr,
      {nullptr, WGPUCallbackMode_AllowSpontaneous, keep, static_cast<void*>(&device), nullptr});
  return device;
}

/// Its objects last until the program ends.
class Runner {
 public:
  Runner(WGPUDevice device, const Problem& problem)
      : device_(device),
        queue_(WGPU(DeviceGetQueue)(device)),
        shader_(shader_of(problem)),
        output_bytes_(4 * problem.outputs),
        output_(new_buffer(output_bytes_, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc)) {
    const std::string code = fmt::format("const SAXPY_SCALE = {}f;\nconst CHUNK = {}u;\n{}",
                                         SAXPY_SCALE, CHUNK, wgsl_kernels);
    const WGPUShaderSourceWGSL text{{nullptr, WGPUSType_ShaderSourceWGSL},
                                    {code.data(), code.size()}};
    const WGPUShaderModuleDescriptor source{&text.chain, {}};
    WGPUComputePipelineDescriptor wanted{};
    wanted.compute.module = WGPU(DeviceCreateShaderModule)(device, &source);
    wanted.compute.entryPoint = {shader_.entry, WGPU_STRLEN};
    pipeline_ = WGPU(DeviceCreateComputePipeline)(device, &wanted);

    std::vector<WGPUBindGroupEntry> entries;
    entries.reserve(shader_.bindings.size());
    for (const std::uint32_t binding : shader_.bindings) {
      entries.push_back(
          {nullptr, binding, buffer_for(problem, binding), 0, WGPU_WHOLE_SIZE, {}, {}});
    }
    const WGPUBindGroupDescriptor group{nullptr,
                                        {},
                                        WGPU(ComputePipelineGetBindGroupLayout)(pipeline_, 0),
                                        entries.size(),
                                        entries.data()};
    group_ = WGPU(DeviceCreateBindGroup)(device, &group);
  }

  void launch() const {
    WGPUCommandEncoder encoder = WGPU(DeviceCreateCommandEncoder)(device_, nullptr);
    WGPUComputePassEncoder pass = WGPU(CommandEncoderBeginComputePass)(encoder, nullptr);
    WGPU(ComputePassEncoderSetPipeline)(pass, pipeline_);
    WGPU(ComputePassEncoderSetBindGroup)(pass, 0, group_, 0, nullptr);
    WGPU(ComputePassEncoderDispatchWorkgroups)(pass, shader_.columns, shader_.rows, 1);
    WGPU(ComputePassEncoderEnd)(pass);
    WGPU(ComputePassEncoderRelease)(pass);
    submit(encoder);
  }

  void wait() const { WGPU(DevicePoll)(device_, 1, nullptr); }

  Words results() const {
    WGPUBuffer copy = new_buffer(output_bytes_, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    WGPUCommandEncoder encoder = WGPU(DeviceCreateCommandEncoder)(device_, nullptr);
    WGPU(CommandEncoderCopyBufferToBuffer)(encoder, output_, 0, copy, 0, output_bytes_);
    submit(encoder);
    const auto ignore = [](WGPUMapAsyncStatus, WGPUStringView, void*, void*) {};
    WGPU(BufferMapAsync)(copy, WGPUMapMode_Read, 0, output_bytes_,
                         {nullptr, WGPUCallbackMode_AllowSpontaneous, ignore, nullptr, nullptr});
    wait();
    Words words(output_bytes_ / 4);
    std::memcpy(words.data(), WGPU(BufferGetConstMappedRange)(copy, 0, output_bytes_),
                output_bytes_);
    WGPU(BufferRelease)(copy);
    return words;
  }

 private:
  WGPUBuffer new_buffer(std::size_t bytes, WGPUBufferUsage usage) const {
    const WGPUBufferDescriptor wanted{nullptr, {}, usage, bytes, 0};
    return WGPU(DeviceCreateBuffer)(device_, &wanted);
  }

  WGPUBuffer filled(const void* data, std::size_t bytes, WGPUBufferUsage usage) const {
    WGPUBuffer buffer = new_buffer(bytes, usage | WGPUBufferUsage_CopyDst);
    WGPU(QueueWriteBuffer)(queue_, buffer, 0, data, bytes);
    return buffer;
  }

  /// Two inputs, the output, and the size.
  WGPUBuffer buffer_for(const Problem& problem, std::uint32_t binding) const {
    if (binding == 2) return output_;
    if (binding == 3) return filled(&problem.n, sizeof problem.n, WGPUBufferUsage_Uniform);
    const HostArray& input = problem.inputs[binding];
    return filled(input.data(), input.bytes(), WGPUBufferUsage_Storage);
  }

  void submit(WGPUCommandEncoder encoder) const {
    WGPUCommandBuffer commands = WGPU(CommandEncoderFinish)(encoder, nullptr);
    WGPU(QueueSubmit)(queue_, 1, &commands);
    WGPU(CommandBufferRelease)(commands);
    WGPU(CommandEncoderRelease)(encoder);
  }

  WGPUDevice device_;
  WGPUQueue queue_;
  Shader shader_;
  std::size_t output_bytes_;
  WGPUBuffer output_;
  WGPUComputePipeline pipeline_ = nullptr;
  WGPUBindGroup group_ = nullptr;
};

}  // namespace

Contender wgsl_contender(const Problem& problem) {
  static WGPUDevice device = open_software_device();
  const auto runner = std::make_shared<Runner>(device, problem);
  return {{[=] { runner->launch(); }, [=] { runner->wait(); }}, [=] { return runner->results(); }};
}

}  // namespace bench
