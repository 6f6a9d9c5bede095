// How the cases divide their work among threads, on each kind of device.
#pragma once

namespace bench {

struct Tiles {
  unsigned run;            ///< neighbouring values that a thread takes at once from a stream
  unsigned chunk_threads;  ///< in a block that reduces or counts a chunk
  unsigned stencil_rows;   ///< that one thread computes
  unsigned matmul_sums;    ///< along each axis, in one thread
  unsigned matmul_depth;   ///< of the tiles in shared memory
};

/// The tiles of the CPU peers: a chunk is taken a vector at a time, and matmul by 64 x 64 x 64.
inline constexpr Tiles cpu_tiles = {
    .run = 1, .chunk_threads = 16, .stencil_rows = 1, .matmul_sums = 4, .matmul_depth = 64};
/// The tiles that nvcc is given too.
inline constexpr Tiles gpu_tiles = {
    .run = 4, .chunk_threads = 256, .stencil_rows = 4, .matmul_sums = 8, .matmul_depth = 16};

/// Rows of threads in a block that transposes a tile.
inline constexpr unsigned transpose_rows = 4;
/// Threads along each axis of a block that multiplies tiles.
inline constexpr unsigned matmul_threads = 16;

}  // namespace bench
