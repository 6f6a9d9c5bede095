// The layout of f32 and f64, and the small steps that every family of functions is built from.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "lower/machine.hpp"
#include "lower/math/coefficients.hpp"

namespace tessel::lower::math {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T>
inline constexpr bool is_single = std::same_as<T, float>;

/// The unsigned integer that holds the bits of a T.
template <Real T>
using Word = std::conditional_t<is_single<T>, std::uint32_t, std::uint64_t>;

template <Real T>
inline constexpr Word<T> word_bits = 8 * sizeof(T);
template <Real T>
inline constexpr int digits = std::numeric_limits<T>::digits;
template <Real T>
inline constexpr Word<T> fraction_bits = digits<T> - 1;
template <Real T>
inline constexpr Word<T> fraction_mask = ~Word<T>{0} >> (word_bits<T> - fraction_bits<T>);
template <Real T>
inline constexpr Word<T> sign_mask = Word<T>{1} << (word_bits<T> - 1);
template <Real T>
inline constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
template <Real T>
inline constexpr T min_normal = std::numeric_limits<T>::min();
template <Real T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <Real T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

template <Real T>
constexpr Word<T> host_bits(T x) {
  return std::bit_cast<Word<T>>(x);
}

/// 2^exponent, which must be a normal number.
template <Real T>
constexpr T two_to(int exponent) {
  return std::bit_cast<T>(static_cast<Word<T>>(exponent + bias<T>) << fraction_bits<T>);
}

template <Real T>
Val<Word<T>> bits_of(const Val<T>& x) {
  return bit_cast<Word<T>>(x);
}

/// x, negated where `sign` has its top bit set.
template <Real T>
Val<T> flip_sign(const Val<T>& x, const Val<Word<T>>& sign) {
  return bit_cast<T>(bits_of(x) ^ (sign & sign_mask<T>));
}

// Unlike min and max, these two keep a NaN.
template <Real T>
Val<T> at_most(const Val<T>& x, std::type_identity_t<T> limit) {
  return select(limit < x, limit, x);
}
template <Real T>
Val<T> at_least(const Val<T>& x, std::type_identity_t<T> limit) {
  return select(limit > x, limit, x);
}

/// Horner's rule, with the lowest coefficient first.
template <Real T, std::size_t Terms>
Val<T> polynomial(const Val<T>& x, const std::array<T, Terms>& coefficients) {
  Val<T> sum = coefficients.back();
  for (std::size_t i = Terms - 1; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

/// r + r^3 P(r^2).
template <Real T, std::size_t Terms>
Val<T> odd_polynomial(const Val<T>& r, const std::array<T, Terms>& coefficients) {
  const Val<T> square = r * r;
  return fma(polynomial(square, coefficients) * square, r, r);
}

/// Adding this to a small number rounds it to an integer, and leaves that in the sum's low bits.
template <Real T>
inline constexpr T rounder = 3 * two_to<T>(digits<T> - 2);

/// An integer in both the forms that a range reduction needs, with no conversion between them.
template <Real T>
struct Integer {
  Val<T> value;
  Val<Word<T>> low_bits;  ///< Of value + the offset asked for; the upper half is junk.
};

/// The integer nearest to x * factor.
template <Real T>
Integer<T> nearest_integer(const Val<T>& x, std::type_identity_t<T> factor, int offset = 0) {
  const T shift = rounder<T> + static_cast<T>(offset);
  const Val<T> sum = factor == 1 ? Val<T>(x + shift) : Val<T>(fma(x, factor, shift));
  return {sum - shift, bits_of(sum)};
}

/// The power of two whose exponent field is in the low bits of `biased`.
template <Real T>
Val<T> from_exponent_field(const Val<Word<T>>& biased) {
  return bit_cast<T>(biased << fraction_bits<T>);
}

/// Whether the machine's estimates are good to the last bit or two of a T.
template <Real T>
bool has_full_estimates(const Machine& machine) {
  return is_single<T> && machine.estimate_bits >= 22;
}

/// 1 / x within 1 ULP, where x is normal. A subnormal result may be flushed.
template <Real T>
Val<T> reciprocal(const Machine& machine, const Val<T>& x) {
  if constexpr (is_single<T>) {
    if (has_full_estimates<T>(machine)) return estimate_reciprocal(x);
  }
  return T{1} / x;
}

/// a / b, all but correctly rounded, where b and 1 / b are normal and the result is finite.
template <Real T>
Val<T> quotient(const Machine& machine, const Val<T>& a, const Val<T>& b) {
  if (!has_full_estimates<T>(machine)) return a / b;
  const Val<T> inverse = reciprocal(machine, b);
  const Val<T> rough = a * inverse;
  return fma(fma(-rough, b, a), inverse, rough);
}

/// Whether Math::fast lets a function of T leave out its path for rare arguments.
template <Real T>
bool skips_rare_cases(const Machine& machine) {
  return is_single<T> && machine.fast;
}

/// Whether Math::fast lets a function be the machine's bare estimate.
inline bool uses_bare_estimates(const Machine& machine) {
  return machine.fast && machine.transcendental_estimates;
}

}  // namespace tessel::lower::math
