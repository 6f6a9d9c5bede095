// The instructions that explicit vectors become, and that tracing is repeatable.
#include <gmock/gmock.h>

#include <tessel/tessel.hpp>

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr Placeholder buffer;
constexpr Grid grid{.threads = {64}};

void keep_positive(Slice<const float> in, Slice<float> out) {
  const auto v = load<16>(in, 16 * global_id());
  store(out, 16 * global_id(), v * 2, v > 0 && v < 9);
}

void scale_four(Slice<const float> in, Slice<float> out) {
  store(out, 4 * global_id(), load<4>(in, 4 * global_id()) * 2);
}

void average_bytes(Slice<const std::uint8_t> in, Slice<std::uint8_t> out) {
  const U32 first = 64 * global_id();
  store(out, first, load<64>(in, first) + load<64>(out, first));
}

void long_maths(Slice<const float> in, Slice<float> out) {
  store_tail(out, 1024 * global_id(), sin(load<1024>(in, 1024 * global_id())));
}

TEST(SimdCode, MasksUseMaskRegistersOnAvx512) {
  if (!TESSEL_WITH_CPU) GTEST_SKIP() << "built without the CPU target";
  const std::string code = emit(Target::assembly(Isa::avx512), keep_positive, grid, buffer, buffer);
  EXPECT_THAT(code, ContainsRegex("vcmpltps[^\n]*zmm[^\n]*%k[1-7] \\{%k[1-7]\\}"));
  EXPECT_THAT(code, ContainsRegex("vmovups\t%zmm[0-9]+, [^\n]*\\) \\{%k[1-7]\\}"));
}

TEST(SimdCode, PromotedLanesAreNarrowedAgain) {
  if (!TESSEL_WITH_CPU) GTEST_SKIP() << "built without the CPU target";
  const std::string code = emit(Target::assembly(Isa::avx512), average_bytes, grid, buffer, buffer);
  EXPECT_THAT(code, ContainsRegex("vpaddb[^\n]*zmm"));
  EXPECT_THAT(code, Not(HasSubstr("vpmovzx")));
}

TEST(SimdCode, FourFloatsAreOneAccessInPtx) {
  if (!TESSEL_WITH_CUDA) GTEST_SKIP() << "built without the CUDA target";
  const std::string code = emit(Target::ptx(90), scale_four, grid, buffer, buffer);
  EXPECT_THAT(code, HasSubstr("ld.global.nc.v4.f32"));
  EXPECT_THAT(code, HasSubstr("st.global.v4.f32"));
  EXPECT_THAT(code, Not(ContainsRegex("(ld|st)\\.global(\\.nc)?\\.f32")));
  EXPECT_THAT(emit(Target::ptx(90), average_bytes, grid, buffer, buffer),
              Not(ContainsRegex("(ld|st)\\.global(\\.nc)?\\.u8")));
}

std::vector<Target> targets() {
  std::vector<Target> all = {Target::ir()};
  if (TESSEL_WITH_CUDA) all.push_back(Target::ptx(90));
  if (TESSEL_WITH_CPU) {
    all.insert(all.end(), {Target::llvm(Isa::avx512), Target::assembly(Isa::avx2),
                           Target::assembly(Isa::neon)});
  }
  return all;
}

TEST(SimdCode, TheLongestVectorsBecomeLoops) {
  for (const Target& target : targets()) {
    EXPECT_LT(emit(target, long_maths, grid, buffer, buffer).size(), 200'000);
  }
}

struct Sample {
  float weight;
  std::int8_t q[6];
};
TESSEL_STRUCT(Sample, weight, q)

void mixed(Slice<const Sample> in, Slice<float> out, bool with_warp) {
  Shared<float> tile(block_size());
  Array<float> sums(5);
  For (i, thread_id(), in.size(), block_size()) {
    const auto sample = in[i];
    If (sample.weight < 0) Continue();
    sums[i % 5] += exp(sample.weight) * reduce_sum(load<6>(sample.q, 0));
  }
  tile[thread_id()] = with_warp ? warp_sum(sums[0]) : sums[1];
  barrier();
  atomic_add(out[0], reduce_max(load_tail<300>(tile, thread_id())));
}

TEST(Tracing, GivesTheSameCodeEachTime) {
  std::vector<std::string> junk;
  for (const Target& target : targets()) {
    for (const bool with_warp : {false, true}) {
      const std::string first = emit(target, mixed, grid, buffer, buffer, with_warp);
      for (std::size_t round = 1; round < 16; ++round) {
        junk.emplace_back(round * 1000, 'x');  // moves what is allocated next
        ASSERT_TRUE(emit(target, mixed, grid, buffer, buffer, with_warp) == first);
      }
    }
  }
}

}  // namespace
}  // namespace tessel::test
