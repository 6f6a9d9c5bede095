// The library's maps, copies and random numbers.
#include <tessel/kernels/map.hpp>
#include <tessel/kernels/random.hpp>

#include <cmath>
#include <numbers>

#include "conformance/kernels/specimen.hpp"

namespace tessel::test {
namespace {

using namespace kernels;

TEST_P(Conformance, AMapBroadcastsItsInputs) {
  const auto function = [](F32 x, F16 row, I8 column, F32 scale) {
    return x * scale + row - column;
  };
  for (const auto& [width, offset] : {std::pair{1032UL, 0UL}, {37, 0}, {8, 1}, {1, 0}, {0, 0}}) {
    const auto x = Specimen::of<float>(device, {2, 3, width}, {.offset = offset});
    const auto row = Specimen::of<Half>(device, {width});
    const auto column = Specimen::of<i8>(device, {3, 1});
    const auto out = Specimen::of<float>(device, {2, 3, width}, {{4 * width + 16, width + 4, 1}});
    map(device, out.tensor<float>(), function, x.tensor<float>(), row.tensor<Half>(),
        column.tensor<i8>(), 0.5F);
    Doubles expected = x.values();
    const Doubles rows = row.values();
    const Doubles columns = column.values();
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = expected[i] * 0.5 + rows[i % width] - columns[i / width % 3];
    out.expect(expected, 2e-5);
  }
}

TEST_P(Conformance, AMapTakesBuffersThatOverlap) {
  const auto add = [](I16 a, I16 b) { return a + b; };
  const auto data = device.upload(sequence<i16>(2001));
  map(device, data.view(0, 2000), add, data.view(0, 2000), data.view(1, 2000));
  expect_each(data, [](u32 i) { return i < 2000 ? 2 * i + 1 : i; });
  const auto flags = device.alloc<bool>(2001);
  map(device, flags, [](I16 a, I32 limit) { return a > limit; }, data, 100);
  expect_each(flags, [](u32 i) { return i >= 50; });
}

TEST_P(Conformance, AMapChecksTheIndicesOfItsFunction) {
  const auto places = device.upload<u32>({0, 1, 2, 3});
  const auto look_up = [](U32 i) -> U32 { return Constant<u32>({5, 6, 7})[i]; };
  expect_error<KernelError>(
      [&] {
        map(device, places, look_up, places);
        device.sync();
      },
      {"out of bounds"});
}

TEST_P(Conformance, ACopyGoesBetweenAnyLayoutsAndTypes) {
  const auto check = [&](const Specimen& out, const Specimen& in) {
    copy(device, out, in);
    out.expect(in.values(), 1e-7, 1e-7);
  };
  check(Specimen::of<float>(device, {3000}), Specimen::of<float>(device, {3000}));
  check(Specimen::of<Half>(device, {5, 40}, {{48, 1}}), Specimen::of<float>(device, {5, 40}));
  check(Specimen::of<float>(device, {5, 7}, {{2, 11}, 1}), Specimen::of<u32>(device, {5, 7}));
  check(Specimen::of<i32>(device, {4, 6, 8}), Specimen::of<i8>(device, {4, 6, 8}, {{1, 0, 4}}));
  check(Specimen::of<u8>(device, {3, 64}), Specimen::of<u8>(device, {3, 64}, {{1, 0}, 3}));
  check(Specimen::of<float>(device, {9, 2, 3, 70}),
        Specimen::of<BFloat16>(device, {9, 2, 3, 70}, {{1, 9, 20, 61}}));
  check(Specimen::of<float>(device, {3, 0}), Specimen::of<Half>(device, {3, 0}));
}

TEST_P(Conformance, ACopyOfOneTypeKeepsEveryBit) {
  const std::vector<u16> bits = {0x7c01, 0xfe55, 0x0001, 0x8000, 0xff81};
  const auto out = device.alloc<u16>(bits.size());
  copy(device, out.as<Half>(), device.upload(bits).as<Half>());
  expect_holds(out, bits);
}

TEST_P(Conformance, ATransposeTakesAnyShape) {
  for (const auto& [rows, columns] : {std::pair{132UL, 72UL}, {65, 9}, {3, 50}, {1, 1}, {0, 9}}) {
    const auto in = Specimen::of<float>(device, {2, rows, columns});
    const auto out = Specimen::of<float>(device, {2, columns, rows});
    transpose(device, out, in);
    const Doubles values = in.values();
    Doubles expected;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t first = i - i % (rows * columns);
      expected.push_back(values[first + i % rows * columns + i / rows % columns]);
    }
    out.expect(expected);
  }
  const auto square = device.upload(sequence<u8>(80 * 80));
  transpose(device, square.tensor({80, 80}), square.tensor({80, 80}));
  expect_each(square, [](u32 i) { return i % 80 * 80 + i / 80; });
}

TEST_P(Conformance, MapsAndCopiesRefuseWhatDoesNotFit) {
  const auto data = device.alloc<float>(12);
  const auto wide = data.tensor({3, 4});
  const auto same = [](F32 x) { return x; };
  expect_error<ArgumentError>(
      [&] {
        mark_next_line();
        map(device, wide, same, data.tensor({4, 3}));
      },
      {marked_line, "[4, 3]", "[3, 4]"});
  expect_error<ArgumentError>([&] { copy(device, wide, data); }, {"[12]", "[3, 4]"});
  expect_error<ArgumentError>([&] { copy(device, data.tensor({3, 4}, {1, 0}), wide); }, {"[1, 0]"});
  expect_error<ArgumentError>([&] { transpose(device, data.tensor({2, 6}), wide); },
                              {"f32[3, 4]", "f32[2, 6]"});
  expect_error<ArgumentError>([&] { fill_random(device, wide, Distribution::bits, 0); },
                              {"integers", "f32[3, 4]"});
  expect_error<ArgumentError>([&] { fill_random(device, data.as<i32>(), Distribution::normal, 0); },
                              {"floats", "i32[12]"});
}

void philox_kernel(Slice<u32> out, Slice<const u32> in) {
  const U32 at = 6 * global_id();
  const auto words = philox({in[at], in[at + 1], in[at + 2], in[at + 3]}, {in[at + 4], in[at + 5]});
  for (u32 i = 0; i < 4; ++i) out[4 * global_id() + i] = words[i];
}

/// For each counter of four words and key of two.
std::vector<u32> philox_of(const Device& device, const std::vector<u32>& inputs) {
  const auto out = device.alloc<u32>(inputs.size() / 6 * 4);
  device.launch(philox_kernel, Grid::cover(inputs.size() / 6), out, device.upload(inputs));
  return out.read();
}

TEST_P(Conformance, PhiloxGivesTheKnownAnswers) {
  // Those of Random123.
  EXPECT_EQ(philox_of(device, {0, 0, 0, 0, 0, 0}),
            (std::vector<u32>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox_of(device, std::vector<u32>(6, ~0U)),
            (std::vector<u32>{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(
      philox_of(device, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0}),
      (std::vector<u32>{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(Conformance, AFillIsAPartOfOnePhiloxSequence) {
  constexpr u64 seed = 0x123456789abcdef;
  constexpr u64 start = (u64{4} << 32) - 40;
  std::vector<u32> inputs;
  for (u64 counter = start / 4; counter < start / 4 + 600; ++counter) {
    inputs.insert(inputs.end(), {static_cast<u32>(counter), static_cast<u32>(counter >> 32), 0, 0,
                                 static_cast<u32>(seed), static_cast<u32>(seed >> 32)});
  }
  const std::vector<u32> words = philox_of(device, inputs);
  const auto check = [&](const Specimen& out, Distribution distribution, u32 skipped,
                         const std::function<double(u32)>& expected, double slack = 0) {
    fill_random(device, out, distribution, seed, start + skipped);
    out.expect(tabulate<double>(out.values().size(), [&](u32 i) { return expected(i + skipped); }),
               slack);
  };
  const auto word = [&](u32 i) { return words[i]; };
  check(Specimen::of<u32>(device, {2050}), Distribution::bits, 0, word);
  check(Specimen::of<u32>(device, {2}), Distribution::bits, 1, word);
  check(Specimen::of<u32>(device, {0}), Distribution::bits, 1, word);
  check(Specimen::of<u8>(device, {7, 5}, {{1, 8}}), Distribution::bits, 3,
        [&](u32 i) { return words[i] & 0xff; });
  check(Specimen::of<float>(device, {1025}, {.offset = 1}), Distribution::uniform, 2,
        [&](u32 i) { return (words[i] >> 8) * 0x1p-24; });
  check(Specimen::of<BFloat16>(device, {2000}), Distribution::uniform, 0,
        [&](u32 i) { return (words[i] >> 24) * 0x1p-8; });
  const auto normal = [&](u32 i) {
    const double angle = 2 * std::numbers::pi * words[i | 1] * 0x1p-32;
    return std::sqrt(-2 * std::log((words[i & ~1U] + 0.5) * 0x1p-32)) *
           (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
  };
  check(Specimen::of<float>(device, {2000}), Distribution::normal, 5, normal, 2e-5);
}

}  // namespace
}  // namespace tessel::test
