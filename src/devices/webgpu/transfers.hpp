// WebGPU moves only whole aligned words, between two buffers, and fills only with zeros. The rest
// goes through a spare buffer and two small shaders.
#pragma once

#include "devices/webgpu/batches.hpp"

namespace tessel::webgpu {

/// As in runtime::Queue. The caller holds the context's mutex.
class Transfers {
 public:
  Transfers(Context& context, Buffers& buffers, Batches& batches);

  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes, std::size_t count);
  void copy(Address target, Address source, std::size_t bytes);
  void upload(Address target, std::span<const std::byte> source);
  void download(std::span<std::byte> target, Address source);
  /// The value of a query, once all earlier work is done.
  std::uint64_t resolve(WGPUQuerySet queries, std::uint32_t index);

 private:
  /// Copies the words that hold these bytes to the start of another buffer, and gives their size.
  std::size_t copy_words(WGPUBuffer target, Address source, std::size_t bytes);
  /// Copies from the spare buffer's first word on, less the `skipped` bytes.
  void leave_spare(Address target, std::uint32_t skipped, std::size_t bytes);
  void run(const Pipeline& pipeline, std::span<const Address> addresses, std::size_t bytes,
           std::uint64_t operand);
  const std::byte* mapped_readback(std::size_t bytes);

  Context& context_;
  Buffers& buffers_;
  Batches& batches_;
  Address spare_;
  Owned<WGPUBuffer> readback_;
  std::atomic<WGPUMapAsyncStatus> mapping_{};
  /// Each is compiled when it is first needed.
  std::optional<Pipeline> filler_;
  std::optional<Pipeline> shifter_;
};

}  // namespace tessel::webgpu
