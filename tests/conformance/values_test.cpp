// Copies and references, of variables and of elements.
#include <algorithm>
#include <utility>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 50;

void double_copy(U32 x) { x *= 2; }
void double_in_place(U32& x) { x *= 2; }

TEST_P(Conformance, CopiesOfAValueAreIndependent) {
  const auto kernel = [](Columns<u32> out, U32 parameter) {
    const U32 i = global_id();
    U32 a = i;
    U32 copy = a;
    U32& reference = a;
    copy += 100;
    reference += 1;
    double_copy(a);
    double_in_place(copy);
    U32 moved = std::move(copy);
    copy = 0;
    std::vector<U32> list(2, a);
    list[0] += 5;
    list.resize(40);
    parameter += i;
    out[0][i] = a;
    out[1][i] = moved;
    out[2][i] = list[0] * 1000 + list[1] + list[39];
    out[3][i] = parameter;
  };
  const auto out = columns<u32>(device, 4, count);
  device.launch(kernel, Grid::cover(count), out, 7);
  expect_each(out[0], [](u32 i) { return i + 1; });
  expect_each(out[1], [](u32 i) { return 2 * (i + 100); });
  expect_each(out[2], [](u32 i) { return (i + 6) * 1000 + i + 1; });
  expect_each(out[3], [](u32 i) { return i + 7; });
}

TEST_P(Conformance, ACopyLoadsAtOnceAndAReferenceFollowsTheElement) {
  const auto kernel = [](Slice<u32> s, Columns<u32> out) {
    const U32 i = global_id();
    U32 index = i;
    auto copy = s[index];
    auto& reference = s[index];
    auto&& forwarded = s[index];
    const auto& constant = Slice<const u32>(s)[index];
    index = 0;
    s[i] += 100;
    out[0][i] = copy;
    out[1][i] = reference;
    copy = 0;
    forwarded += 1;
    double_copy(s[i]);
    If (i % 2) double_in_place(reference);
    out[2][i] = constant;
    out[3][i] = s[i]++;
    out[4][i] = out[5][i] = s[i];
  };
  const auto s = device.upload(sequence<u32>(count));
  const auto out = columns<u32>(device, 6, count);
  device.launch(kernel, Grid::cover(count), s, out);
  const auto doubled = [](u32 i) { return (i + 101) * (1 + i % 2); };
  expect_each(out[0], [](u32 i) { return i; });
  expect_each(out[1], [](u32 i) { return i + 100; });
  expect_each(out[2], doubled);
  expect_each(out[3], doubled);
  for (const auto& last : {s, out[4], out[5]}) {
    expect_each(last, [&](u32 i) { return doubled(i) + 1; });
  }
}

TEST_P(Conformance, SwapExchangesElementsAndVariables) {
  const auto kernel = [](Slice<u32> s, Slice<u32> out) {
    const U32 i = global_id();
    If (i % 3 != 0) std::swap(s[2 * i], s[2 * i + 1]);
    std::swap(s[2 * i], s[2 * i]);
    U32 x = 1000;
    std::swap(x, out[i]);
    out[i] += std::exchange(x, 0);
  };
  const auto s = device.upload(sequence<u32>(2 * count));
  const auto out = device.upload(sequence<u32>(count));
  device.launch(kernel, Grid::cover(count), s, out);
  expect_each(s, [](u32 i) { return i / 2 % 3 != 0 ? i ^ 1 : i; });
  expect_holds(out, sequence<u32>(count, 1000));
}

TEST_P(Conformance, OperandsAreEvaluatedInTheOrderOfCpp) {
  const auto kernel = [](Slice<u32> s) {
    U32 i = 0, x = 1;
    I64 wide = 2;
    s[i++] = i;
    s[i++] += i;
    s[wide++] = wide;
    s[3] = x << x++;
    s[4] = x >> --x;
    s[(s[6] = 5)] = s[6];
  };
  const auto s = device.upload(std::vector<u32>(7, 10));
  device.launch(kernel, one_block(1), s);
  expect_holds(s, {0, 11, 2, 2, 1, 10, 5});
}

TEST_P(Conformance, AVariableInALoopStartsAfresh) {
  const auto kernel = [](Slice<u32> out) {
    For (i, 0u, global_id()) {
      U32 fresh;
      Array<u32> array(4);
      If (i % 2) fresh += 1;
      array[i % 4] += 10;
      out[global_id()] += fresh + array[0] + array[i % 4];
    }
  };
  const auto out = device.alloc<u32>(count);
  device.launch(kernel, Grid::cover(count), out);
  expect_each(out, [](u32 n) { return n / 2 + 10 * n + 10 * ((n + 3) / 4); });
}

TEST_P(Conformance, ALoadSeesAStoreThroughAnotherIndex) {
  const auto kernel = [](Slice<u32> s, Slice<const u32> other, Slice<u32> out) {
    const U32 i = global_id();
    const U32 j = other[i];
    s[2 * i] = 1;
    s[j] = 2;
    out[i] = s[2 * i];
    For (k, 0, 3) {
      out[i] += 10 * s[2 * i];
      s[j] += 1;
    }
  };
  const auto other = tabulate<u32>(count, [](u32 i) { return 2 * i + i % 2; });
  const auto out = device.alloc<u32>(count);
  device.launch(kernel, Grid::cover(count), device.alloc<u32>(2 * count), device.upload(other),
                out);
  expect_each(out, [](u32 i) { return i % 2 ? 31 : 92; });
}

}  // namespace
}  // namespace tessel::test
