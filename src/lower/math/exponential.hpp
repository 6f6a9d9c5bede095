// The steps of exp that other families share: b^x = 2^n b^r, with n an integer and r small.
#pragma once

#include <numbers>

#include "lower/math/floats.hpp"

namespace tessel::lower::math {

/// 2^x rounds to zero below this, and to infinity above the next.
template <Real T>
inline constexpr T lowest_power = -(bias<T> + digits<T> + 1);
template <Real T>
inline constexpr T highest_power = bias<T> + 2;

/// The integer nearest to x * factor, as times_two_to takes it.
template <Real T>
Integer<T> nearest_power(const Val<T>& x, std::type_identity_t<T> factor) {
  return nearest_integer(x, factor, 2 * bias<T>);
}

/// x * 2^n for x near 1. Two factors reach the subnormals and infinity with one rounding.
template <Real T>
Val<T> times_two_to(const Machine& machine, const Val<T>& x, const Integer<T>& n) {
  if (machine.scale) return scale_by_power_of_two(x, n.value);
  const Val<Word<T>> half = n.low_bits >> Word<T>{1};
  return x * from_exponent_field<T>(half) * from_exponent_field<T>(n.low_bits - half);
}

/// x - n * step, where the step is the sum of its pieces.
template <Real T, std::size_t Pieces>
Val<T> subtract_multiple(const Val<T>& x, const Val<T>& n, const std::array<T, Pieces>& step) {
  Val<T> rest = x;
  for (const T piece : step) rest = fma(n, -piece, rest);
  return rest;
}

/// 1 + r P(r).
template <Real T, std::size_t Terms>
Val<T> one_plus_polynomial(const Val<T>& r, const std::array<T, Terms>& coefficients) {
  return fma(polynomial(r, coefficients), r, T{1});
}

/// expm1(x - n ln 2), where n is the integer nearest to x / ln 2.
template <Real T>
Val<T> reduced_expm1(const Val<T>& x, const Val<T>& n) {
  using C = Coefficients<T>;
  const Val<T> exact = fma(n, -C::ln2[0], x);
  const Val<T> correction = n * -C::ln2[1];
  const Val<T> r = exact + correction;
  return exact + fma(r * r, polynomial(r, C::expm1), correction);
}

}  // namespace tessel::lower::math
