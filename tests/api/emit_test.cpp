// A kernel's code for each target, with no device.
#include <gmock/gmock.h>

#include <tessel/tessel.hpp>

#include "support/listing.hpp"

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr Placeholder any;

void maths(Slice<float> s) {
  const F32 x = s[global_id()];
  s[global_id()] = exp(x) + rsqrt(x) * sin(x) + cast<float>(log(cast<double>(x)) / x);
}

void small_floats(Slice<float> s) {
  Slice<Half> halves = s.as<Half>();
  halves[global_id()] = sqrt(halves[global_id()]) * cast<Half>(s.as<BFloat16>()[3 * global_id()]);
}

void warps(Slice<float> s) {
  const F32 x = s[global_id()];
  If (warp_any(x > 0) && x < 9) {
    s[global_id()] = warp_max(x) + warp_exclusive_sum(x) + warp_shuffle(x, cast<int>(x));
  }
}

void atomics(Slice<float> s) {
  atomic_max(s[0], atomic_add(s[global_id()], 1.0f, MemoryOrder::acq_rel));
  fence();
  print("{}", atomic_compare_exchange(s.as<std::uint64_t>()[1], 0, 1));
}

void barriers(Slice<float> s) {
  Shared<float> tile(block_size());
  F32 x = s[global_id()];
  For (round, 0u, s.size()) {
    tile[thread_id()] = x;
    barrier();
    If (x < 0) Exit();
    x += tile[thread_id() ^ 1];
    barrier();
  }
  s[global_id()] = x;
}

TEST(Emit, ShowsTheIrAsItWasWritten) {
  const std::pair<void (*)(Slice<float>), const char*> cases[] = {{maths, "exp"},
                                                                  {small_floats, "fconvert"},
                                                                  {warps, "warp_scan"},
                                                                  {atomics, "compare_exchange"},
                                                                  {barriers, "barrier"}};
  for (const auto& [kernel, operation] : cases) {
    EXPECT_GE(Listing{emit(Target::ir(), kernel, Grid::cover(1000), any)}.count(operation), 1);
  }
}

TEST(Emit, WritesEveryKindOfKernelForEveryProcessor) {
#if !TESSEL_WITH_CPU
  GTEST_SKIP() << "built without the CPU target";
#endif
  const struct {
    Isa isa;
    const char* triple;
    const char* vector;
    const char* registers;
  } processors[] = {{Isa::avx2, "x86_64", "<8 x float>", "ymm[0-9]"},
                    {Isa::avx512, "x86_64", "<16 x float>", "zmm[0-9]"},
                    {Isa::neon, "aarch64", "<4 x float>", "v[0-9]+\\.(4s|16b|2d)"}};
  for (const auto& [isa, triple, vector, registers] : processors) {
    const std::string llvm = emit(Target::llvm(isa), maths, {.threads = {16}}, any);
    EXPECT_THAT(llvm, HasSubstr(triple));
    EXPECT_THAT(llvm, HasSubstr(vector));
    for (const auto kernel : {maths, small_floats, warps, atomics, barriers}) {
      const std::string code = emit(Target::assembly(isa), kernel, {.threads = {38}}, any);
      EXPECT_THAT(code, ContainsRegex(registers));
      EXPECT_THAT(code, Not(ContainsRegex("\t(callq|bl)\t"))) << "it needs a library";
    }
  }
}

TEST(Emit, APlaceholderStandsForAnyValueSliceOrTensor) {
  const auto kernel = [](Tensor<const float> in, std::vector<Slice<float>> outs, F32 scale) {
    for (const Slice<float>& out : outs) out[0] = in(block_id(), 2) * scale;
  };
  const Listing listing{
      emit(Target::ir(), kernel, {}, Placeholder{.rank = 2}, std::vector{any, any, any}, any)};
  EXPECT_EQ(listing.count("load"), 1) << "the buffers lie apart";
  EXPECT_EQ(listing.count("store"), 3);
  EXPECT_EQ(listing.count("check"), 5) << "no size is known";
  EXPECT_THAT([&] { emit(Target::ir(), kernel, {}, any, std::vector{any}, any); },
              ThrowsMessage<TraceError>(HasSubstr("rank 1")));
  EXPECT_THAT([&] { emit(Target::ir(), kernel, {}, Placeholder{9}, std::vector{any}, any); },
              ThrowsMessage<ArgumentError>(HasSubstr("9 dimensions")));
}

TEST(Emit, ChecksTheGridAndKeepsTheGuardsOfAnEmptyOne) {
  EXPECT_THAT([] { emit(Target::ir(), maths, {.threads = {5000}}, any); },
              ThrowsMessage<ArgumentError>(HasSubstr("exceeds")));
  const Listing listing{emit(Target::ir(), maths, Grid::cover(0), Buffer<float>())};
  EXPECT_EQ(listing.count("check"), 1);
  EXPECT_EQ(listing.count("exit_if"), 1);
}

}  // namespace
}  // namespace tessel::test
