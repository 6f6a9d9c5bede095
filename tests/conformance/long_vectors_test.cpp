// Vectors so long that their operations become loops.
#include <cmath>
#include <numeric>

#include "conformance/simd_model.hpp"

namespace tessel::test {
namespace {

TEST_P(Conformance, TheLongestVectorsPassThroughLoopsAndBranches) {
  const auto function = [](Simd<i32, 1024> a, U32 steps) {
    Simd<i32, 1024> b = Simd<i32, 1024>::iota();
    Mask<1024> seen;
    For (i, 0, steps) {
      const auto before = a;
      a = b;
      b = before;
      If (i % 2 == 0) {
        b = select(a > 500, a - 1, b >> 1);
      } else {
        seen |= a < b;
      }
      If (i == 3) Break();
      a ^= 5;
    }
    return std::tuple(a, b, seen, reduce_max(b), count(seen), first_set(seen));
  };
  const auto model = [](std::array<i32, 1024> a, u32 steps) {
    std::array<i32, 1024> b{};
    std::array<bool, 1024> seen{};
    std::iota(b.begin(), b.end(), 0);
    for (u32 k = 0; k < 1024; ++k) {
      for (u32 i = 0; i < std::min(steps, 4U); ++i) {
        std::swap(a[k], b[k]);
        if (i % 2 == 0) b[k] = a[k] > 500 ? a[k] - 1 : b[k] >> 1;
        if (i % 2 == 1) seen[k] = seen[k] || a[k] < b[k];
        if (i != 3) a[k] ^= 5;
      }
    }
    return std::tuple(a, b, seen, std::ranges::max(b), std::ranges::count(seen, true),
                      std::ranges::find(seen, true) - seen.begin());
  };
  expect_model(device, function, model, random_lanes<i32, 1024>(1), offsets_up_to(5));
}

TEST_P(Conformance, LongVectorsAreRearranged) {
  constexpr u32 n = 333;
  const auto function = [](Simd<u32, n> v, Mask<n> mask, U32 offset) {
    const auto reversed = permute(v + 1, Simd<u32, n>::iota(n - 1, -1));
    const Simd<u16, 2 * n> halves = bit_cast_view<u16>(v);
    const auto kept = compress(v, mask);
    strided<150, 2>(v, offset) = strided<150>(reversed);
    return std::tuple(reversed, halves, kept, concatenate(v, strided<3>(v)), U32(v[offset]),
                      unpack_bits<n>(pack_bits(mask)), replicate<100>(strided<3>(reversed)));
  };
  const auto model = [](std::array<u32, n> v, const std::array<bool, n>& mask, u32 offset) {
    Expected out;
    out.lanes(n, [&](u32 i) { return v[n - 1 - i] + 1; });
    out.lanes(2 * n, [&](u32 i) { return v[i / 2] >> (i % 2 * 16) & 0xffff; });
    for (u32 i = 0; i < n; ++i) {
      if (mask[i]) out.push_back(v[i]);
    }
    out.resize(4 * n);
    for (u32 i = 0; i < 150; ++i) v[offset + 2 * i] = static_cast<u32>(out[i]);
    out.lanes(n + 3, [&](u32 i) { return v[i % n]; });
    out.push_back(v[offset]);
    out.lanes(n, [&](u32 i) { return mask[i]; });
    out.lanes(300, [&](u32 i) { return out[i % 3]; });
    return out;
  };
  expect_model(device, function, model, random_lanes<u32, n>(2), random_lanes<bool, n>(3),
               offsets_up_to(n - 299));
}

TEST_P(Conformance, ALongVectorIsLoadedWholeBeforeItIsStored) {
  const auto shift = [](Slice<u32> s, U32 offset) {
    store(s, offset, load<700>(s, 0) * 2);
    store_tail(s, 650, gather(s, Simd<u32, 300>::iota(700, -2)));
  };
  std::vector<u32> values = sequence<u32>(800);
  std::vector<u32> expected = values;
  for (u32 i = 0; i < 700; ++i) expected[i + 9] = 2 * i;
  const std::vector<u32> doubled = expected;
  for (u32 i = 0; i < 150; ++i) expected[650 + i] = doubled[700 - 2 * i];
  harness(device, shift, values, 9);
  EXPECT_EQ(values, expected);
}

TEST_P(Conformance, MathsFunctionsTakeTheLongestVectors) {
  const auto function = [](Simd<float, 1024> v) { return exp(sin(v * 1000)) + log(v + 1); };
  const auto model = [](std::vector<float> v) {
    for (float& x : v) x = std::exp(std::sin(x * 1000)) + std::log(x + 1);
    return v;
  };
  compare_with_host({.ulps = 6, .devices = {device}}, function, model, sequence<float>(1024))
      .require();
}

TEST_P(Conformance, ABarrierMayDependOnAVectorThatAllThreadsShare) {
  const auto function = [](Slice<const u32> in) {
    Shared<u32> tile(block_size());
    tile[thread_id()] = thread_id();
    U32 next = warp_sum(U32(0));
    For (i, 0U, reduce_max(load<300>(in, 0))) {
      barrier();
      next += tile[(thread_id() + i) % block_size()];
    }
    return next;
  };
  EXPECT_EQ(harness_block(device, 40, function, tabulate<u32>(300, [](u32 i) { return i % 3; })),
            tabulate<u32>(40, [](u32 t) { return t + (t + 1) % 40; }));
}

}  // namespace
}  // namespace tessel::test
