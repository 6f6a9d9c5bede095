#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <string_view>
#include <vector>

#include "math_error.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double pi = std::numbers::pi;
constexpr std::uint64_t seed = 1;

const MathFunction& function_named(std::string_view name) {
  const auto& functions = math_functions();
  return functions.at(static_cast<std::size_t>(
      std::ranges::find(functions, name, &MathFunction::name) - functions.begin()));
}

template <class T>
void expect_within(Device& device, const MathFunction& function, MathKernel<T> kernel,
                   const Arguments<T>& given, double bound, FloatFormat format = format_of<T>) {
  const WorstCase worst = measure(device, function, kernel, given, format);
  EXPECT_LE(worst.ulps, bound) << std::hexfloat << function.name << '(' << worst.x << ", "
                               << worst.y << ") gave " << worst.actual << ", not "
                               << worst.expected;
}

TEST_P(Conformance, MathKeepsItsBoundsInF32) {
  for (const MathFunction& f : math_functions()) {
    expect_within(device, f, f.f32, special_arguments<float>(f), f.f32_bound);
    expect_within(device, f, f.f32, random_arguments<float>(f, 10'000, seed), f.f32_bound);
  }
}

TEST_P(Conformance, MathKeepsItsBoundsInF64) {
  if (!offers<double>(device)) return;
  for (const MathFunction& f : math_functions()) {
    expect_within(device, f, f.f64, special_arguments<double>(f), f.f64_bound);
    expect_within(device, f, f.f64, random_arguments<double>(f, 10'000, seed), f.f64_bound);
  }
}

void expect_within_one_ulp(Device& device, MathKernel<float> MathFunction::* kernel,
                           FloatFormat format) {
  const Arguments<float> arguments = every_pattern(format);
  for (const MathFunction& f : math_functions()) {
    expect_within(device, f, f.*kernel, arguments, std::min(f.f32_bound, 1.0), format);
  }
}

TEST_P(Conformance, MathIsWithinOneUlpForEveryF16) {
  expect_within_one_ulp(device, &MathFunction::f16, f16_format);
}

TEST_P(Conformance, MathIsWithinOneUlpForEveryBF16) {
  expect_within_one_ulp(device, &MathFunction::bf16, bf16_format);
}

// An error bound would let these be a little off, and programs rely on them.
TEST_P(Conformance, MathIsExactAtLandmarks) {
  struct Landmark {
    std::string_view name;
    double result;
    double x;
    double y = 0;
  };
  const std::vector<Landmark> landmarks{
      {"exp", 1, 0},
      {"exp", inf, 1000},
      {"exp", 0, -1000},
      {"exp2", 1024, 10},
      {"exp2", 0x1p-140, -140},
      {"exp10", 1, 0},
      {"expm1", -1, -inf},
      {"log2", 10, 1024},
      {"log2", -140, 0x1p-140},
      {"log10", 1, 10},
      {"log10", 3, 1000},
      {"pow", 1, std::nan(""), 0},
      {"pow", 1, 1, std::nan("")},
      {"pow", 1, -1, inf},
      {"pow", -8, -2, 3},
      {"pow", 0.5, 4, -0.5},
      {"cbrt", -3, -27},
      {"hypot", 5, 3, 4},
      {"sin", 1, pi / 2},
      {"cos", 1, 0},
      {"cos", -1, pi},
      {"asin", pi / 2, 1},
      {"acos", pi, -1},
      {"acos", pi / 2, 0},
      {"atan", pi / 2, inf},
      {"atan2", pi, 0, -0.0},
      {"atan2", -pi / 2, -1, 0},
      {"atan2", pi / 4, inf, inf},
      {"atan2", 3 * pi / 4, inf, -inf},
      {"cosh", 1, 0},
      {"tanh", 1, inf},
      {"tanh", -1, -20},
      {"erf", 1, inf},
      {"erf", -1, -6},
      {"erfc", 1, 0},
      {"erfc", 2, -inf},
  };
  for (const auto& [name, result, x, y] : landmarks) {
    SCOPED_TRACE(testing::Message() << name << '(' << x << ", " << y << ')');
    const MathFunction& f = function_named(name);
    const Arguments<float> single{{static_cast<float>(x)}, {static_cast<float>(y)}};
    if (device.features().subnormals || std::min(std::abs(x), std::abs(result)) != 0x1p-140) {
      EXPECT_EQ(evaluate(device, f.f32, single, Math::standard).at(0), static_cast<float>(result));
    }
    if (!offers<double>(device)) continue;
    EXPECT_EQ(evaluate(device, f.f64, Arguments<double>{{x}, {y}}, Math::standard).at(0), result);
  }
}

TEST_P(Conformance, FastMathIsCloseOnOrdinaryArguments) {
  for (const MathFunction& f : math_functions()) {
    Arguments<float> arguments;
    for (float x = 0.01f; x < 3; x += 0.01f) {
      if (std::isfinite(f.reference(x, 1.75f))) arguments.add(x, 1.75f);
    }
    const std::vector<float> results = evaluate(device, f.f32, arguments, Math::fast);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto expected = static_cast<double>(f.reference(arguments.x[i], arguments.y[i]));
      ASSERT_NEAR(results[i], expected, 2e-6 * std::max(1.0, std::abs(expected)))
          << f.name << '(' << arguments.x[i] << ')';
    }
  }
}

}  // namespace
}  // namespace tessel::test
