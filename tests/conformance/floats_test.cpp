// The floating-point functions that are exact, and the rules on rounding.
#include <cmath>
#include <random>

#include "reference.hpp"
#include "support/elementwise.hpp"

namespace tessel::test {
namespace {

using namespace reference;

/// The same text serves for the host, where the names are the standard library's.
#define TESSEL_EXACT_FUNCTIONS(X) \
  X(fabs(a))                      \
  X(abs(a))                       \
  X(floor(a))                     \
  X(ceil(a))                      \
  X(trunc(a))                     \
  X(rint(a))                      \
  X(nearbyint(a))                 \
  X(round(a))                     \
  X(sqrt(a))                      \
  X(fma(a, b, a))                 \
  X(fdim(a, b))                   \
  X(fmin(a, b) + 0)               \
  X(fmax(a, b) + 0)               \
  X(copysign(a, b)) X(isnan(a)) X(isinf(a)) X(isfinite(a)) X(isnormal(a)) X(signbit(a))

template <class T>
void expect_exact_functions(const Device& device) {
  std::vector<T> as;
  std::vector<T> bs;
  Expected expected;
  for (const T a : edge_values<T>()) {
    for (const T b : edge_values<T>()) {
      as.push_back(a);
      bs.push_back(b);
      std::size_t row = 0;
#define TESSEL_ON_HOST(call) expected.add(row++, #call, std::call);
      TESSEL_EXACT_FUNCTIONS(TESSEL_ON_HOST)
    }
  }
  const auto kernel = [](Slice<const T> x, Slice<const T> y, Slice<u64> out) {
    const Val<T> a = x[global_id()];
    const Val<T> b = y[global_id()];
    u32 row = 0;
#define TESSEL_ON_DEVICE(call) out[row++ * x.size() + global_id()] = to_bits(call);
    TESSEL_EXACT_FUNCTIONS(TESSEL_ON_DEVICE)
  };
  const auto out = device.alloc<u64>(expected.rows() * as.size());
  device.launch(kernel, Grid::cover(as.size()).with(Math::strict), device.upload(as),
                device.upload(bs), out);
  expected.compare(out, {Lanes(as), Lanes(bs)});
}

TEST_P(Conformance, ExactFunctionsMatchTheHost) {
  expect_exact_functions<float>(device);
  if (offers<double>(device)) expect_exact_functions<double>(device);
}

/// Less those that the device may flush to zero.
template <class T>
std::vector<T> kept_edge_values(const Device& device) {
  std::vector<T> values = edge_values<T>();
  if (device.features().subnormals) return values;
  std::erase_if(values, [](T x) { return std::fpclassify(+x) == FP_SUBNORMAL; });
  return values;
}

template <class T>
void expect_small_float_functions(const Device& device) {
  const std::vector<T> in = kept_edge_values<T>(device);
  const auto kernel = [](Slice<const T> x, Columns<T> out) {
    const U32 i = global_id();
    out[0][i] = abs(x[i]);
    out[1][i] = floor(x[i]);
    out[2][i] = rint(x[i]);
    out[3][i] = sqrt(x[i]);
    out[4][i] = copysign(2, x[i]);
    out[5][i] = isnan(x[i]) + 2 * isinf(x[i]) + 4 * signbit(x[i]);
    out[6][i] = max(Val<T>(1), Val<T>(2));
  };
  const auto out = columns<T>(device, 7, in.size());
  device.launch(kernel, Grid::cover(in.size()), device.upload(in), out);
  expect_each(out[0], [&](u32 i) { return std::fabs(+in[i]); });
  expect_each(out[1], [&](u32 i) { return std::floor(+in[i]); });
  expect_each(out[2], [&](u32 i) { return std::rint(+in[i]); });
  expect_each(out[3], [&](u32 i) { return std::sqrt(+in[i]); });
  expect_each(out[4], [&](u32 i) { return std::copysign(2.0f, +in[i]); });
  expect_each(out[5], [&](u32 i) {
    return std::isnan(+in[i]) + 2 * std::isinf(+in[i]) + 4 * std::signbit(+in[i]);
  });
  expect_each(out[6], [](u32) { return 2; });
}

TEST_P(Conformance, ExactFunctionsOnSmallFloats) {
  expect_small_float_functions<Half>(device);
  expect_small_float_functions<BFloat16>(device);
}

TEST_P(Conformance, ClampLerpAndRoundingToIntegers) {
  const std::vector<float> in{-2.5f, -0.5f, 0, 0.25f, 1, 1.5f, 2.5f, 1e10f};
  const auto kernel = [](Slice<const float> x, Columns<float> out) {
    const U32 i = global_id();
    out[0][i] = clamp(x[i], -1, 2);
    out[1][i] = lerp(2.0f, 10.0f, min(x[i], 4));
    out[2][i] = lround(x[i]);
    out[3][i] = lrint(x[i]);
    out[4][i] = abs(cast<i32>(-x[i]));
    out[5][i] = clamp(cast<i32>(x[i]), -1, 1);
  };
  const auto out = columns<float>(device, 6, in.size());
  device.launch(kernel, Grid::cover(in.size()), device.upload(in), out);
  expect_holds(out[0], {-1, -0.5, 0, 0.25, 1, 1.5, 2, 2});
  expect_holds(out[1], {-18, -2, 2, 4, 10, 14, 22, 34});
  expect_holds(out[2], {-3, -1, 0, 0, 1, 2, 3, 1e10});
  expect_holds(out[3], {-2, 0, 0, 0, 1, 2, 2, 1e10});
  expect_holds(out[4], {2, 0, 0, 0, 1, 1, 2, -0x1p31});
  expect_holds(out[5], {-1, 0, 0, 0, 1, 1, 1, 1});
}

/// (1 + e)(1 - e) rounds to 1, so subtracting 1 leaves 0 unless the two are fused.
template <class T>
void expect_no_fusing(const Device& device, double e) {
  const auto kernel = [](Slice<const T> in, Slice<T> out) {
    out[0] = in[0] * in[1] + in[2];
    out[1] = in[0] * in[1] - in[3];
    out[2] = in[3] - in[0] * in[1];
    out[3] = fma(in[0], in[1], in[2]);
  };
  const auto in =
      device.upload(std::vector<T>{static_cast<T>(1 + e), static_cast<T>(1 - e), -1, 1});
  const auto out = device.alloc<T>(4);
  const auto fused = static_cast<T>(-e * e);
  // The standard kernel comes first, since the strict launch must not reuse it.
  device.launch(kernel, one_block(1), in, out);
  const T either = out.read()[0];
  EXPECT_TRUE(either == 0 || either == fused) << either;
  device.launch(kernel, one_block(1).with(Math::strict), in, out);
  expect_holds(out, {0, 0, 0, fused});
}

TEST_P(Conformance, StrictMathDoesNotFuse) {
  expect_no_fusing<float>(device, 0x1p-14);
  if (offers<double>(device)) expect_no_fusing<double>(device, 0x1p-30);
  expect_no_fusing<Half>(device, 0x1p-7);
  expect_no_fusing<BFloat16>(device, 0x1p-6);
}

TEST_P(Conformance, StrictMathDoesNotFuseAcrossAWarp) {
  const std::vector<float> e(100, 0x1p-14f);
  EXPECT_EQ(elementwise<float>(
                device, [](F32 x) { return (1 + x) * (1 - x) - 1; }, e),
            std::vector<float>(100, 0));
}

TEST_P(Conformance, ACompensatedSumKeepsWhatItLoses) {
  const auto kernel = [](Slice<const float> in, Slice<float> out) {
    F32 sum = 1;
    F32 lost = 0;
    For (i, 0U, in.size()) {
      const F32 term = in[i] - lost;
      const F32 next = sum + term;
      lost = (next - sum) - term;
      sum = next;
    }
    out[0] = sum;
  };
  const auto out = device.alloc<float>(1);
  device.launch(kernel, one_block(1), device.upload(std::vector(1024, 0x1p-26f)), out);
  expect_holds(out, {1 + 0x1p-16f});
}

TEST_P(Conformance, FloatArithmeticIsNotRearranged) {
  const std::vector<float> in = kept_edge_values<float>(device);
  const auto kernel = [](Slice<const float> values, Columns<float> out) {
    const U32 i = global_id();
    const F32 x = values[i];
    out[0][i] = (x + 1e8f) - 1e8f;
    out[1][i] = x - x;
    out[2][i] = x / x;
    out[3][i] = x / 3;
    out[4][i] = !(x < 1);
    out[5][i] = select(x < 1, x, 1);
    out[6][i] = x * 0.1;
  };
  const auto out = columns<float>(device, 7, in.size());
  device.launch(kernel, Grid::cover(in.size()), device.upload(in), out);
  expect_each(out[0], [&](u32 i) { return (in[i] + 1e8f) - 1e8f; });
  expect_each(out[1], [&](u32 i) { return in[i] - in[i]; });
  expect_each(out[2], [&](u32 i) { return in[i] / in[i]; });
  expect_each(out[3], [&](u32 i) { return in[i] / 3; });
  expect_each(out[4], [&](u32 i) { return !(in[i] < 1); });
  expect_each(out[5], [&](u32 i) { return in[i] < 1 ? in[i] : 1; });
  expect_each(out[6], [&](u32 i) { return in[i] * 0.1f; }, "a host double takes the device's type");
}

template <class T>
void expect_special_constants(const Device& device) {
  static constexpr float infinity = std::numeric_limits<float>::infinity();
  static constexpr float values[] = {-infinity, infinity, -0.0f, 0x1p-24f,
                                     std::numeric_limits<float>::quiet_NaN()};
  const auto kernel = [](Slice<T> out) {
    for (u32 i = 0; i < std::size(values); ++i) out[i] = values[i];
  };
  const auto out = device.alloc<T>(std::size(values));
  device.launch(kernel, one_block(1), out);
  expect_each(out, [](u32 i) { return values[i]; });
}

TEST_P(Conformance, SpecialConstantsAreStored) {
  expect_special_constants<Half>(device);
  expect_special_constants<BFloat16>(device);
  expect_special_constants<float>(device);
  if (offers<double>(device)) expect_special_constants<double>(device);
}

TEST_P(Conformance, Atan2InF64IsRightOrRefused) {
  const auto run = [&] {
    const std::vector<double> one{1};
    return elementwise<double>(device, [](F64 y, F64 x) { return atan2(y, x); }, one, one)[0];
  };
  if (device.features().float64) {
    EXPECT_DOUBLE_EQ(run(), std::atan(1.0));
  } else {
    expect_error<TraceError>(run, {"no F64"});
  }
}

TEST_P(Conformance, MinusZeroPlusAConvertedZeroIsZero) {
  const auto kernel = [](Slice<float> out, U32 place) {
    const Array<bool> flags(4);
    out[global_id()] = cast<float>(global_id()) / -4 + cast<float>(flags[min(place, 3u)]);
  };
  const auto out = device.alloc<float>(64);
  device.launch(kernel, one_block(64).with(Math::strict), out, 5);
  expect_each(out, [](u32 i) { return 0 - static_cast<float>(i) / 4; });
}

TEST_P(Conformance, AConversionThereAndBackStillRounds) {
  const std::vector<u64> in = {0xffff'ffff, (1 << 24) + 1, 5};
  const auto through_float = [](U64 x) { return cast<u64>(cast<float>(x)); };
  EXPECT_EQ(elementwise<u64>(device, through_float, in),
            (std::vector<u64>{u64{1} << 32, 1 << 24, 5}));
  const auto low_half = [](U64 x) { return cast<u32>(cast<u64>(cast<float>(x))); };
  EXPECT_EQ(elementwise<u32>(device, low_half, in), (std::vector<u32>{0, 1 << 24, 5}));
}

/// Numbers of any size, with few or many bits set, so that ties and cancellation are common.
template <class T>
std::vector<T> awkward(u64 seed) {
  std::mt19937_64 random(seed);
  return tabulate<T>(20'000, [&](u32 i) {
    constexpr int digits = std::numeric_limits<T>::digits;
    const u64 first = random();
    const u64 second = random();
    const u64 third = random();
    const u64 pattern = std::array{first, first & second & third, first | second | third}[i % 3];
    const T mantissa =
        std::ldexp(static_cast<T>((pattern | u64{1} << 63) >> (64 - digits)), -digits);
    const int reach = i % 5 == 0 ? std::numeric_limits<T>::max_exponent + digits : 3;
    const int exponent = static_cast<int>(random() % static_cast<u64>(2 * reach)) - reach;
    return std::ldexp(random() % 2 != 0 ? mantissa : -mantissa, exponent);
  });
}

template <class T>
void expect_correct_rounding(const Device& device) {
  const std::vector<T> a = awkward<T>(1);
  const std::vector<T> b = awkward<T>(2);
  std::vector<T> c = awkward<T>(3);
  for (std::size_t i = 0; i < c.size(); i += 4) c[i] = -a[i] * b[i];
  const auto expect = [&](const char* name, auto on_device, auto on_host) {
    const auto expected = tabulate<T>(a.size(), [&](u32 i) { return on_host(a[i], b[i], c[i]); });
    expect_lanes(Lanes(elementwise<T>(device, on_device, a, b, c)), Lanes(expected), name,
                 {Lanes(a), Lanes(b), Lanes(c)}, SourceLocation::current());
  };
  using V = Val<T>;
  expect(
      "fma", [](V x, V y, V z) { return fma(x, y, z); },
      [](T x, T y, T z) { return std::fma(x, y, z); });
  expect("/", [](V x, V y, V) { return x / y; }, [](T x, T y, T) { return x / y; });
  expect(
      "sqrt", [](V x, V, V) { return sqrt(abs(x)); },
      [](T x, T, T) { return std::sqrt(std::abs(x)); });
}

TEST_P(Conformance, FmaDivisionAndRootsAreExactlyRounded) {
  expect_correct_rounding<float>(device);
  if (offers<double>(device)) expect_correct_rounding<double>(device);
}

}  // namespace
}  // namespace tessel::test
