// Commands are recorded into a batch. It is submitted when it is full, when its results are wanted,
// or by a thread of its own soon after the device has room for it.
#pragma once

#include <array>
#include <condition_variable>
#include <thread>

#include "devices/webgpu/buffers.hpp"

namespace tessel::webgpu {

/// Batches have serials, counted from 1. The caller holds the context's mutex, but for `is_done`
/// and `wait`.
class Batches {
 public:
  /// The most that the commands of a batch bring along.
  static constexpr std::size_t staging_bytes = std::size_t{256} << 10;

  Batches(Context& context, Buffers& buffers);
  ~Batches();
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;

  bool is_open() const { return encoder_ != nullptr; }
  /// The serial of the last batch that has been submitted.
  std::uint64_t submitted() const { return submitted_; }

  void dispatch(const Pipeline& pipeline, std::span<const std::uint32_t> words,
                std::span<const Address> addresses, const ir::Extents& blocks);
  /// Whole words, to an aligned place.
  void write(Address target, std::span<const std::byte> bytes);
  /// Where to record one command of any other kind.
  WGPUCommandEncoder encoder();

  /// That of the batch which has the latest command.
  std::uint64_t latest() const { return submitted_ + (encoder_ ? 1 : 0); }
  /// Gives `latest()`.
  std::uint64_t submit();
  /// These take a batch that has been submitted.
  bool is_done(std::uint64_t serial);
  void wait(std::uint64_t serial);

 private:
  static constexpr std::uint64_t max_in_flight = 4;

  /// Makes sure that a batch is open with room for a command, which takes these bytes along. Gives
  /// their offset in `staging_`.
  std::uint32_t start_command(std::span<const std::byte> bytes = {});
  void end_pass();
  void note_done(std::uint64_t serial);

  Context& context_;
  Buffers& buffers_;
  /// It is written from `staged_` just before each batch runs.
  Owned<WGPUBuffer> staging_;
  std::vector<std::byte> staged_;
  /// Null if no batch is open.
  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPUComputePassEncoder> pass_;
  /// The number of the pass's pipeline.
  std::uint64_t pipeline_ = 0;
  std::size_t command_count_ = 0;
  std::uint64_t submitted_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  /// wgpu's numbers for the latest batches.
  std::array<std::atomic<WGPUSubmissionIndex>, max_in_flight> indices_{};
  std::condition_variable_any opened_;
  std::jthread submitter_;
};

}  // namespace tessel::webgpu
