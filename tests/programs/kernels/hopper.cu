// C = A x B^T in the usual Hopper way: a producer and two consumer warpgroups, three stages, and
// clusters of two blocks that each load half of B for both. It can make one mistake.
#include <cstdint>

#include "mistakes.hpp"

struct alignas(64) Map {
  char bytes[128];
};

constexpr int stages = 3;
constexpr unsigned row_bytes = 128;
constexpr unsigned a_bytes = 128 * row_bytes;
constexpr unsigned stage_bytes = a_bytes + 64 * row_bytes;

__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait(unsigned barrier, unsigned parity) {
  for (unsigned done = 0; done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(barrier), "r"(parity)
        : "memory");
  }
}

__device__ void arrive_in(unsigned rank, unsigned barrier) {
  asm volatile(
      "{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.shared::cluster.b64 _, "
      "[a]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

__device__ std::uint64_t descriptor(unsigned address) {
  return address >> 4 | std::uint64_t{8 * row_bytes >> 4} << 32 | std::uint64_t{1} << 62;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)

extern "C" __global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(384, 1)
    product(const __grid_constant__ Map a, const __grid_constant__ Map b,
            const __grid_constant__ Map c, int steps, int mistake) {
  extern __shared__ __align__(1024) char tiles[];
  __shared__ std::uint64_t full[stages], empty[stages];
  const unsigned rank = blockIdx.x % 2;
  const unsigned group = threadIdx.x / 128;
  const unsigned thread = threadIdx.x % 128;
  for (int i = 0; threadIdx.x == 0 && i < stages; ++i) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(full + i)));
    asm volatile("mbarrier.init.shared.b64 [%0], 4;" ::"r"(shared(empty + i)));
  }
  asm volatile(
      "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; "
      "barrier.cluster.wait;" ::
          : "memory");
  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int k = 0; thread == 0 && k < steps; ++k) {
      const unsigned stage = shared(tiles) + k % stages * stage_bytes;
      const unsigned barrier = shared(full + k % stages);
      if (mistake != skips_empty_wait) wait(shared(empty + k % stages), k / stages % 2 ^ 1);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                   "r"(stage_bytes + (mistake == expects_too_much ? 16 : 0)));
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
          "{%2, %3}], [%4];" ::"r"(stage),
          "l"(&a), "r"(64 * k), "r"(128 * blockIdx.x), "r"(barrier)
          : "memory");
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
          "cluster [%0], [%1, {%2, %3}], [%4], 3;" ::"r"(stage + a_bytes + rank * 32 * row_bytes),
          "l"(&b), "r"(64 * k), "r"(64 * blockIdx.y + 32 * rank), "r"(barrier)
          : "memory");
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    float d[32] = {};
    for (int k = 0; k < steps; ++k) {
      const unsigned stage = shared(tiles) + k % stages * stage_bytes;
      if (mistake != skips_full_wait || k != 1) wait(shared(full + k % stages), k / stages % 2);
      asm volatile("wgmma.fence.sync.aligned;" : SUMS ::"memory");
      for (unsigned byte = 0; byte < row_bytes; byte += 32) {
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
            "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
            "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
            "%32, %33, 1, 1, 1, 0, 0;"
            : SUMS
            : "l"(descriptor(stage + (group - 1) * 64 * row_bytes + byte)),
              "l"(descriptor(stage + a_bytes + byte)));
      }
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      if (mistake != releases_early) asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
      // One thread of the warpgroup tells each block, and they are in different warps.
      if (k > 0 && thread % 64 == 0)
        arrive_in(mistake == releases_only_here ? rank : thread / 64,
                  shared(empty + (k - 1) % stages));
    }
    if (mistake != reads_sums_early)
      asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS ::"memory");
    asm volatile("bar.sync 1, 256;" ::: "memory");
    auto* staged = reinterpret_cast<float*>(tiles) + (group - 1) * 64 * 64;
#pragma unroll
    for (int i = 0; i < 32; ++i)
      staged[(thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8) * 64 + i / 4 * 8 +
             thread % 4 * 2 + i % 2] = d[i];
    if (mistake != skips_proxy_fence) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("bar.sync %0, 128;" ::"r"(1 + group) : "memory");
    if (thread == 0) {
      asm volatile(
          "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; "
          "cp.async.bulk.commit_group;" ::"l"(&c),
          "r"(64 * blockIdx.y), "r"(128 * blockIdx.x + 64 * (group - 1)), "r"(shared(staged))
          : "memory");
      if (mistake != skips_store_wait)
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
  }
  if (mistake != exits_early)
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
