// A shader's private memory that has a `slot` lies in a buffer, which the host provides and never
// reads. There, the same cell of all the threads of a dispatch stands together.
#pragma once

#include <bit>

#include "ir/interface.hpp"

namespace tessel::ir {

inline bool is_spilled(const Memory& memory) {
  return memory.space == Space::local && memory.slot != 0;
}

struct Spill {
  Spill(const Interface& interface, const Memory& memory)
      : block_threads(interface.warp_count() * interface.warp_size) {
    constexpr std::uint64_t usual_bytes = std::uint64_t{32} << 20;
    constexpr std::uint64_t most_blocks = 32768;
    const std::uint64_t block_bytes = memory.bytes * block_threads;
    blocks = static_cast<std::uint32_t>(
        std::bit_floor(std::clamp<std::uint64_t>(usual_bytes / block_bytes, 1, most_blocks)));
    bytes = block_bytes * blocks;
  }

  std::uint32_t block_threads;
  /// A dispatch has at most this many blocks, all along x, and starts at a multiple of it.
  std::uint32_t blocks;
  /// Of the buffer.
  std::uint64_t bytes;
};

}  // namespace tessel::ir
