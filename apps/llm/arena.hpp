// Many buffers as parts of a few large ones, since a device rounds each allocation up.
#pragma once

#include <algorithm>
#include <tessel/tessel.hpp>

namespace llm {

class Arena {
 public:
  using Bytes = tessel::Buffer<std::uint8_t>;
  static constexpr std::size_t alignment = 256;

  explicit Arena(tessel::Device device) : device_(std::move(device)) {}

  /// Announces `count` later calls of `take(size)`.
  void expect(std::size_t size, std::size_t count = 1) { expected_ += count * padded(size); }

  /// Its contents are undefined.
  Bytes take(std::size_t size) {
    const std::size_t used = padded(size);
    if (room_.size() < used) {
      room_ = device_.alloc_uninitialized<std::uint8_t>(
          std::max(used, std::min(expected_, device_.features().max_buffer_bytes)));
    }
    Bytes part = room_.view(0, size);
    room_ = room_.view(used, room_.size() - used);
    expected_ -= used;
    return part;
  }

 private:
  static std::size_t padded(std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  }

  tessel::Device device_;
  std::size_t expected_ = 0;
  Bytes room_;
};

}  // namespace llm
