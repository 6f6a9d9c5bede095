// WebGPU has no addresses. Here one is a buffer's number, above 32 bits of offset.
#pragma once

#include <map>
#include <span>

#include "devices/webgpu/pipeline.hpp"
#include "runtime/backend.hpp"

namespace tessel::webgpu {

using runtime::Address;

inline std::uint32_t offset_of(Address address) { return static_cast<std::uint32_t>(address); }

/// The caller holds the context's mutex.
class Buffers {
 public:
  explicit Buffers(Context& context) : context_(context), buffers_(1) {}

  std::optional<Address> allocate(std::size_t bytes);
  /// For the device's own needs. Throws OutOfMemory.
  Address allocate_for_work(std::size_t bytes, WGPUBufferUsage more_usage = 0);
  /// The one buffer for private memory, which all launches share. It has at least this size.
  Address scratch(std::size_t bytes);
  void release(Address address);
  WGPUBuffer at(Address address) const { return buffers_[address >> 32].get(); }

  /// A pipeline's words, and the whole buffers that hold these addresses. An empty slice has none.
  WGPUBindGroup group_for(const Pipeline& pipeline, WGPUBuffer words,
                          std::span<const Address> addresses);

 private:
  Address add(Owned<WGPUBuffer> buffer);

  Context& context_;
  /// By number. There is none with 0.
  std::vector<Owned<WGPUBuffer>> buffers_;
  std::vector<std::size_t> free_numbers_;
  /// By binding, what stands for no buffer: one that is written may not be bound twice.
  std::vector<Address> blanks_;
  Address scratch_ = 0;
  std::size_t scratch_bytes_ = 0;
  /// By the numbers of a pipeline and of its buffers.
  std::map<std::vector<std::uint64_t>, Owned<WGPUBindGroup>> groups_;
  std::vector<std::uint64_t> key_;
};

}  // namespace tessel::webgpu
