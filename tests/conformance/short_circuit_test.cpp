// &&, ||, cond and select. A load that should not have happened shows as a bounds error.
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 70;

TEST_P(Conformance, AGuardKeepsALoadFromHappening) {
  const auto kernel = [](Slice<const u32> a, Columns<u32> out) {
    const U32 i = global_id();
    out[0][i] = i == 0 || a[i - 1] != 5;
    out[1][i] = i + 1 < a.size() && a[i + 1] % 2 == 0;
    out[2][i] = i > 0 && i + 1 < a.size() && a[i - 1] + a[i + 1] > 20;
    out[3][i] = i < 2 || (i + 2 < a.size() && a[i - 2] + a[i + 2] > 20) || a[i - 2] == 66;
    out[4][i] = i > 0 && a[i - 1];
    out[5][i] = cond(i > 0, a[i - 1], 99u);
    out[6][i] = cond(i == 0, 99u, a[i - 1]);
    out[7][i] = cond(i < 35, a[i + 35], a[i - 35]);
    out[8][i] = cond(i < 10, cond(i < 5, a[i + 65] + 1, a[i - 5] * 2), a[i - 10] + a[0]);
    U32 end = i;
    While (end < a.size() && a[end] % 16 != 0) ++end;
    out[9][i] = end;
  };
  const auto out = columns<u32>(device, 10, count);
  device.launch(kernel, Grid::cover(count), device.upload(sequence<u32>(count)), out);
  expect_each(out[0], [](u32 i) { return i != 6; });
  expect_each(out[1], [](u32 i) { return i % 2 == 1 && i != 69; });
  expect_each(out[2], [](u32 i) { return i > 10 && i < 69; });
  expect_each(out[3], [](u32 i) { return i < 2 || (i > 10 && i < 69); });
  expect_each(out[4], [](u32 i) { return i > 1; });
  expect_each(out[5], [](u32 i) { return i > 0 ? i - 1 : 99; });
  expect_each(out[6], [](u32 i) { return i > 0 ? i - 1 : 99; });
  expect_each(out[7], [](u32 i) { return (i + 35) % count; });
  expect_each(out[8], [](u32 i) { return i < 5 ? i + 66 : i < 10 ? (i - 5) * 2 : i - 10; });
  expect_each(out[9], [](u32 i) { return std::min((i + 15) / 16 * 16, count); });
}

TEST_P(Conformance, OnlyTheSideThatIsNeededHasItsEffects) {
  const auto kernel = [](Columns<u32> out) {
    const U32 i = global_id();
    U32 effects = 0;
    const auto note = [&](u32 bit) {
      For (k, 0u, bit) effects += 1;
      return Bool((i & bit) != 0);
    };
    out[0][i] = (note(1) && note(2)) || note(4);
    out[1][i] = effects;
    effects = 0;
    out[2][i] = cond(note(1), note(2), note(4));
    out[3][i] = effects;
    effects = 0;
    out[4][i] = select(note(1), note(2), note(4));
    out[5][i] = effects;
    static_cast<void>(i % 3 == 0 && (out[6][i] = 7) > 0);
  };
  const auto out = columns<u32>(device, 7, count);
  device.launch(kernel, Grid::cover(count), out);
  expect_each(out[0], [](u32 i) { return (i & 3) == 3 || (i & 4); });
  expect_each(out[1], [](u32 i) { return 1 + (i & 1 ? 2 : 0) + ((i & 3) == 3 ? 0 : 4); });
  expect_each(out[2], [](u32 i) { return (i & (i & 1 ? 2 : 4)) != 0; });
  expect_each(out[3], [](u32 i) { return i & 1 ? 3 : 5; });
  expect_each(out[4], [](u32 i) { return (i & (i & 1 ? 2 : 4)) != 0; });
  expect_each(out[5], [](u32) { return 7; });
  expect_each(out[6], [](u32 i) { return i % 3 == 0 ? 7 : 0; });
}

TEST_P(Conformance, SelectAndCondTakeLiteralsAndMixedTypes) {
  const auto kernel = [](Columns<float> out, Bool yes) {
    const U32 i = global_id();
    const Bool odd = i % 2 == 1;
    out[0][i] = select(yes, 1, 2);
    out[1][i] = select(odd, 1, 2);
    out[2][i] = cond(odd, 1, 2.5f);
    out[3][i] = select(odd, cast<i8>(-1), cast<u8>(i));
    out[4][i] = cond(odd, cast<i32>(i) * -1, cast<Half>(0.5f));
    out[5][i] = select(i, true, odd);
    out[6][i] = odd && true;
    out[7][i] = Bool(false) || odd;
  };
  const auto out = columns<float>(device, 8, count);
  device.launch(kernel, Grid::cover(count), out, true);
  expect_each(out[0], [](u32) { return 1; });
  expect_each(out[1], [](u32 i) { return i % 2 ? 1 : 2; });
  expect_each(out[2], [](u32 i) { return i % 2 ? 1 : 2.5; });
  expect_each(out[3], [](u32 i) { return i % 2 ? -1.0 : i; });
  expect_each(out[4], [](u32 i) { return i % 2 ? -1.0 * i : 0.5; });
  expect_each(out[5], [](u32 i) { return i != 0; });
  expect_each(out[6], [](u32 i) { return i % 2; });
  expect_each(out[7], [](u32 i) { return i % 2; });
}

}  // namespace
}  // namespace tessel::test
