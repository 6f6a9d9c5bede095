// Where a thread is, and how threads wait for each other.
#pragma once

#include <tessel/ir/features.hpp>
#include <tessel/lang/val.hpp>

namespace tessel {

/// This thread's position in the whole grid.
U32 global_id(Axis axis = Axis::x);
/// This block's position in the grid.
U32 block_id(Axis axis = Axis::x);
/// This thread's position in its block.
U32 thread_id(Axis axis = Axis::x);
/// The number of blocks in the grid along an axis.
U32 block_count(Axis axis = Axis::x);
/// This thread's position in its warp. A warp holds consecutive threads, with x running fastest.
U32 lane_id();
/// This warp's position in its block.
U32 warp_id();

/// The number of threads in a block, over all axes.
unsigned block_size();
/// The number of threads in a block along an axis.
unsigned block_size(Axis axis);
/// The number of threads in a full warp.
unsigned warp_size();
/// The number of warps in a block, of which the last may be partial.
unsigned warp_count();
/// What the device for which the kernel is being traced can do.
const Features& features();

/// Waits for the block's threads that have not exited, and makes their writes visible.
void barrier(SourceLocation where = SourceLocation::current());
/// Waits for the active lanes of this warp, and makes their writes visible.
void warp_barrier();
/// Orders this thread's accesses as `std::atomic_thread_fence` does.
void fence(MemoryOrder order = MemoryOrder::seq_cst, Scope scope = Scope::device);

namespace detail {
Handle assume_uniform(const Operand& value);
}

/// Vouches that all threads of the block hold the same value, so that a barrier may depend on it.
template <Element T>
Val<T> block_uniform(const Val<T>& value) {
  return Val<T>(detail::assume_uniform(value));
}

}  // namespace tessel
