// What a device can do, and the choices that a launch makes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tessel {

/// What the elements of a cooperative matrix are. Sums are of the last two.
enum class MatrixFormat : std::uint8_t { f16, bf16, tf32, e4m3, e5m2, i8, u8, f32, i32 };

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
  /// Whether a fence, or an order other than relaxed, may have a wider scope than the block.
  bool device_fences = true;
  /// On a CPU, the vector registers of `simd_bytes` that a block of one thread has. 0 on a GPU.
  unsigned simd_registers = 0;
  /// A bit for each `MatrixFormat` that hardware multiplies; see `multiplies`.
  unsigned matrix_formats = 0;
  /// Whether `copy_async` runs beside the thread that asks for it.
  bool async_copies = false;
  /// Whether tensor maps, bulk copies and transaction barriers are available.
  bool bulk_copies = false;
  /// Whether `group_multiply` and `warp_roles` are available.
  bool warp_groups = false;
  /// The most blocks in a `Cluster`.
  unsigned max_cluster_blocks = 1;
  /// The compute capability for which `inline_ptx` is assembled, where 90 means sm_90; 0 for none.
  unsigned ptx_capability = 0;
  /// Whether long unrolled code takes many seconds to compile, so that loops are better.
  bool prefers_short_code = false;

  /// Whether hardware multiplies matrices of this format. If not, ordinary arithmetic does.
  constexpr bool multiplies(MatrixFormat format) const {
    return (matrix_formats >> static_cast<unsigned>(format) & 1) != 0;
  }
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
