// Private arrays and constant tables.
#include <algorithm>
#include <array>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 70;

template <class T>
void expect_private_arrays(const Device& device) {
  const auto kernel = [](Columns<T> out) {
    const U32 i = global_id();
    Array<T> fixed(4);
    Unroll (k, 0u, 3u) fixed[k] = i + k;
    If (i % 2) fixed[1] = 0;
    out[0][i] = fixed[1] + fixed[3];
    Array<T> dynamic(37);
    For (k, 0u, i % 37) dynamic[k] = k + i % 5;
    out[1][i] = dynamic[i * 3 % 37];
    Array<T> raw(9, uninitialized);
    For (k, 0u, raw.size()) raw[k] = k;
    raw[i % 9] = 100;
    out[2][i] = raw[4];
  };
  const auto out = columns<T>(device, 3, count);
  device.launch(kernel, Grid::cover(count), out);
  expect_each(out[0], [](u32 i) { return i % 2 ? 0 : i + 1; });
  expect_each(out[1], [](u32 i) { return i * 3 % 37 < i % 37 ? i * 3 % 37 + i % 5 : 0; });
  expect_each(out[2], [](u32 i) { return i % 9 == 4 ? 100 : 4; });
}

TEST_P(Conformance, PrivateArraysTakeConstantAndDynamicIndices) {
  expect_private_arrays<u8>(device);
  expect_private_arrays<Half>(device);
  expect_private_arrays<i32>(device);
  if (offers<double>(device)) expect_private_arrays<double>(device);
}

void add_one_to_each(Slice<u32> s) {
  For (k, 0u, s.size()) s[k] += 1;
}

TEST_P(Conformance, ArraysCopyButSlicesOfThemDoNot) {
  const auto kernel = [](Columns<u32> out) {
    const U32 i = global_id();
    Array<u32> a(5);
    a[i % 5] = i;
    Array<u32> copy = a;
    add_one_to_each(a);
    add_one_to_each(a.subslice(1, 2));
    out[0][i] = a[i % 5];
    out[1][i] = copy[i % 5];
    If (i % 2) copy = a;
    out[2][i] = copy[0];
    out[3][i] = a.get_or(i, 99);
  };
  const auto out = columns<u32>(device, 4, count);
  device.launch(kernel, Grid::cover(count), out);
  const auto a = [](u32 i, u32 k) { return (k == i % 5 ? i : 0) + (k == 1 || k == 2 ? 2 : 1); };
  expect_each(out[0], [&](u32 i) { return a(i, i % 5); });
  expect_each(out[1], [](u32 i) { return i; });
  expect_each(out[2], [&](u32 i) { return a(i, 0) - 1 + i % 2; });
  expect_each(out[3], [&](u32 i) { return i < 5 ? a(i, i) : 99; });
}

TEST_P(Conformance, EachThreadSortsItsOwnArray) {
  static constexpr u32 length = 11;
  const auto kernel = [](Slice<u32> s) {
    const Slice<u32> row = s.subslice(global_id() * length, length);
    Array<u32> a(length, uninitialized);
    For (k, 0u, length) {
      a[k] = row[k];
      U32 at = k;
      While (at > 0 && a[at - 1] > a[at]) {
        std::swap(a[at - 1], a[at]);
        --at;
      }
    }
    Unroll (k, 0u, length) row[k] = a[k];
  };
  auto values = tabulate<u32>(count * length, [](u32 i) { return i * i * 2'654'435'761u >> 20; });
  const auto s = device.upload(values);
  device.launch(kernel, Grid::cover(count), s);
  for (auto row = values.begin(); row != values.end(); row += length) std::sort(row, row + length);
  expect_holds(s, values);
}

TEST_P(Conformance, ArraysThatHaveEndedDoNotCountTowardsTheLimit) {
  const auto kernel = [](Slice<u32> out) {
    const U32 i = global_id();
    for (u32 round = 1; round <= 3; ++round) {
      Array<u32> large(features().max_private_bytes / 8);
      large[large.size() - 1 - i] += round;
      out[i] += large[large.size() - 1 - i / 2 * 2];
    }
  };
  const auto out = device.alloc<u32>(count);
  device.launch(kernel, one_block(count), out);
  expect_each(out, [](u32 i) { return i % 2 ? 0 : 6; });
}

TEST_P(Conformance, ConstantTablesTakeConstantAndDynamicIndices) {
  const auto kernel = [](Columns<float> out) {
    const U32 i = global_id();
    std::vector<u16> squares = tabulate<u16>(200, [](u32 k) { return k * k; });
    const Constant table(squares);
    squares.assign(200, 0);
    const Constant<i64> wide{5, -25, i64{1} << 60};
    const Constant<i8> bytes(std::array<i8, 4>{-1, 2, -3, 4});
    const Constant<Half> halves{1.5f, -2.0f};
    out[0][i] = table[i * 2] + table[3] + table.size();
    out[1][i] = wide[i % 3];
    out[2][i] = bytes.get_or(i, 0);
    out[3][i] = halves[i % 2];
    out[4][i] = table.subslice(i, 2)[1];
    out[5][i] = bytes.as<u16>()[1];
  };
  const auto out = columns<float>(device, 6, count);
  device.launch(kernel, Grid::cover(count), out);
  expect_each(out[0], [](u32 i) { return 4 * i * i + 209; });
  expect_each(out[1], [](u32 i) { return std::array{5.0, -25.0, 0x1p60}[i % 3]; });
  expect_each(out[2], [](u32 i) { return i < 4 ? std::array{-1, 2, -3, 4}[i] : 0; });
  expect_each(out[3], [](u32 i) { return i % 2 ? -2 : 1.5; });
  expect_each(out[4], [](u32 i) { return (i + 1) * (i + 1); });
  expect_each(out[5], [](u32) { return 0x04fd; });
}

TEST_P(Conformance, ATableMayBeLong) {
  const auto kernel = [](Slice<u32> out) {
    const Constant words(sequence<u32>(100'000, 7));
    const Constant bytes(sequence<u8>(999));
    out[global_id()] = words[global_id() * 100] + bytes[global_id()];
  };
  const auto out = device.alloc<u32>(999);
  device.launch(kernel, Grid::cover(999), out);
  expect_each(out, [](u32 i) { return 100 * i + 7 + i % 256; });
}

}  // namespace
}  // namespace tessel::test
