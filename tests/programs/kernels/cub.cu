// Correct kernels on CUB, for the emulator to run with its checks on. Each takes `count` numbers.
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

constexpr int threads = 128;
constexpr int items = 4;
constexpr int tile = threads * items;

using Load = cub::BlockLoad<int, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using Store = cub::BlockStore<int, threads, items, cub::BLOCK_STORE_TRANSPOSE>;

/// Lets `work` change this block's tile, which is padded with `padding`.
template <class Work>
__device__ void on_tile(const int* in, int* out, int count, int padding, Work work) {
  __shared__ Load::TempStorage loading;
  __shared__ Store::TempStorage storing;
  const int first = blockIdx.x * tile;
  const int valid = min(tile, count - first);
  int keys[items];
  Load(loading).Load(in + first, keys, valid, padding);
  work(keys, valid);
  Store(storing).Store(out + first, keys, valid);
}

extern "C" __global__ void radix_sort(const int* in, int* out, int count) {
  on_tile(in, out, count, INT_MAX, [](int(&keys)[items], int) {
    using Sort = cub::BlockRadixSort<int, threads, items>;
    __shared__ Sort::TempStorage storage;
    Sort(storage).Sort(keys);
  });
}

extern "C" __global__ void merge_sort(const int* in, int* out, int count) {
  on_tile(in, out, count, INT_MAX, [](int(&keys)[items], int valid) {
    using Sort = cub::BlockMergeSort<int, threads, items>;
    __shared__ Sort::TempStorage storage;
    Sort(storage).Sort(keys, [](int a, int b) { return a < b; }, valid, INT_MAX);
  });
}

template <cub::BlockScanAlgorithm Algorithm>
__device__ void scan_tile(const int* in, int* out, int count) {
  on_tile(in, out, count, 0, [](int(&keys)[items], int) {
    using Scan = cub::BlockScan<int, threads, Algorithm>;
    __shared__ typename Scan::TempStorage storage;
    Scan(storage).InclusiveSum(keys, keys);
  });
}

extern "C" __global__ void raking_scan(const int* in, int* out, int count) {
  scan_tile<cub::BLOCK_SCAN_RAKING>(in, out, count);
}
extern "C" __global__ void warp_scan(const int* in, int* out, int count) {
  scan_tile<cub::BLOCK_SCAN_WARP_SCANS>(in, out, count);
}

template <int Threads, cub::BlockReduceAlgorithm Algorithm>
__device__ void sum_blocks(const int* in, int* out, int count) {
  using Reduce = cub::BlockReduce<int, Threads, Algorithm>;
  __shared__ typename Reduce::TempStorage storage;
  const int first = blockIdx.x * Threads;
  const int sum = Reduce(storage).Sum(first + threadIdx.x < count ? in[first + threadIdx.x] : 0,
                                      min(Threads, count - first));
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

extern "C" __global__ void raking_sum(const int* in, int* out, int count) {
  sum_blocks<100, cub::BLOCK_REDUCE_RAKING>(in, out, count);
}
extern "C" __global__ void warp_sum(const int* in, int* out, int count) {
  sum_blocks<100, cub::BLOCK_REDUCE_WARP_REDUCTIONS>(in, out, count);
}

extern "C" __global__ void histogram(const int* in, int* out, int) {
  using Histogram = cub::BlockHistogram<unsigned char, threads, 1, 256, cub::BLOCK_HISTO_SORT>;
  __shared__ Histogram::TempStorage storage;
  __shared__ int counts[256];
  unsigned char bins[1] = {static_cast<unsigned char>(in[blockIdx.x * threads + threadIdx.x])};
  Histogram(storage).Histogram(bins, counts);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += threads) atomicAdd(out + i, counts[i]);
}

/// Its values are too wide to share a word with their status, so tiles pass them on through fences.
using Tiles = cub::ScanTileState<long long, false>;

__device__ Tiles tiles_in(void* room, int count) {
  Tiles tiles;
  tiles.Init((count + threads - 1) / threads, room, 1 << 16);
  return tiles;
}

extern "C" __global__ void prepare_look_back(void* room, int count) {
  tiles_in(room, count).InitializeStatus((count + threads - 1) / threads);
}

extern "C" __global__ void look_back(const int* in, int* out, int count, void* room) {
  using Scan = cub::BlockScan<long long, threads>;
  using Prefix = cub::TilePrefixCallbackOp<long long, cuda::std::plus<>, Tiles>;
  __shared__ Scan::TempStorage scanning;
  __shared__ Prefix::TempStorage looking;
  Tiles tiles = tiles_in(room, count);
  const int i = blockIdx.x * threads + threadIdx.x;
  long long sum = i < count ? in[i] : 0;
  if (blockIdx.x == 0) {
    long long total = 0;
    Scan(scanning).InclusiveSum(sum, sum, total);
    if (threadIdx.x == 0) tiles.SetInclusive(0, total);
  } else {
    Prefix prefix(tiles, looking, {});
    Scan(scanning).InclusiveSum(sum, sum, prefix);
  }
  if (i < count) out[i] = static_cast<int>(sum);
}
