// Rewrites a kernel so that each lane's part in an id or an address can be seen.
#pragma once

#include "ir/function.hpp"

namespace tessel::llvm {

/// The threads in a vector. A block of one thread is not widened.
inline unsigned lanes_of(const ir::Interface& interface) {
  return interface.block_size() == 1 ? 1 : interface.warp_size;
}

/// The type of a byte offset into a memory.
inline ir::Type offset_type(const ir::Memory& memory) {
  return memory.is_compact() ? ir::i32 : ir::i64;
}

/// The result has `warp_id` and `lane_id` in place of `thread_id`. Each address is a base, at most
/// one `offset` in signed bytes, and at most one `displace`. A private array holds the elements of
/// a whole warp.
ir::Function prepare(const ir::Function& kernel);

}  // namespace tessel::llvm
