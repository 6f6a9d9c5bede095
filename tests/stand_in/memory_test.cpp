// Faults in the use of memory are found, and programs that only resemble them pass.
#include <bit>
#include <cmath>

#include "stand_in/fixture.hpp"

namespace tessel::stand_in {
namespace {

using StandInMemory = NeedsCompiler;
using testing::Each;

/// Each thread writes its own element, and reads that of thread `t ^ other`.
Shader exchange(const std::string& memory, const std::string& between, int other) {
  return {"threadgroup int fixed[64];\n" + memory + "[t] = t + 1;\n" + between +
          ";\nint got = " + memory + "[t ^ " + std::to_string(other) + R"(];
          threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
          out[t] = got - 1;)"};
}

TEST_F(StandInMemory, ADroppedBarrierIsARace) {
  for (const char* memory : {"scratch", "fixed", "out"})
    exchange(memory, "", 32).expect(Kind::race, "races with thread 0's read on line 10");
  Shader{R"(
    for (int i = 0; i < 2; ++i) {
      scratch[t] = t + i;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[t] += scratch[t / 2]; // FAULT
    })"}
      .expect(Kind::race, "threadgroup(0)");
  Shader{"*scratch = t; // FAULT"}.expect(Kind::race, "thread 0's write");
}

TEST_F(StandInMemory, ABarrierOrdersOnlyTheMemoryThatItNames) {
  const auto barrier = [](const std::string& flag) {
    return "threadgroup_barrier(mem_flags::" + flag + ")";
  };
  const Ints swapped = each(64, [](int t) { return t ^ 32; });
  EXPECT_EQ(exchange("scratch", barrier("mem_threadgroup"), 32).run(), swapped);
  EXPECT_EQ(exchange("out", barrier("mem_device"), 32).run(), swapped);
  exchange("scratch", barrier("mem_none"), 32).expect(Kind::barrier_flags, "threadgroup(0)");
  exchange("fixed", barrier("mem_device"), 32).expect(Kind::barrier_flags, "of fixed");
  exchange("out", barrier("mem_threadgroup"), 32).expect(Kind::barrier_flags, "buffer(0)");
}

TEST_F(StandInMemory, ASimdgroupBarrierOrdersOnlyItsLanes) {
  const std::string barrier = "simdgroup_barrier(mem_flags::mem_threadgroup)";
  EXPECT_EQ(exchange("scratch", barrier, 1).run(), each(64, [](int t) { return t ^ 1; }));
  exchange("scratch", barrier, 32).expect(Kind::race, "");
  exchange("scratch", "simdgroup_barrier(mem_flags::mem_none)", 1).expect(Kind::barrier_flags, "");
  exchange("scratch", "simd_sum(1)", 1).expect(Kind::race, "");
}

TEST_F(StandInMemory, AReadByAnotherSimdgroupIsRememberedAmongMany) {
  Shader{R"(
    if (t == 0 || t >= 32) out[t] = *scratch;
    simdgroup_barrier(mem_flags::mem_threadgroup);
    if (t == 63) *scratch = 1; // FAULT)"}
      .expect(Kind::race, "thread 0's read");
}

TEST_F(StandInMemory, HarmlessSharingIsNoRace) {
  EXPECT_THAT(Shader{"*scratch = 5; out[t] = *scratch;"}.run(), Each(5));
  EXPECT_THAT(
      Shader{"threadgroup uchar own[64]; own[t] = t; own[t] += 2; out[t] = own[t] - t;"}.run(),
      Each(2));
  EXPECT_THAT(Shader{"int unused = scratch[63 - t]; out[t] = t < 64 ? 1 : unused;"}.run(), Each(1));
  EXPECT_EQ((Shader{.body = "out[0] = t;", .check_races = false}.run()[0]), 63);
}

TEST_F(StandInMemory, AtomicsRaceOnlyWithPlainAccesses) {
  const std::string clear = "if (t == 0) *scratch = 0;\n";
  const std::string barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);\n";
  const std::string add =
      "atomic_fetch_add_explicit((threadgroup atomic_int*)scratch, 1, memory_order_relaxed);\n";
  const std::string read = "out[t] = *scratch;";
  EXPECT_THAT((Shader{clear + barrier + add + barrier + read, "", 1024}.run()), Each(1024));
  Shader{clear + add + barrier + read}.expect(Kind::race, "");
  Shader{clear + barrier + add + read}.expect(Kind::race, "");
  EXPECT_EQ(
      Shader{"atomic_fetch_add_explicit((device atomic_float*)out, 0.5f, memory_order_relaxed);"}
          .run()[0],
      std::bit_cast<int>(32.0f));
}

TEST_F(StandInMemory, ASpinningThreadLetsTheOthersRun) {
  const auto relay = [](const std::string& fence) {
    return Shader{R"(
      threadgroup atomic_uint turn;
      if (t == 0) atomic_store_explicit(&turn, 63, memory_order_relaxed);
      threadgroup_barrier(mem_flags::mem_threadgroup);
      while (atomic_load_explicit(&turn, memory_order_relaxed) != t) {}
      )" + fence + "out[t] = t == 63 ? 1 : out[t + 1] + 1;" +
                  fence + "atomic_fetch_sub_explicit(&turn, 1, memory_order_relaxed);"};
  };
  EXPECT_EQ(relay("atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, "
                  "thread_scope_threadgroup);")
                .run(),
            each(64, [](int t) { return 64 - t; }));
  relay("").expect(Kind::race, "buffer(0)");
  Shader{
      "while (atomic_load_explicit((device atomic_int*)out, memory_order_relaxed) == 0) {} // "
      "FAULT"}
      .expect(Kind::hang, "1000000 iterations");
}

TEST_F(StandInMemory, AccessesStayWithinWhatTheirPointerCameFrom) {
  const std::pair<const char*, const char*> cases[] = {
      {"out[t + 1] = 1;", "write of 4 bytes at offset 256 of buffer(0)"},
      {"out[t] = scratch[int(t) - 1];", "read of 4 bytes at offset -4 of threadgroup(0)"},
      {"for (threadgroup int* p = scratch;; p += 8) out[t] += *p;", "offset 256 of threadgroup(0)"},
      {"threadgroup int a[32], b[32]; b[t % 32] = 0; a[t] = 0;", "offset 128 of a"},
      {"out[t] = table[t];", "offset 8 of table"},
      {"array<int, 4> own = {}; out[t] = own[t];", "a thread's variable of 16 bytes"},
      {"*(device int*)(ulong(out) + 4096) = 1;", "outside all of the kernel's memory"},
      {"simdgroup_float8x8 m; simdgroup_load(m, (threadgroup float*)scratch + 1); "
       "simdgroup_store(m, (device float*)out);",
       "offset 256 of threadgroup(0)"},
  };
  for (const auto& [line, message] : cases)
    Shader{std::string(line) + " // FAULT", "constant int table[2] = {1, 2};"}.expect(Kind::bounds,
                                                                                      message);
}

TEST_F(StandInMemory, OnlyPackedVectorsMayBeMisaligned) {
  EXPECT_EQ(Shader{"*(device packed_int4*)(out + 1) = int4(1, 2, 3, 4);"}.run()[4], 4);
  Shader{"*(device int4*)(out + 1) = int4(1, 2, 3, 4); // FAULT"}.expect(Kind::alignment,
                                                                         "aligned to 16");
  Shader{"int2 v = *(threadgroup int2*)(scratch + 1); out[t] = v.x + v.y; // FAULT"}.expect(
      Kind::alignment, "aligned to 8");
}

TEST_F(StandInMemory, EachThreadgroupBeginsWithPoison) {
  const MetalShader shader(R"(
    #include <metal_stdlib>
    kernel void test(device float* out [[buffer(0)]], uint i [[thread_position_in_grid]]) {
      threadgroup float kept;
      out[i] = kept;
      kept = 1;
    })",
                           "test");
  Ints out(2);
  shader.run({{2, 1, 1}, {1, 1, 1}, {{0, bytes_of(out)}}});
  for (const int bits : out) EXPECT_TRUE(std::isnan(std::bit_cast<float>(bits)));
}

}  // namespace
}  // namespace tessel::stand_in
