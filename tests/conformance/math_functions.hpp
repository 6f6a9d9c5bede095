// Every maths function, with its reference and its documented bound. The conformance test and
// tessel-accuracy both walk this table.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <tessel/tessel.hpp>
#include <type_traits>
#include <vector>

namespace tessel::test {

/// Functions of one argument ignore y.
template <std::floating_point T>
using MathKernel = void (*)(Slice<const T> x, Slice<const T> y, Slice<T> out);

template <std::floating_point T>
using Reference = T (*)(T x, T y);

struct Interval {
  double low = 0;
  double high = 0;
};

struct MathSpecification {
  std::string_view name;
  /// The largest errors allowed, in ULPs. Zero asks for the correctly rounded result.
  double f32_bound = 0;
  double f64_bound = 0;
  /// Where arguments are sampled most densely.
  Interval x;
  Interval y = {};

  bool binary() const { return y.low != y.high; }
};

struct MathFunction : MathSpecification {
  Reference<long double> reference;
  /// The same in less time, which is close enough for an f32.
  Reference<double> quick_reference;
  MathKernel<float> f32;
  MathKernel<double> f64;
  // These two hold their values in floats, which is exact.
  MathKernel<float> f16;
  MathKernel<float> bf16;
};

template <class Function, class T, std::floating_point Stored>
  requires std::invocable<Function, Val<T>, Val<T>>
void apply_math(Slice<const Stored> x, Slice<const Stored> y, Slice<Stored> out) {
  const U32 i = global_id();
  const Val<T> result = Function{}(cast<T>(x[i]), cast<T>(y[i]));
  out[i] = cast<Stored>(result);
}

template <std::invocable<F32, F32> Function, std::invocable<double, double> OnHost>
MathFunction math_function(const MathSpecification& specification, Function, OnHost reference) {
  return {specification,
          reference,
          reference,
          apply_math<Function, float, float>,
          apply_math<Function, double, double>,
          apply_math<Function, Half, float>,
          apply_math<Function, BFloat16, float>};
}

/// ldexp, with its exponent converted from y as a kernel converts.
inline constexpr auto reference_ldexp = []<std::floating_point T>(T x, T y) {
  return std::ldexp(x, std::isnan(y) ? 0 : static_cast<int>(std::clamp<T>(y, -5000, 5000)));
};

// An overloaded name cannot be passed as an argument, so these wrap it for each side.
#define TESSEL_UNARY(name, ...)                                                         \
  math_function(                                                                        \
      {#name, __VA_ARGS__}, [](const auto& x, const auto&) { return tessel::name(x); }, \
      [](auto x, auto) { return std::name(x); })
#define TESSEL_BINARY(name, ...)                                                             \
  math_function(                                                                             \
      {#name, __VA_ARGS__}, [](const auto& x, const auto& y) { return tessel::name(x, y); }, \
      [](auto x, auto y) { return std::name(x, y); })

inline const std::vector<MathFunction>& math_functions() {
  static const std::vector<MathFunction> functions{
      TESSEL_UNARY(exp, 3.5, 1.5, {-750, 750}),
      TESSEL_UNARY(exp2, 3, 1.5, {-1080, 1080}),
      math_function(
          {"exp10", 3.5, 1.5, {-330, 330}},
          [](const auto& x, const auto&) { return tessel::exp10(x); },
          [](auto x, auto) { return std::pow(10, x); }),
      TESSEL_UNARY(expm1, 2, 2, {-50, 720}),
      TESSEL_UNARY(log, 1.5, 1.5, {0, 16}),
      TESSEL_UNARY(log2, 2, 2, {0, 16}),
      TESSEL_UNARY(log10, 2, 2, {0, 16}),
      TESSEL_UNARY(log1p, 2, 2.5, {-1, 16}),
      TESSEL_BINARY(pow, 1.5, 1.5, {0, 4}, {-2200, 2200}),
      math_function(
          {"rsqrt", 2.5, 2, {0, 16}}, [](const auto& x, const auto&) { return tessel::rsqrt(x); },
          [](auto x, auto) { return 1 / std::sqrt(x); }),
      TESSEL_UNARY(cbrt, 1, 1, {-16, 16}),
      TESSEL_BINARY(hypot, 1.5, 1.5, {-16, 16}, {-16, 16}),
      TESSEL_UNARY(sin, 2, 2, {-1000, 1000}),
      TESSEL_UNARY(cos, 2, 2, {-1000, 1000}),
      TESSEL_UNARY(tan, 3.5, 3.5, {-1000, 1000}),
      TESSEL_UNARY(asin, 2.5, 2.5, {-1, 1}),
      TESSEL_UNARY(acos, 2, 2, {-1, 1}),
      TESSEL_UNARY(atan, 2.5, 2, {-16, 16}),
      TESSEL_BINARY(atan2, 2, 2, {-16, 16}, {-16, 16}),
      TESSEL_UNARY(sinh, 2, 2, {-720, 720}),
      TESSEL_UNARY(cosh, 2.5, 2.5, {-720, 720}),
      TESSEL_UNARY(tanh, 3, 3, {-24, 24}),
      TESSEL_UNARY(asinh, 2.5, 2.5, {-16, 16}),
      TESSEL_UNARY(acosh, 3, 3, {1, 16}),
      TESSEL_UNARY(atanh, 3, 3, {-1, 1}),
      TESSEL_UNARY(erf, 4, 4, {-7, 7}),
      TESSEL_UNARY(erfc, 3, 3, {-7, 28}),
      TESSEL_UNARY(sqrt, 0.5, 0.5, {0, 16}),
      TESSEL_UNARY(abs, 0, 0, {-1000, 1000}),
      TESSEL_UNARY(floor, 0, 0, {-1000, 1000}),
      TESSEL_UNARY(ceil, 0, 0, {-1000, 1000}),
      TESSEL_UNARY(trunc, 0, 0, {-1000, 1000}),
      TESSEL_UNARY(rint, 0, 0, {-1000, 1000}),
      TESSEL_UNARY(round, 0, 0, {-1000, 1000}),
      TESSEL_BINARY(fmod, 0, 0, {-1000, 1000}, {-16, 16}),
      TESSEL_BINARY(remainder, 0, 0, {-1000, 1000}, {-16, 16}),
      math_function(
          {"ldexp", 0, 0, {-16, 16}, {-2200, 2200}},
          [](const auto& x, const auto& y) { return tessel::ldexp(x, cast<std::int32_t>(y)); },
          reference_ldexp),
  };
  return functions;
}

#undef TESSEL_UNARY
#undef TESSEL_BINARY

}  // namespace tessel::test
