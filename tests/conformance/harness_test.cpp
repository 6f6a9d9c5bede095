// What the harness takes, what it gives, and what it says when devices disagree.
#include <cmath>
#include <list>

#include <tessel/testing.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

template <class T>
Val<T> twice(Val<T> x) {
  return x + x;
}

TEST_P(Conformance, TheHarnessCarriesEveryScalar) {
  if (!offers<double>(device)) return;
  const auto all = [](Bool a, I8 b, U8 c, I16 d, U16 e, I32 f, U32 g, I64 h, U64 i, F16 j, BF16 k,
                      F32 l, F64 m) {
    return std::tuple(!a, b, c, d, e, f, g, h, i, cast<float>(j), cast<float>(k), l, m);
  };
  const std::tuple<bool, i8, u8, i16, u16, i32, u32, i64, u64, float, float, float, double>
      expected(true, -128, 255, -3, 65'535, -7, ~0U, -(i64{1} << 40), ~u64{0}, 1.5f, -3.0f, 0.1f,
               0.1);
  EXPECT_EQ(harness(device, all, false, -128, 255, -3, 65'535, -7, ~0U, -(i64{1} << 40), ~u64{0},
                    Half(1.5f), -3, 0.1, 0.1),
            expected);
  EXPECT_EQ(harness(device, twice<float>, 1.25f), 2.5f);
  EXPECT_EQ(harness(device, twice<Half>, 1.25f).bits(), Half(2.5f).bits());
  EXPECT_EQ(harness(device, twice<u8>, 200), 144);
  expect_error<ArgumentError>([&] { harness(device, twice<u8>, 256); }, {"256", "255"});
}

TEST(Harness, TakesTheDefaultDevice) {
  if (Device::list().empty()) GTEST_SKIP() << "no device";
  EXPECT_EQ(harness(twice<i32>, 21), 42);
  EXPECT_EQ(harness_map(twice<i32>, std::array{1, 2}), std::vector({2, 4}));
  EXPECT_EQ(harness_block(2, [] { return thread_id(); }), std::vector({0U, 1U}));
  EXPECT_EQ(harness_warp([] { return warp_sum(U32(1)); })[0], Device::open().features().warp_size);
}

TEST_P(Conformance, TheHarnessCarriesTraceTimeValues) {
  const auto power = [](F32 x, int exponent, ComptimeFloat<float> scale, const std::string& name) {
    F32 result = scale.get();
    for (int i = 0; i < exponent; ++i) result *= x;
    return std::tuple(result, exponent + 1, name + "!", Ratio(exponent, 4));
  };
  for (const int exponent : {3, 2, 3}) {
    EXPECT_EQ(
        harness(device, power, 2, exponent, ComptimeFloat(0.5f), "a"),
        std::tuple(static_cast<float>(1 << exponent) / 2, exponent + 1, "a!", Ratio(exponent, 4)));
  }
}

TEST_P(Conformance, TheHarnessTakesSlicesFromRanges) {
  const auto sum = [](Slice<const i32> in) {
    I32 total;
    For (i, 0, in.size()) total += in[i];
    return total;
  };
  const i32 plain[] = {1, 2, 3};
  EXPECT_EQ(harness(device, sum, plain), 6);
  EXPECT_EQ(harness(device, sum, std::span(plain).first(2)), 3);
  EXPECT_EQ(harness(device, sum, std::vector<i32>()), 0);
  EXPECT_EQ(harness(device, sum, device.upload({4, 5})), 9);

  const auto shift = [](Slice<const i32> in, Slice<i32> out) {
    For (i, 0, out.size()) out[i] = in[i] + 1;
  };
  std::array values = {10, 20, 30, 40};
  harness(device, shift, plain, std::span(values).first(2));
  EXPECT_EQ(values, (std::array{2, 3, 30, 40}));
  harness(device, shift, values, std::span(values).subspan(1));
  EXPECT_EQ(values, (std::array{2, 3, 4, 5})) << "overlapping ranges must overlap on the device";
  expect_error<KernelError>([&] { harness(device, shift, plain, values); }, {"index 3"});
  EXPECT_EQ(values, (std::array{2, 3, 4, 5})) << "a failure must leave the range alone";
}

TEST_P(Conformance, TheHarnessLearnsLengthsFromTheTrace) {
  const auto differences = [](const Array<float>& in) {
    Array<float> out(in.size() - 1);
    For (i, 0, out.size()) out[i] = in[i + 1] - in[i];
    return out;
  };
  EXPECT_EQ(harness(device, differences, std::list{1.0f, 4.0f, 9.0f}), std::vector({3.0f, 5.0f}));
  EXPECT_EQ(harness(device, differences, std::array{1.0f}), std::vector<float>());
  EXPECT_EQ(harness(device, differences, sequence<float>(5000)), std::vector(4999, 1.0f));

  const auto tail = [](Slice<const u16> in, U32 first) { return in.subslice(first); };
  EXPECT_EQ(harness_map(device, tail, sequence<u16>(3), std::array{1, 3, 0}),
            (std::vector<std::vector<u16>>{{1, 2}, {}, {0, 1, 2}}));
}

TEST_P(Conformance, TheHarnessGivesNestedTuples) {
  const auto nested = [](Simd<i32, 3> v, Mask<3> m, std::pair<I32, std::vector<F32>> more) {
    return std::tuple(std::pair(select(m, v, -1), !m),
                      std::tuple(std::tuple(more.first, std::tuple()),
                                 std::array{more.second[1], more.second[0]}));
  };
  const auto [vectors, rest] =
      harness(device, nested, std::vector{1, 2, 3}, std::array{true, false, true},
              std::pair(5, std::vector{1.0f, 2.0f}));
  EXPECT_EQ(vectors, std::pair(std::array{1, -1, 3}, std::array{false, true, false}));
  EXPECT_EQ(rest, std::tuple(std::tuple(5, std::tuple()), std::array{2.0f, 1.0f}));
  const auto lanes = [](Simd<i32, 3> v) { return v; };
  expect_error<ArgumentError>([&] { harness(device, lanes, std::vector{1, 2}); }, {"3 lanes", "2"});
}

TEST_P(Conformance, TheHarnessMapsAMillionInputs) {
  const auto affine = [](U32 x, U32 scale, U32 y) { return x * scale + y; };
  const auto xs = sequence<u32>(1'000'000);
  EXPECT_TRUE(harness_map(device, affine, xs, 3, xs) ==
              tabulate<u32>(xs.size(), [](u32 i) { return 4 * i; }));
  EXPECT_TRUE(harness_map(device, affine, std::vector<u32>(), 3, 1).empty());
  expect_error<ArgumentError>([&] { harness_map(device, affine, xs, 3, std::array{1}); },
                              {"1,000,000", "a range has 1 inputs"});
  const auto first = [](const Array<i32>& a) { return I32(a[0]); };
  expect_error<ArgumentError>(
      [&] { harness_map(device, first, std::vector<std::vector<i32>>{{1, 2}, {3}}); },
      {"input 1", "2"});
}

TEST_P(Conformance, TheHarnessRunsWarpsAndBlocks) {
  const u32 lanes = device.features().warp_size;
  const auto scan = [](U32 x) { return warp_inclusive_sum(x); };
  EXPECT_EQ(harness_warp(device, scan, sequence<u32>(lanes)),
            tabulate<u32>(lanes, [](u32 i) { return i * (i + 1) / 2; }));
  expect_error<ArgumentError>([&] { harness_warp(device, scan, sequence<u32>(lanes + 1)); },
                              {std::to_string(lanes + 1), std::to_string(lanes)});
  const auto transpose = [](U32 x) {
    Shared<u32> tile(64);
    tile[thread_id(Axis::y) * 8 + thread_id()] = x;
    barrier();
    return U32(tile[thread_id() * 8 + thread_id(Axis::y)]);
  };
  EXPECT_EQ(harness_block(device, {8, 8}, transpose, sequence<u32>(64)),
            tabulate<u32>(64, [](u32 i) { return i % 8 * 8 + i / 8; }));
}

TEST_P(Conformance, AThreadThatExitsHasNoResult) {
  const auto leave = [](I32 x) {
    If (x < 0) Exit();
    return x;
  };
  expect_error<KernelError>([&] { harness_map(device, leave, std::array{1, 2, -3}); },
                            {"thread 2", "Exit"});
}

TEST_P(Conformance, AComparisonNamesDeviceLaneInputAndDistance) {
  const auto half = [](F32 x, I32 n) { return std::pair(x / 2, n); };
  const auto off = [](float x, i32 n) {
    return std::pair(x == 6 ? std::nextafter(std::nextafter(3.0f, 4.0f), 4.0f) : x / 2, n);
  };
  const std::vector xs = {1.0f, NAN, 6.0f, INFINITY};
  const Comparison found = compare_with_host({.ulps = 1, .devices = {device}}, half, off, xs, 9);
  EXPECT_FALSE(found);
  EXPECT_EQ(found.report(), device.name() +
                                ", lane 2, input (6; 9): number 0 of the result is 3, "
                                "but host has 3.0000005 (2 ULP apart)\n");
  expect_error<ComparisonError>([&] { found.require(); }, {"lane 2"});
  const Comparison allowed = compare_with_host({.ulps = 2, .devices = {device}}, half, off, xs, 9);
  EXPECT_TRUE(allowed) << allowed;
  EXPECT_EQ(allowed.max_ulps, 2);
}

TEST_P(Conformance, AComparisonMissesNoKindOfDifference) {
  const auto differs = [&](auto value, auto expected, u64 ulps) {
    const auto same = [](Val<decltype(value)> x) { return x; };
    return !compare_with_host(
        {.ulps = ulps, .devices = {device}}, same, [&](auto) { return expected; }, value);
  };
  EXPECT_TRUE(differs(0.0f, -0.0f, 0));
  EXPECT_FALSE(differs(0.0f, -0.0f, 1));
  EXPECT_TRUE(differs(std::numeric_limits<float>::max(), INFINITY, 9));
  EXPECT_TRUE(differs(1.0f, NAN, 9));
  EXPECT_FALSE(differs(0.1f, 0.1, 0));
  EXPECT_TRUE(differs(1, 2, 9));
  EXPECT_TRUE(differs(-1, ~0U, 0));
  EXPECT_TRUE(differs(1, std::pair(1, 1), 0));
  const auto many = compare_with_host(
      {.devices = {device}}, twice<i32>, [](i32) { return -1; }, sequence<i32>(25));
  EXPECT_EQ(many.mismatch_count, 25);
  expect_mentions(many.report(), {"and 15 more"});
}

TEST_P(Conformance, DevicesAreComparedWithEachOther) {
  const Device other = Device::open(device.name());
  EXPECT_TRUE(compare_devices({.devices = {device, other}}, twice<float>, sequence<float>(99)));
  static int traces = 0;
  const auto unsteady = [](I32 x) { return x + ++traces; };
  const Comparison found = compare_devices({.devices = {device, other}, .block = 2}, unsteady, 5);
  EXPECT_EQ(found.mismatch_count, 2);
  EXPECT_EQ(found.mismatches.at(1).reference, device.name());
  expect_error<ArgumentError>(
      [&] { compare_devices({.devices = {device}}, twice<float>, 1).require(); }, {"2 devices"});
}

TEST(Harness, ComparesEveryDeviceByDefault) {
  if (Device::list().empty()) GTEST_SKIP() << "no device";
  const Comparison found =
      compare_with_host(twice<i32>, [](i32 x) { return 2 * x; }, sequence<i32>(9));
  EXPECT_TRUE(found) << found;
  const auto has_all = [](const DeviceInfo& info) {
    return info.features.float64 && info.features.atomics64 && info.features.subnormals;
  };
  EXPECT_EQ(std::ssize(found.devices), std::ranges::count_if(Device::list(), has_all));
}

template <int Depth, class T>
auto nested(const T& value) {
  if constexpr (Depth == 0) {
    return value;
  } else {
    return nested<Depth - 1>(std::tuple(Depth, value));
  }
}

TEST_P(Conformance, TheHarnessCarriesDeepTuples) {
  EXPECT_TRUE(harness(device, nested<9, F32>, 1.5f) == nested<9>(1.5f));
}

}  // namespace
}  // namespace tessel::test
