// The text of Metal, HIP and CUDA C++. The conformance suite runs it.
#include <gmock/gmock.h>

#include <tessel/tiles.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr Placeholder any;
const Grid unchecked{.threads = {64}, .bounds = Bounds::unchecked};

TEST(Cpp, ReadsLikeTheKernel) {
  const auto kernel = [](Slice<const float> x, Slice<float> y) {
    y[thread_id()] = abs(x[thread_id()] * 2.5f) + 1;
  };
  const std::string metal = emit(Target::msl(), kernel, unchecked, any, any);
  EXPECT_THAT(metal,
              HasSubstr("buffer1[thread_index] = fabs(buffer0[thread_index] * 2.5f) + 1.0f;"));
  EXPECT_THAT(metal, HasSubstr("const device float* buffer0 [[buffer(1)]]"));
  EXPECT_THAT(metal, Not(HasSubstr("threadgroup(0)")));
  const std::string hip = emit(Target::hip(), kernel, unchecked, any, any);
  EXPECT_THAT(hip,
              HasSubstr("buffer1[thread_index] = fabsf(buffer0[thread_index] * 2.5f) + 1.0f;"));
  EXPECT_THAT(hip, HasSubstr("const float* __restrict__ buffer0"));
  EXPECT_THAT(hip, Not(HasSubstr("#error"))) << "with no warp operation, it suits any wavefront";
}

TEST(Cpp, BuffersThatOverlapAreNotRestrictedAndHaveOneType) {
  const auto kernel = [](Slice<const u32> in, Slice<float> out) {
    out[thread_id()] = cast<float>(in[thread_id()]);
  };
  const auto buffer = Device::open().alloc<u32>(64);
  const std::string code = emit(Target::cuda(), kernel, unchecked, buffer, buffer.as<float>());
  EXPECT_THAT(code, ContainsRegex("const float\\* buffer0,\\s+float\\* buffer1"));
}

TEST(Cpp, NoPointerLiesBeforeAnArray) {
  const auto kernel = [](Slice<u32> out, U32 first) {
    Shared<u32> tile(64);
    tile[thread_id()] = 1;
    barrier();
    out[0] = tile[first + 1] + tile[first + 3];
  };
  EXPECT_THAT(emit(Target::hip(), kernel, unchecked, any, any),
              HasSubstr("shared0[i32(argument1_value + 3u)]"));
}

TEST(Cpp, RefusesWhatALanguageLacks) {
  const auto doubles = [](Slice<double> x) { x[0] += 1; };
  expect_error<TraceError>([&] { emit(Target::msl(), doubles, unchecked, any); }, {"F64"});
  expect_error<ArgumentError>([&] { emit(Target::hip(16), doubles, unchecked, any); },
                              {"32 or 64", "16"});
  const auto large = [](Slice<u32> x) { x[0] = Shared<u32>(9000)[x[1]]; };
  expect_error<TraceError>([&] { emit(Target::msl(), large, unchecked, any); }, {"32,768"});
}

TEST(Metal, MakesBuffersCoherentOnlyForFencesBeyondTheBlock) {
  const auto publish = [](Slice<u32> data, Slice<u32> flag, Scope scope) {
    data[0] = 1;
    atomic_store(flag[0], 1U, MemoryOrder::release, scope);
  };
  const std::string wide = emit(Target::msl(), publish, unchecked, any, any, Scope::device);
  EXPECT_THAT(wide, HasSubstr("coherent(device) uint* buffer0"));
  EXPECT_THAT(wide, ContainsRegex("thread_scope_device\\);\\s+atomic_store_explicit"));
  EXPECT_THAT(emit(Target::msl(), publish, unchecked, any, any, Scope::block),
              Not(HasSubstr("coherent")));
}

void product(Tensor<float> out, Tensor<const Half> a, Tensor<const Half> b, unsigned depth,
             bool is_shuffled) {
  const SharedTiles<Half> lefts(1, 16, depth, TileLayout::padded);
  const SharedTiles<Half> rights(1, depth, 16, TileLayout::padded);
  copy_async(lefts[0], view_of(a));
  copy_async(rights[0], view_of(b));
  barrier();
  Matrix<float> sum(16, 16);
  For (step, 0U, depth, 16U) {
    const U32 term = is_shuffled ? step ^ 16U : step + 0U;
    Matrix<Half, MatrixUse::left> left(16, 16, uninitialized);
    Matrix<Half, MatrixUse::right> right(16, 16, uninitialized);
    left.load(lefts[0].part(0, term, 16, 16));
    right.load(rights[0].part(step, 0, 16, 16));
    multiply_accumulate(sum, left, right);
  }
  sum.store(view_of(out));
}

// The pragma alone makes Apple's code slower than none of the three properties.
TEST(Metal, UnrollsOnlyAShortLoopThatWalksAllItsMatrices) {
  const auto code = [](unsigned depth, bool is_shuffled, Bounds bounds) {
    const Placeholder matrix{.rank = 2};
    return emit(Target::msl(), product, {.threads = {32}, .bounds = bounds}, matrix, matrix, matrix,
                depth, is_shuffled);
  };
  for (const Bounds bounds : {Bounds::unchecked, Bounds::checked}) {
    EXPECT_THAT(code(64, false, bounds), HasSubstr("#pragma unroll(4)"));
    EXPECT_THAT(code(128, false, bounds), HasSubstr("#pragma unroll(8)"));
    EXPECT_THAT(code(144, false, bounds), Not(HasSubstr("#pragma unroll")));
    EXPECT_THAT(code(64, true, bounds), Not(HasSubstr("#pragma unroll")));
  }
}

}  // namespace
}  // namespace tessel::test
