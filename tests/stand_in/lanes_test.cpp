// Lanes exchange values, part and meet again as they do in structured code on a GPU.
#include "stand_in/fixture.hpp"

namespace tessel::stand_in {
namespace {

using StandInLanes = NeedsCompiler;

void expect_each(const std::string& body, std::invocable<int> auto value) {
  EXPECT_EQ((Shader{body, "int active() { return simd_sum(1); }"}.run()), each(64, value)) << body;
}

TEST_F(StandInLanes, ShufflesReadOtherLanes) {
  expect_each("out[t] = simd_shuffle(t, 31 - lane);", [](int t) { return t ^ 31; });
  expect_each("out[t] = simd_shuffle_xor(half2(0, t), 5).y;", [](int t) { return t ^ 5; });
  expect_each("out[t] = simd_shuffle_up(float(t), 3);",
              [](int t) { return t % 32 < 3 ? t : t - 3; });
  expect_each("out[t] = simd_shuffle_down(char(t), 3);",
              [](int t) { return t % 32 > 28 ? t : t + 3; });
  expect_each("out[t] = simd_broadcast(t, 7);", [](int t) { return t / 32 * 32 + 7; });
}

TEST_F(StandInLanes, CollectivesActOnTheActiveLanes) {
  const auto expect_from_lane_4 = [](const std::string& value, std::invocable<int> auto expected) {
    expect_each("if (lane >= 4) out[t] = " + value + ";",
                [&](int t) { return t % 32 < 4 ? 0 : expected(t % 32); });
  };
  expect_from_lane_4("simd_vote::vote_t(simd_ballot(lane < 8))", [](int) { return 0xf0; });
  expect_from_lane_4("simd_all(lane > 3) + 2 * simd_any(lane < 4)", [](int) { return 1; });
  expect_from_lane_4(
      "simd_broadcast_first(lane) + 10 * simd_min(lane) + 100 * simd_max(float(lane))",
      [](int) { return 3144; });
  expect_from_lane_4("simd_and(lane | 64) + simd_or(lane) + simd_xor(int(lane == 4))",
                     [](int) { return 96; });
  expect_from_lane_4("simd_prefix_exclusive_sum(1) + 100 * simd_prefix_inclusive_sum(1)",
                     [](int lane) { return lane - 4 + 100 * (lane - 3); });
  EXPECT_EQ((Shader{"out[t] = simd_sum(1);", "", 40}.run()),
            each(40, [](int t) { return t < 32 ? 32 : 8; }));
}

TEST_F(StandInLanes, LanesMeetAgainAfterABranch) {
  expect_each(
      "if (lane % 4 != 0) out[t] = active(); else out[t] = active(); out[t] += 100 * active();",
      [](int t) { return t % 4 != 0 ? 3224 : 3208; });
  expect_each("if (lane < 10) return; out[t] = active();",
              [](int t) { return t % 32 < 10 ? 0 : 22; });
}

TEST_F(StandInLanes, LanesMeetAgainAtEachIterationAndAfterALoop) {
  expect_each(
      "for (uint i = 0; i < lane % 2 + 1; ++i) out[t] += active(); out[t] += 100 * active();",
      [](int t) { return t % 2 == 0 ? 3232 : 3248; });
  expect_each("for (uint i = 0; i < 4; ++i) if (lane % 4 == i) out[t] = active();",
              [](int) { return 8; });
  expect_each(R"(
    uint i = 0;
    while (i < 2) {
      out[t] += 100 * active();
      if (lane % 2 == i++) continue;
      for (uint j = 0;; ++j)
        if (j == lane / 16) { out[t] += active(); break; }
    })",
              [](int) { return 6408; });
}

TEST_F(StandInLanes, AnOnlyWayOutOfALoopIsStillWithinIt) {
  const std::string loop =
      "for (uint i = 0;; ++i) { if (i < lane % 4) {} else { out[t] = active(); ";
  expect_each(loop + "break; } } out[t] += 100 * active();", [](int) { return 3208; });
  expect_each(loop + "return; } }", [](int) { return 8; });
  expect_each("for (uint i = 0;; ++i) if (i == lane) break; out[t] = active();",
              [](int) { return 32; });
}

TEST_F(StandInLanes, ThreadsThatHaveNotReturnedReachTheSameBarrier) {
  const std::string barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);";
  expect_each("scratch[t] = t; if (t >= 40) return;" + barrier + "out[t] = scratch[39 - t];",
              [](int t) { return t < 40 ? 39 - t : 0; });
  Shader{"if (t < 40) " + barrier + " // FAULT\n" + barrier}.expect(Kind::divergence,
                                                                    "thread 40 at one on line 8");
}

TEST_F(StandInLanes, SomeArgumentsAreTheSameForAllLanes) {
  Shader{"out[t] = simd_broadcast(t, lane); // FAULT"}.expect(Kind::divergence, "same for all");
  const std::string tile = "simdgroup_half8x8 m;\n";
  Shader{tile + "simdgroup_load(m, (device half*)out + lane); // FAULT"}.expect(Kind::divergence,
                                                                                "same for all");
  Shader{tile + "if (lane < 16) simdgroup_multiply(m, m, m); // FAULT"}.expect(Kind::divergence,
                                                                               "all 32 lanes");
}

TEST_F(StandInLanes, MatricesMultiplyAcrossTheLanes) {
  const Ints out = Shader{R"(
    threadgroup half a[10][16];
    threadgroup bfloat b[64];
    threadgroup float c[64];
    a[t / 8 + 2][t % 8 + 3] = t % 7;
    b[t] = bfloat(t % 5);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (t < 32) {
      simdgroup_half8x8 left;
      simdgroup_matrix<bfloat, 8, 8> right;
      simdgroup_load(left, &a[0][0], 16, ulong2(3, 2));
      simdgroup_load(right, b, 8, ulong2(0), true);
      simdgroup_float8x8 sum = make_filled_simdgroup_matrix<float, 8, 8>(100.0f);
      simdgroup_multiply_accumulate(sum, left, right, sum);
      simdgroup_multiply(sum, sum, simdgroup_float8x8(2.0f));
      simdgroup_store(sum, c, 8);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[t] = c[t];)"}
                       .run();
  EXPECT_EQ(out, each(64, [](int t) {
              int sum = 100;
              for (int k = 0; k < 8; ++k) sum += (t / 8 * 8 + k) % 7 * ((t % 8 * 8 + k) % 5);
              return 2 * sum;
            }));
}

}  // namespace
}  // namespace tessel::stand_in
