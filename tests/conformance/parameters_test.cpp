// What a kernel takes, and when a launch traces it again.
#include <array>
#include <limits>
#include <optional>
#include <tuple>
#include <variant>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

int traces = 0;

/// How many kernels `work` traces.
int traces_of(const std::function<void()>& work) {
  traces = 0;
  work();
  return traces;
}

template <class T>
void expect_scalars(const Device& device) {
  const auto kernel = [](Bool a, I64 b, I8 c, Val<T> d, U8 e, F16 f, U32 g, I16 h, BF16 i, U64 j,
                         U16 k, F32 l, I32 m, Slice<T> out) {
    u32 next = 0;
    for (const Val<T>& value : std::vector<Val<T>>{a, b, c, d, e, f, g, h, i, j, k, l, m}) {
      out[next++] = value;
    }
  };
  const auto out = device.alloc<T>(13);
  device.launch(kernel, one_block(1), true, -(i64{1} << 40), -128, 0.1, 255, Half(1.5f),
                0xffff'ffffu, -32'768, -3, u64{1} << 63, 65'535, 0.1, -7, out);
  expect_holds(out, {1, -0x1p40, -128, T(0.1), 255, 1.5, T(0xffff'ffffu), -32'768, -3, 0x1p63,
                     65'535, 0.1f, -7});
}

TEST_P(Conformance, ScalarsOfEveryTypeArePassed) {
  expect_scalars<float>(device);
  if (offers<double>(device)) expect_scalars<double>(device);
}

TEST_P(Conformance, ARunTimeValueDoesNotTraceEachTime) {
  const auto kernel = [](Slice<float> out, F32 value) {
    ++traces;
    out[0] = value;
  };
  const auto launch_many = [&] {
    for (int i = 0; i < 20; ++i) {
      const auto out = device.alloc<float>(1);
      device.launch(kernel, one_block(1), out, i * 0.5);
      expect_holds(out, {static_cast<float>(i) / 2});
    }
  };
  EXPECT_LE(traces_of(launch_many), 1);
}

enum class Mode { plain, negated };

TEST_P(Conformance, EachTraceTimeValueHasItsOwnKernel) {
  const auto kernel = [](Slice<float> out, int n, bool twice, Mode mode, const std::string& text,
                         ComptimeFloat<float> scale, Ratio ratio) {
    ++traces;
    const double sum = n + static_cast<double>(text.size()) + scale.get() + ratio.get();
    out[0] = sum * (twice ? 2 : 1) * (mode == Mode::negated ? -1 : 1);
  };
  const auto out = device.alloc<float>(1);
  const auto run = [&](int n, bool twice, Mode mode, const char* text, float scale, Ratio ratio) {
    device.launch(kernel, one_block(1), out, n, twice, mode, text, ComptimeFloat(scale), ratio);
    return out.read()[0];
  };
  const auto run_all = [&] {
    EXPECT_EQ(run(1, false, Mode::plain, "", 0, Ratio(0)), 1);
    EXPECT_EQ(run(2, false, Mode::plain, "", 0, Ratio(0)), 2);
    EXPECT_EQ(run(2, true, Mode::plain, "", 0, Ratio(0)), 4);
    EXPECT_EQ(run(2, true, Mode::negated, "", 0, Ratio(0)), -4);
    EXPECT_EQ(run(2, true, Mode::negated, "abc", 0, Ratio(0)), -10);
    EXPECT_EQ(run(2, true, Mode::negated, "abc", 0.5f, Ratio(0)), -11);
    EXPECT_EQ(run(2, true, Mode::negated, "abc", 0, Ratio(1, 4)), -10.5);
  };
  run_all();
  EXPECT_EQ(traces_of(run_all), 0);
  EXPECT_EQ(traces_of([&] { run(2, true, Mode::negated, "abc", -0.0f, Ratio(-2, -8)); }), 0);
}

TEST_P(Conformance, KeysOfDifferentShapesDoNotCollide) {
  const auto kernel = [](Slice<u32> out, std::vector<int> a, std::vector<int> b) {
    out[0] = static_cast<u32>(10 * a.size() + b.size());
  };
  const auto out = device.alloc<u32>(1);
  device.launch(kernel, one_block(1), out, std::vector{1, 1}, std::vector{1});
  expect_holds(out, {21});
  device.launch(kernel, one_block(1), out, std::vector{1}, std::vector{1, 1});
  expect_holds(out, {12});
}

TEST_P(Conformance, AVectorPassesAnyNumberOfArguments) {
  const auto kernel = [](std::vector<Slice<const u32>> in, const std::vector<U32>& weights,
                         Slice<u32> out) {
    U32 sum = 0;
    for (std::size_t k = 0; k < in.size(); ++k) sum += in[k][global_id()] * weights[k];
    out[global_id()] = sum;
  };
  const auto out = device.alloc<u32>(50);
  for (const u32 n : {2u, 0u, 1u, std::min(100u, device.features().max_buffers - 1), 2u}) {
    std::vector<Buffer<u32>> in;
    for (u32 k = 0; k < n; ++k) in.push_back(device.upload(sequence<u32>(50, k)));
    device.launch(kernel, Grid::cover(50), in, sequence<u32>(n, 1), out);
    expect_each(out, [n](u32 i) { return i * n * (n + 1) / 2 + (n - 1) * n * (n + 1) / 3; });
  }
}

TEST_P(Conformance, TuplesMixRunTimeAndTraceTimeParts) {
  const auto kernel = [](std::tuple<Slice<i32>, int, std::pair<I32, F32>> parts,
                         std::array<I32, 2> more) {
    const auto& [out, position, values] = parts;
    out[position] = values.first * values.second + more[0] - more[1];
  };
  const auto out = device.alloc<i32>(2);
  device.launch(kernel, one_block(1), std::tuple(out, 0, std::pair(4, 2.5f)), std::array{7, 2});
  device.launch(kernel, one_block(1), std::tuple(out, 1, std::pair(6, 0.5f)), std::tuple(1, 9));
  expect_holds(out, {15, -5});
}

TEST_P(Conformance, AnOptionalMayBeAbsent) {
  const auto kernel = [](Slice<i32> out, std::optional<Slice<const i32>> bias,
                         std::optional<I32> scale) {
    I32 value = 1;
    if (bias) value += (*bias)[0];
    out[0] = scale ? value * *scale : value;
  };
  const auto out = device.alloc<i32>(1);
  const auto bias = device.upload({10});
  device.launch(kernel, one_block(1), out, std::nullopt, std::optional<int>());
  expect_holds(out, {1});
  device.launch(kernel, one_block(1), out, bias, std::nullopt);
  expect_holds(out, {11});
  device.launch(kernel, one_block(1), out, std::nullopt, 5);
  expect_holds(out, {5});
  device.launch(kernel, one_block(1), out, std::optional(bias), std::optional(3));
  expect_holds(out, {33});
}

TEST_P(Conformance, AVariantPassesItsAlternative) {
  const auto kernel = [](Slice<i32> out, std::variant<std::monostate, I32, Slice<const i32>> from) {
    out[0] = -1;
    if (from.index() == 1) out[0] = std::get<1>(from);
    if (from.index() == 2) out[0] = std::get<2>(from)[0];
  };
  using Argument = std::variant<std::monostate, int, Buffer<i32>>;
  const auto out = device.alloc<i32>(1);
  for (const auto& [argument, expected] :
       {std::pair<Argument, int>{5, 5}, {device.upload({8}), 8}, {{}, -1}, {6, 6}}) {
    device.launch(kernel, one_block(1), out, argument);
    expect_holds(out, {expected});
  }
}

template <class T, class Function>
void transform(Slice<T> s, Function function) {
  s[global_id()] = function(s[global_id()]);
}

TEST_P(Conformance, TemplatesAndLambdasMakeDistinctKernels) {
  auto twice = [](const auto& x) { return x * 2; };
  auto next = [](const auto& x) { return x + 1; };
  const auto integers = device.upload({1, 2});
  const auto floats = device.upload({0.25f});
  device.launch(transform<i32, decltype(twice)>, Grid::cover(2), integers, twice);
  device.launch(transform<i32, decltype(next)>, Grid::cover(2), integers, next);
  device.launch(transform<float, decltype(next)>, Grid::cover(1), floats, next);
  expect_holds(integers, {3, 5});
  expect_holds(floats, {1.25f});
}

TEST_P(Conformance, AKernelMayTakeNothingAndDoNothing) {
  device.launch([] {}, Grid::cover(100));
  EXPECT_NO_THROW(device.sync());
}

}  // namespace
}  // namespace tessel::test
