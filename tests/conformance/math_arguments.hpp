// The arguments on which maths functions are measured.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>
#include <vector>

#include "math_functions.hpp"

namespace tessel::test {

template <std::floating_point T>
struct Arguments {
  std::vector<T> x;
  std::vector<T> y;

  void add(T first, T second) {
    x.push_back(first);
    y.push_back(second);
  }
};

/// Zeros, infinities, NaN, the ends of the format and the places where a formula changes, each
/// with both signs and its two neighbours.
template <std::floating_point T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  constexpr T pi = std::numbers::pi_v<T>;
  std::vector<T> seeds{0,
                       0.25,
                       0.5,
                       0.625,
                       1,
                       1.5,
                       2,
                       2.5,
                       3,
                       4,
                       6,
                       10,
                       0x1p16,
                       0x1p40,
                       0x1p64,
                       pi / 4,
                       pi / 2,
                       pi,
                       std::sqrt(T{0.5}),
                       std::sqrt(T{2}),
                       Limits::infinity(),
                       Limits::quiet_NaN(),
                       1 / Limits::epsilon(),
                       2 / Limits::epsilon(),
                       std::acosh(Limits::max())};
  for (const T end : {Limits::denorm_min(), Limits::min(), Limits::max()}) {
    seeds.insert(seeds.end(),
                 {end, std::sqrt(end), std::log(end), std::log2(end), std::log10(end)});
  }
  // The number of each format that lies closest to a multiple of pi/2.
  seeds.push_back(static_cast<T>(sizeof(T) == 4 ? 16367173 * 0x1p72 : 6381956970095103 * 0x1p797));
  std::vector<T> values;
  for (const T seed : seeds) {
    for (const T value :
         {std::nextafter(seed, T{0}), seed, std::nextafter(seed, Limits::infinity())}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

template <std::floating_point T>
Arguments<T> special_arguments(const MathFunction& function) {
  const std::vector<T> values = special_values<T>();
  Arguments<T> arguments;
  for (const T y : function.binary() ? values : std::vector<T>{0}) {
    for (const T x : values) arguments.add(x, y);
  }
  return arguments;
}

/// One of a mix of distributions, so that every exponent and every hard region is visited.
template <std::floating_point T>
T random_argument(std::mt19937_64& random, Interval interval) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const auto unit = [&] { return std::ldexp(static_cast<long double>(random()), -64); };
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  const long double inside = interval.low + (interval.high - interval.low) * unit();
  switch (below(8)) {
    case 0:
    case 1: return std::bit_cast<T>(static_cast<Word>(random()));
    case 2:
      return static_cast<T>(1 + std::ldexp(2 * unit() - 1, -below(std::numeric_limits<T>::digits)));
    case 3:
      return static_cast<T>(std::rint(std::ldexp(unit(), below(44))) *
                            std::numbers::pi_v<long double> / 2);
    case 4: return static_cast<T>(std::rint(2 * inside) / 2);
    case 5: return static_cast<T>(inside);
    default: return static_cast<T>(std::ldexp(inside, -below(14)));
  }
}

template <std::floating_point T>
Arguments<T> random_arguments(const MathFunction& function, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Arguments<T> arguments;
  for (std::size_t i = 0; i < count; ++i) {
    const T x = random_argument<T>(random, function.x);
    arguments.add(x, function.binary() ? random_argument<T>(random, function.y) : 0);
  }
  return arguments;
}

}  // namespace tessel::test
