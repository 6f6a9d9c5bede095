// HIP source runs with warps of both sizes, and its faults are found.
#include "stand_in/hip.hpp"

#include "stand_in/fixture.hpp"

namespace tessel::stand_in {
namespace {

class StandInHip : public NeedsCompiler, public testing::WithParamInterface<int> {
 protected:
  static std::string source(const std::string& body) {
    return R"(#include <hip/hip_runtime.h>
      #pragma clang fp contract(off)
      static __constant__ int table[2] = {3, 4};
      static __device__ __forceinline__ int twice(int x) { return 2 * x; }
      extern "C" __global__ __launch_bounds__(128) void test(int* __restrict__ out) {
        __shared__ alignas(16) int shared[128];
        const unsigned t = threadIdx.x;
      )" + body +
           "\n}";
  }

  static HipKernel kernel(const std::string& text) {
    return {text, "test", static_cast<unsigned>(GetParam())};
  }

  static Ints run(const std::string& body) {
    Ints out(128);
    kernel(source(body)).run({1, 1, 1}, 128, {}, {bytes_of(out)});
    return out;
  }

  static void expect(Kind kind, const std::string& body, std::string_view message) {
    expect_finding(kind, source(body), message, [&] { run(body); });
  }
};

INSTANTIATE_TEST_SUITE_P(Lanes, StandInHip, testing::Values(32, 64),
                         testing::PrintToStringParamName());

TEST_P(StandInHip, AWarpHasTheSizeAskedFor) {
  const int size = GetParam();
  EXPECT_THAT(run(R"(
    #if defined(__GFX9__) && !defined(__GFX11__)
      out[t] = 64 + __popcll(__ballot(1));
    #elif defined(__GFX11__)
      out[t] = 32 + __popcll(__ballot(1));
    #endif)"),
              testing::Each(2 * size));
  EXPECT_EQ(run("out[t] = __shfl(double(t), -1) + 1000 * __shfl_xor(t, 32) + 1000000 * __shfl(1LL "
                "* t, 1, 16);"),
            each(128, [&](int t) {
              return (t | (size - 1)) + 1000 * (size == 64 ? t ^ 32 : t) +
                     1000000 * (t / 16 * 16 + 1);
            }));
}

TEST_P(StandInHip, FunctionsHaveTheirMeaning) {
  const std::vector<std::string> facts{
      "twice(table[t + 1]) == 8 && min(-1, 1) == -1 && max(1.0f, NAN) == 1",
      "__popc(7) == 3 && __clz(0) == 32 && __clzll(1) == 63 && __ffs(0) == 0 && __ffsll(8LL) == 4",
      "__brev(1) == 1u << 31 && __brevll(1) == 1ull << 63",
      "__mulhi(-2, 3) == -1 && __umulhi(~0u, 2) == 1 && __mul64hi(-2, 3) == -1",
      "__umul64hi(~0ull, 2) == 1",
      "fmaf(4097.0f + t, 4097, -16785408) == 1 && (4097.0f + t) * 4097 - 16785408 == 0",
      "sqrtf(9 + t) == 3 && rint(2.5 + t) == 2 && copysignf(floorf(1.5f), -1) == -1",
      "__float_as_uint(1) == 0x3f800000 && __longlong_as_double(__double_as_longlong(0.1)) == 0.1",
      "_Float16(2048.0 + t) + _Float16(1) + _Float16(1) == 2048",
  };
  std::string body = "if (t != 0) return;\n";
  for (const std::string& fact : facts) body += "*out++ = " + fact + ";\n";
  const Ints results = run(body);
  for (std::size_t i = 0; i < facts.size(); ++i) EXPECT_EQ(results[i], 1) << facts[i];
}

TEST_P(StandInHip, AtomicsAndVotesSpanTheBlock) {
  const Ints out = run(R"(
    __shared__ double sum;
    if (t == 0) sum = 0;
    out[4] = __syncthreads_or(t == 100);
    atomicAdd(&sum, 0.5);
    atomicMax_system(out + 1, t);
    atomicAdd((unsigned long long*)(out + 2), 1ull << 31);
    for (int seen = 0, found; (found = atomicCAS(out + 5, seen, seen + 2)) != seen;) seen = found;
    __syncthreads();
    out[0] = sum;)");
  EXPECT_THAT(std::span(out).first(6), testing::ElementsAre(64, 127, 0, 64, 1, 256));
}

TEST_P(StandInHip, AVolatileLoadWaitsForALaterThread) {
  EXPECT_EQ(run(R"(
    if (t == 127) { out[1] = 5; __threadfence(); *(volatile int*)out = 1; }
    if (t == 0) { while (*(volatile int*)out == 0) {} __threadfence(); out[2] = out[1]; })")[2],
            5);
}

TEST_P(StandInHip, AWaveBarrierNeedsItsFences) {
  const auto exchange = [](const std::string& between, int other) {
    return "shared[t] = t;" + between + "out[t] = shared[t ^ " + std::to_string(other) + "];";
  };
  const std::string barrier = "__builtin_amdgcn_wave_barrier();";
  const std::string fenced = R"(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");)" + barrier +
                             R"(__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");)";
  EXPECT_EQ(run(exchange(fenced, GetParam() - 1)),
            each(128, [](int t) { return t ^ (GetParam() - 1); }));
  expect(Kind::race, exchange(fenced, GetParam()), "of shared");
  expect(Kind::barrier_flags, exchange(barrier, 1), "of shared");
  expect(Kind::race, exchange("", 1), "of shared");
}

TEST_P(StandInHip, OtherFaultsAreFound) {
  expect(Kind::bounds, "shared[t + 1] = 0; // FAULT", "offset 512 of shared");
  expect(Kind::bounds, "out[t + 1] = 0; // FAULT", "offset 512 of out");
  expect(Kind::divergence, "if (t < 64) __syncthreads(); // FAULT\n__syncthreads();", "thread 64");
  expect(Kind::compile, "atomicAdd((short*)out, 1); // FAULT", "atomicAdd");
  expect(Kind::compile, "__builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"warp\"); // FAULT",
         "not a scope");
}

TEST_P(StandInHip, AStructComesBeforeThePointers) {
  const HipKernel add = kernel(R"(#include <hip/hip_runtime.h>
    struct Parameters { int steps[5]; };
    extern "C" __global__ void __launch_bounds__(2) test(const Parameters p, const int* in, int* out) {
      const unsigned i = ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
      out[i] = in[i] + p.steps[i % 5];
    })");
  Ints steps{0, 100, 200, 300, 400};
  Ints in = each(24, [](int i) { return i; });
  Ints out(24);
  const std::vector buffers{bytes_of(in), bytes_of(out)};
  add.run({2, 3, 2}, 2, bytes_of(steps), buffers);
  EXPECT_EQ(out, each(24, [](int i) { return i + i % 5 * 100; }));
  expect_finding(Kind::binding, "", "a struct and 2 pointers",
                 [&] { add.run({1, 1, 1}, 2, {}, buffers); });
  expect_finding(Kind::binding, "", "1 to 2",
                 [&] { add.run({1, 1, 1}, 3, bytes_of(steps), buffers); });
  expect_finding(Kind::bounds, "", "outside its 4 bytes",
                 [&] { add.run({1, 1, 1}, 2, bytes_of(steps).first(4), buffers); });
}

}  // namespace
}  // namespace tessel::stand_in
