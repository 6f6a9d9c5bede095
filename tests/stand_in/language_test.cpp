// The stand-in takes what Metal takes, with Metal's meaning, and refuses what Metal refuses.
#include <future>

#include "stand_in/fixture.hpp"

namespace tessel::stand_in {
namespace {

using StandInLanguage = NeedsCompiler;

/// Each fact is evaluated by a shader, where `zero` is not known to the compiler.
void expect_facts(const std::vector<std::string>& facts, const std::string& before = "") {
  std::string body = "if (t != 0) return;\nconst int zero = out[0];\n";
  for (std::size_t i = 0; i < facts.size(); ++i)
    body += "out[" + std::to_string(i) + "] = " + facts[i] + ";\n";
  const Ints results = Shader{body, before}.run();
  for (std::size_t i = 0; i < facts.size(); ++i) EXPECT_EQ(results[i], 1) << facts[i];
}

TEST_F(StandInLanguage, VectorsConvertAndCompareByParts) {
  expect_facts({
      "all(float4(int4(1, 2, 3, -4)) == float4(1, 2, 3, -4))",
      "int2(float2(1, 2) < float2(2, 2)).x == 1",
      "!all(int3(1, 2, 3) == int3(1, 2, 4)) && any(int4(1, 2, 3, 4) == 3)",
      "all(uchar2(200, 3) + uchar2(100) == uchar2(44, 103))",
      "(2 * half2(1.5h, 2) - 1).y == 3 && (uchar2(1) << uchar2(9)).x == 2",
      "all(select(int2(1, 2), int2(3, 4), bool2(true, false)) == int2(3, 2))",
      "all(int4(packed_char4(-1, 2, 3, 4)).xy == int2(-1, 2))",
      "uint4(uint2(1, 2), 3, 4)[zero + 3] == 4",
      "sizeof(float3) == 16 && sizeof(packed_float3) == 12 && alignof(packed_float4) == 4",
      "sizeof(float2x4) == 32 && float2x2(float2(1, 2), float2(3, 4))[1][0] == 3",
      "as_type<uint>(half2(1, 2)) == 0x40003c00 && as_type<uint2>(5ul << 32).y == 5",
      "all(fma(float2(2), float2(3, 4), float2(1)) == float2(7, 9)) && isnan(float2(0, NAN)).y",
      "all(clamp(int2(-5, 5), 0, 3) == int2(0, 3)) && precise::sqrt(float2(4, 9)).y == 3",
  });
}

TEST_F(StandInLanguage, FloatsRoundOnceForEachOperation) {
  expect_facts({
      "half(2048 + zero) + 1.0h + 1.0h == 2048",
      "(4097.0f + zero) * 4097.0f - 16785408.0f == 0",
      "fma(4097.0f + zero, 4097.0f, -16785408.0f) == 1",
      "fma(half(683 + zero), 3.0h, as_type<half>(ushort(1))) == 2050",
      "bfloat(257.0f) == 256 && bfloat(259.0f) == 260 && bfloat(0x1010001) == 0x1020000",
      "bfloat(256.0f) + bfloat(1.0f) + bfloat(1.0f) == 256 && isnan(float(bfloat(NAN)))",
      "sizeof(1.0) == 4 && __METAL_VERSION__ == 320",
      "rint(2.5f) == 2 && floor(-0.5h) == -1 && ceil(0.5f) == 1 && trunc(-1.5f) == -1",
      "fmin(NAN, 1.0f) == 1 && copysign(2.0f, -0.0f) == -2 && abs(-2.0h) == 2",
      "fast::exp2(3.0f) == 8 && precise::log2(8.0f) == 3",
      "fast::divide(1.0f, 4.0f) == rsqrt(16.0f)",
  });
}

TEST_F(StandInLanguage, IntegerFunctionsKnowTheirWidth) {
  expect_facts({
      "popcount(char(-1)) == 8 && clz(ushort(1)) == 15 && clz(0u) == 32 && ctz(0ul) == 64",
      "reverse_bits(uchar(1)) == 128 && reverse_bits(1) == INT_MIN",
      "mulhi(-2, 3) == -1 && mulhi(~0u, ~0u) == ~0u - 1",
      "mulhi(~0ul, ~0ul) == ~0ul - 1 && mulhi(-1l << 40, 3l << 40) == -3l << 16",
      "extract_bits(0xf0, 4, 4) == -1 && extract_bits(0xf0u, 4, 4) == 15",
      "(1 << (33 + zero)) == 2 && abs(-3) == 3 && min(-1l, 1l) == -1",
      "((7 / zero + INT_MIN / (zero - 1) + 7u % zero) | 1) != 0",
  });
}

TEST_F(StandInLanguage, PointersKeepTheirAddressSpace) {
  const std::string before = R"(
    #pragma METAL fp math_mode(safe)
    #pragma METAL fp contract(off)
    typedef uint __attribute__((may_alias)) Word;
    struct Pair { int global; array<half2, 2> local; };
    constant Pair pairs[2] = {{1, {}}, {2, {half2(3), half2(4)}}};
    constant bfloat scale = bfloat(2.0f);
    int second(constant Pair* all) { Pair copy = all[1]; return copy.global + all[1].local[1].x; }
    void set(thread int& to, const device Word* from) { to = *from; }
    template <class T> void put(device T* to, T value) { *to = value; }
  )";
  EXPECT_THAT((Shader{R"(
    threadgroup array<Pair, 2> generic;
    threadgroup float2x4* tile = (threadgroup float2x4*)scratch;
    coherent(device) device int4* wide = (coherent(device) device int4*)out;
    int4 sums = 0;
    if (t == 0) {
      generic[1] = pairs[1];
      (*tile)[1] = float4(5);
      *wide = int4(second(pairs), generic[1].local[0].y, (*tile)[1].w * scale, 0);
      (*wide)[3] = reinterpret_cast<ulong>(out + 4) - reinterpret_cast<ulong>(out);
      set(sums.x, reinterpret_cast<const device Word*>(out));
      #pragma unroll(2)
      for (int i = 0; i < 2; ++i) sums += *wide;
      put(wide + 1, sums);
    })",
                      before, 8}
                   .run()),
              testing::ElementsAre(6, 3, 10, 16, 18, 6, 20, 32));
}

TEST_F(StandInLanguage, AGridHasThreeAxes) {
  const MetalShader shader(R"(
    #include <metal_stdlib>
    using namespace metal;
    struct Parameters { uint step; };
    [[kernel]] void other() {}
    [[max_total_threads_per_threadgroup(40)]] [[kernel]]
    void test(constant Parameters& p [[buffer(30)]], int device* const out [[buffer(2)]],
              const uint3 group [[threadgroup_position_in_grid]], uint3 groups [[threadgroups_per_grid]],
              ushort3 own [[thread_position_in_threadgroup]], uint3 at [[thread_position_in_grid]],
              ushort warp [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]) {
      uint i = (at.z * groups.y * 4 + at.y) * groups.x * 5 + at.x;
      if (all(group * uint3(5, 4, 2) + uint3(own) == at) && warp * 32 + lane == (own.z * 4 + own.y) * 5 + own.x)
        out[i] = i * p.step;
    })",
                           "test");
  Ints out(40 * 12);
  Ints step{3};
  shader.run({{2, 3, 2}, {5, 4, 2}, {{2, bytes_of(out)}, {30, bytes_of(step)}}});
  EXPECT_EQ(out, each(40 * 12, [](int i) { return 3 * i; }));
}

TEST_F(StandInLanguage, WrongAddressSpacesDoNotCompile) {
  const std::pair<const char*, const char*> cases[] = {
      {"device int* p = scratch;", "cannot initialize"},
      {"threadgroup int* p = (threadgroup int*)out;", "mismatching address spaces"},
      {"device int* p = (device int*)(char*)scratch;", "has no address space"},
      {"int x = 0; device int* p = &x;", "cannot initialize"},
      {"int* p = out;", "has no address space"},
      {"out[0] = *(int*)scratch;", "has no address space"},
      {"constant int* p = out;", "used as a `constant` one"},
      {"const device int* p = table;", "cannot initialize"},
      {"table[0] = 1;", "cannot assign"},
      {"threadgroup array<int, 2> a; device int* p = &a[0];", "cannot initialize"},
      {"simdgroup_float8x8 m; float own[64]; simdgroup_load(m, own);", "no matching function"},
  };
  for (const auto& [line, message] : cases)
    Shader{std::string(line) + " // FAULT", "constant int table[2] = {};"}.expect(Kind::compile,
                                                                                  message);
  Shader{"", "static const int table[2] = {}; // FAULT"}.expect(Kind::compile,
                                                                "must be `constant`");
  Shader{"out[0] = count++;", "int count;"}.expect(Kind::compile, "`count` is neither");
}

TEST_F(StandInLanguage, WhatMetalLacksDoesNotCompile) {
  const std::pair<const char*, const char*> cases[] = {
      {"double x = 1;", "`double`"},
      {"out[0] = 1ULL;", "long long"},
      {"float4 v = int4(1);", "no viable conversion"},
      {"float2 v = float2(1) + half2(1);", "invalid operands"},
      {"if (int2(1) == int2(1)) return;", "bool"},
      {"bfloat b = 1.0f;", "no viable conversion"},
      {"out[0] = min(1, t);", "ambiguous"},
      {"out[0] = as_type<int>(1.0h);", "one size"},
      {"out[0] = simd_sum(1l);", "simd_sum"},
      {"out[0] = simd_shuffle(true, 0);", "simd_shuffle"},
      {"out[0] = simd_shuffle(bfloat(1.0f), 0);", "simd_shuffle"},
      {"ulong votes = simd_ballot(true);", "no viable conversion"},
      {"atomic_load_explicit((device atomic_int*)out, memory_order_seq_cst);", "must be relaxed"},
      {"atomic_load_explicit((threadgroup atomic_float*)scratch, memory_order_relaxed);",
       "atomic_load"},
      {"threadgroup_barrier(2);", "threadgroup_barrier"},
      {"#pragma METAL fp contract(never)", "pragma"},
      {"#include <cmath>", "not found"},
  };
  for (const auto& [line, message] : cases)
    Shader{"#line 900 \"other\"\n" + std::string(line) + " // FAULT"}.expect(Kind::compile,
                                                                             message);
}

TEST_F(StandInLanguage, SeveralHostThreadsCompileAndRun) {
  const auto work = [](int n) {
    return Shader{"scratch[t] = " + std::to_string(n % 2) + R"( + t;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[t] = scratch[63 - t];)"}
        .run();
  };
  std::vector<std::future<Ints>> results;
  for (int n = 0; n < 4; ++n) results.push_back(std::async(std::launch::async, work, n));
  for (int n = 0; std::future<Ints> & result : results) {
    EXPECT_EQ(result.get(), each(64, [&](int t) { return n % 2 + 63 - t; }));
    ++n;
  }
}

}  // namespace
}  // namespace tessel::stand_in
