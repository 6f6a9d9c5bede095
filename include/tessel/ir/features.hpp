// What a device can do, and the choices that a launch makes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tessel {

/// The abilities and limits of a device. Kernels ask these, never the device's name.
struct Features {
  /// Threads in a warp.
  unsigned warp_size = 1;
  /// Cores of a CPU, or multiprocessors of a GPU.
  unsigned processor_count = 1;
  /// The most threads in a block, in all and along each axis.
  unsigned max_block_threads = 1024;
  unsigned max_block_extent[3] = {1024, 1024, 1024};
  /// The most blocks in a grid along each axis.
  std::uint32_t max_grid_extent[3] = {0xffffffff, 0xffffffff, 0xffffffff};
  /// The most `Shared` memory in a block.
  std::size_t max_shared_bytes = 0;
  /// The most `Array` memory that a thread may hold at once.
  std::size_t max_private_bytes = 65536;
  /// The device's memory.
  std::size_t memory_bytes = 0;
  /// Whether `F64` is available.
  bool float64 = true;
  /// Whether a block that has started keeps running, so that another block may wait for it.
  bool forward_progress = false;
  /// The widest load or store of one thread.
  unsigned simd_bytes = 16;
  /// Whether `Device::alloc_mapped` is available.
  bool mapped_memory = false;
  /// The largest buffer, where that is less than the device's memory.
  std::size_t max_buffer_bytes = SIZE_MAX;
  /// The most buffers that one kernel may use.
  unsigned max_buffers = 0xffffffff;
  /// The loop iterations, in all, after which the driver cuts a warp short. The launch then fails.
  std::uint64_t max_loop_iterations = UINT64_MAX;
  /// Whether atomic operations take 64-bit elements.
  bool atomics64 = true;
  /// Whether arithmetic on `F32` and `F64` keeps subnormal numbers. If not, it may take them for 0.
  bool subnormals = true;
};

/// How freely the compiler may change floating-point arithmetic.
enum class Math : std::uint8_t {
  standard,  ///< `a * b + c` may be fused.
  strict,    ///< Every operation rounds as written.
  fast,      ///< Division, roots and f32 functions may be approximated too.
};

/// Whether a launch checks its indices.
enum class Bounds : std::uint8_t { checked, unchecked };

/// How an atomic operation or a fence orders the accesses around it, as in `std::memory_order`.
enum class MemoryOrder : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

/// The threads to which an atomic operation or a fence applies.
enum class Scope : std::uint8_t { block, device, system };

/// A dimension of a grid or a block.
enum class Axis : std::uint8_t { x, y, z };

/// An instruction set of the CPU device.
enum class Isa : std::uint8_t { avx2, avx512, neon };

}  // namespace tessel
