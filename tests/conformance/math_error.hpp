// Measures a kernel's error, in units in the last place (ULPs) of the true result.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <tessel/tessel.hpp>
#include <vector>

#include "math_arguments.hpp"

namespace tessel::test {

static_assert(std::numeric_limits<long double>::digits >= 64, "references need more than an f64");

/// A binary floating-point format. Its normal numbers have exponents from 1 - bias to bias.
struct FloatFormat {
  int digits;
  int bias;

  long double ulp(long double x) const {
    return std::ldexp(1.0L, std::max(std::ilogb(x), 1 - bias) - (digits - 1));
  }

  /// Infinity counts as the number after the largest.
  long double saturate(long double x) const {
    const long double beyond = std::ldexp(1.0L, bias + 1);
    return std::clamp(x, -beyond, beyond);
  }
};

template <std::floating_point T>
inline constexpr FloatFormat format_of{std::numeric_limits<T>::digits,
                                       std::numeric_limits<T>::max_exponent - 1};

inline constexpr FloatFormat f16_format{.digits = 11, .bias = 15};
inline constexpr FloatFormat bf16_format{.digits = 8, .bias = 127};

inline float decode(unsigned bits, FloatFormat format) {
  const int fraction_bits = format.digits - 1;
  const int one = 1 << fraction_bits;
  const int magnitude = static_cast<int>(bits & 0x7fff);
  const int field = magnitude / one;
  const int fraction = magnitude % one;
  const int mantissa = field == 0 ? fraction : one + fraction;
  double value = std::ldexp(mantissa, std::max(field, 1) - format.bias - fraction_bits);
  if (field > 2 * format.bias) value = fraction == 0 ? HUGE_VAL : std::nan("");
  return static_cast<float>((bits & 0x8000) != 0 ? -value : value);
}

/// Every 16-bit pattern as x, with the patterns in a scrambled order as y.
inline Arguments<float> every_pattern(FloatFormat format) {
  Arguments<float> arguments;
  for (unsigned bits = 0; bits <= 0xffff; ++bits)
    arguments.add(decode(bits, format), decode(bits * 40503, format));
  return arguments;
}

/// The error of `actual`. It is infinite for a wrong sign, and wherever the true result is NaN,
/// infinite or zero and `actual` is not. With `exact`, it is counted from the nearest float.
inline double ulp_error(long double actual, long double expected, FloatFormat format, bool exact) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(actual) || std::isnan(expected)) {
    return std::isnan(actual) && std::isnan(expected) ? 0 : wrong;
  }
  if (std::signbit(actual) != std::signbit(expected)) return wrong;
  if (expected == 0 || std::isinf(expected)) return actual == expected ? 0 : wrong;
  const long double ulp = format.ulp(format.saturate(expected));
  const long double target = format.saturate(expected) / ulp;
  return static_cast<double>(
      std::abs(format.saturate(actual) / ulp - (exact ? std::rint(target) : target)));
}

struct WorstCase {
  bool operator<(const WorstCase& other) const { return ulps < other.ulps; }

  double ulps = 0;
  double x = 0;
  double y = 0;
  double actual = 0;
  long double expected = 0;
};

template <std::floating_point T>
std::vector<T> evaluate(Device& device, MathKernel<T> kernel, const Arguments<T>& arguments,
                        Math math) {
  Buffer<T> x = device.upload(arguments.x);
  Buffer<T> y = device.upload(arguments.y);
  Buffer<T> out = device.alloc<T>(arguments.x.size());
  device.launch(kernel, Grid::cover(arguments.x.size()).with(math), x, y, out);
  return out.read();
}

template <std::floating_point T>
WorstCase worst_case(const MathFunction& function, const Arguments<T>& arguments,
                     const std::vector<T>& results, FloatFormat format = format_of<T>) {
  WorstCase worst;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const long double expected = function.reference(arguments.x[i], arguments.y[i]);
    const double ulps = ulp_error(results[i], expected, format, function.f32_bound == 0);
    if (ulps > worst.ulps) worst = {ulps, arguments.x[i], arguments.y[i], results[i], expected};
  }
  return worst;
}

template <std::floating_point T>
Arguments<T> without_subnormals(const MathFunction& function, const Arguments<T>& arguments) {
  const auto is_tiny = [](long double v) {
    return v != 0 && std::abs(v) < std::numeric_limits<T>::min();
  };
  Arguments<T> kept;
  for (std::size_t i = 0; i < arguments.x.size(); ++i) {
    const T x = arguments.x[i];
    const T y = arguments.y[i];
    // A remainder passes through values as small as the last place of y.
    const long double last_place = static_cast<long double>(y) * std::numeric_limits<T>::epsilon();
    if (!is_tiny(x) && !is_tiny(last_place) && !is_tiny(function.reference(x, y))) kept.add(x, y);
  }
  return kept;
}

/// It leaves out subnormal numbers, where the device may flush them.
template <std::floating_point T>
WorstCase measure(Device& device, const MathFunction& function, MathKernel<T> kernel,
                  const Arguments<T>& given, FloatFormat format = format_of<T>,
                  Math math = Math::standard) {
  const Arguments<T> arguments =
      device.features().subnormals ? given : without_subnormals(function, given);
  return worst_case(function, arguments, evaluate(device, kernel, arguments, math), format);
}

}  // namespace tessel::test
