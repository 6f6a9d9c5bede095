// A shader that the driver has compiled.
#pragma once

#include "devices/webgpu/context.hpp"

namespace tessel::webgpu {

class Pipeline {
 public:
  /// Binding 0 is its words, and then come its buffers. Throws a DeviceError if it is refused.
  Pipeline(Context& context, std::string_view code, std::size_t word_count,
           const std::vector<bool>& writes_buffer);

  WGPUComputePipeline get() const { return pipeline_.get(); }
  WGPUBindGroupLayout layout() const { return layout_.get(); }
  /// Of binding 0.
  std::size_t word_bytes() const { return word_bytes_; }
  /// No other pipeline has this one, even later.
  std::uint64_t number() const { return number_; }

 private:
  std::size_t word_bytes_;
  std::uint64_t number_;
  Owned<WGPUBindGroupLayout> layout_;
  Owned<WGPUComputePipeline> pipeline_;
};

}  // namespace tessel::webgpu
