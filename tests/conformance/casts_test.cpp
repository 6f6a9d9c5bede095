#include <bit>

#include "reference.hpp"
#include "support/elementwise.hpp"

namespace tessel::test {
namespace {

using namespace reference;

void for_each_type(bool with_double, auto visit) {
  std::apply([&](auto... zeros) { (visit(zeros), ...); },
             std::tuple<bool, i8, u8, i16, u16, i32, u32, i64, u64, Half, BFloat16, float>());
  if (with_double) visit(0.0);
}

template <class From>
void cast_to_every_type(Slice<const From> in, Slice<u64> out, bool constant) {
  const auto store = [&](const U32& lane, const Val<From>& value) {
    u32 row = 0;
    for_each_type(features().float64,
                  [&]<class To>(To) { out[row++ * in.size() + lane] = to_bits(cast<To>(value)); });
  };
  if (!constant) return store(global_id(), in[global_id()]);
  u32 lane = 0;
  for (const From value : edge_values<From>()) store(lane++, value);
}

template <class From>
void expect_casts(const Device& device, bool constant) {
  const std::vector<From> values = edge_values<From>();
  Expected expected;
  for (const From value : values) {
    std::size_t row = 0;
    for_each_type(offers<double>(device),
                  [&]<class To>(To) { expected.add(row++, "cast", convert<To>(value)); });
  }
  const auto out = device.alloc<u64>(expected.rows() * values.size());
  device.launch(cast_to_every_type<From>, constant ? one_block(1) : Grid::cover(values.size()),
                upload(device, values), out, constant);
  expected.compare(out, {Lanes(values)});
}

TEST_P(Conformance, CastsBetweenAllTypes) {
  for_each_type(offers<double>(device),
                [&]<class From>(From) { expect_casts<From>(device, false); });
}

TEST_P(Conformance, CastsOfConstants) {
  expect_casts<i32>(device, true);
  expect_casts<u64>(device, true);
  expect_casts<BFloat16>(device, true);
  if (offers<double>(device)) expect_casts<double>(device, true);
}

// The other tests trust the host's conversions.
TEST_P(Conformance, SmallFloatsHaveTheStandardEncodings) {
  const std::vector<float> values{1, -2, 65'504, 65'520, 0x1p-24f, 0x1p-25f, 1 + 0x1p-11f};
  const auto to_half = [](F32 x) { return bit_cast<u16>(cast<Half>(x)); };
  const auto to_bfloat = [](F32 x) { return bit_cast<u16>(cast<BFloat16>(x)); };
  EXPECT_EQ(elementwise<u16>(device, to_half, values),
            (std::vector<u16>{0x3c00, 0xc000, 0x7bff, 0x7c00, 1, 0, 0x3c00}));
  EXPECT_EQ(elementwise<u16>(device, to_bfloat, values),
            (std::vector<u16>{0x3f80, 0xc000, 0x4780, 0x4780, 0x3380, 0x3300, 0x3f80}));
}

template <class T>
void expect_every_pattern_survives(const Device& device) {
  const auto values = tabulate<T>(65'536, [](u32 i) { return T::from_bits(static_cast<u16>(i)); });
  const auto wide = device.alloc<float>(values.size());
  const auto back = device.alloc<T>(values.size());
  device.launch([](Slice<const T> in, Slice<float> out) { out[global_id()] = in[global_id()]; },
                Grid::cover(values.size()), device.upload(values), wide);
  device.launch([](Slice<const float> in, Slice<T> out) { out[global_id()] = in[global_id()]; },
                Grid::cover(values.size()), wide, back);
  expect_each(wide, [&](u32 i) { return values[i]; });
  expect_holds(back, values);
}

TEST_P(Conformance, EverySmallFloatWidensAndNarrows) {
  expect_every_pattern_survives<Half>(device);
  expect_every_pattern_survives<BFloat16>(device);
}

TEST_P(Conformance, BitCastsAndCopiesKeepEveryBit) {
  const std::vector<u32> words{0, 0x8000'0000, 1, 0x7f80'0001, 0xffc1'2345, 0x3f80'7c01};
  const auto kernel = [](Slice<const u32> in, Slice<float> floats, Slice<Half> halves,
                         Slice<double> doubles) {
    const U32 i = global_id();
    floats[i] = bit_cast<float>(in[i]);
    halves[i] = bit_cast<Half>(cast<u16>(in[i]));
    if (features().float64) doubles[i] = bit_cast<double>(cast<u64>(in[i]) << 32 | 5);
  };
  const auto floats = device.alloc<float>(words.size());
  const auto halves = device.alloc<Half>(words.size());
  const auto doubles = device.alloc<double>(words.size());
  device.launch(kernel, Grid::cover(words.size()), device.upload(words), floats, halves, doubles);
  expect_holds(floats.as<u32>(), words);
  expect_each(halves.as<u16>(), [&](u32 i) { return words[i]; });
  if (!offers<double>(device)) return;
  expect_each(doubles.as<u64>(), [&](u32 i) { return u64{words[i]} << 32 | 5; });
}

TEST_P(Conformance, CompoundAssignmentsConvertBack) {
  const auto kernel = [](Columns<i32> out) {
    const U32 i = global_id();
    U8 byte = i;
    byte += 200;
    out[0][i] = byte;
    I8 small = i;
    small *= 3;
    small >>= 1;
    out[1][i] = small;
    I32 whole = i;
    features().float64 ? whole *= 1.5 : whole *= 1.5f;
    whole -= 7;
    whole /= 2;
    whole %= 50;
    out[2][i] = whole;
    U16 mask = i;
    mask <<= 9;
    mask |= 5;
    mask &= 0xf0f7;
    mask ^= 0x101;
    out[3][i] = mask;
    U8 counter = i;
    out[4][i] = counter++;
    out[5][i] = ++counter;
    out[6][i] = counter--;
    out[7][i] = --counter;
    Bool flag = i & 2;
    out[8][i] = flag;
  };
  const auto out = columns<i32>(device, 9, 256);
  device.launch(kernel, Grid::cover(256), out);
  expect_each(out[0], [](u32 i) { return (i + 200) % 256; });
  expect_each(out[1], [](u32 i) { return static_cast<i8>(i * 3) >> 1; });
  expect_each(out[2], [](u32 i) { return (static_cast<int>(i * 1.5) - 7) / 2 % 50; });
  expect_each(out[3], [](u32 i) { return ((i << 9 | 5) & 0xf0f7) ^ 0x101; });
  expect_each(out[4], [](u32 i) { return i; });
  expect_each(out[5], [](u32 i) { return (i + 2) % 256; });
  expect_each(out[6], [](u32 i) { return (i + 2) % 256; });
  expect_each(out[7], [](u32 i) { return i; });
  expect_each(out[8], [](u32 i) { return (i & 2) != 0; });
}

}  // namespace
}  // namespace tessel::test
