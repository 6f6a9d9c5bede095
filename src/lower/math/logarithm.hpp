// The range reduction that logarithms, powers and roots share.
#pragma once

#include <numbers>

#include "lower/math/floats.hpp"

namespace tessel::lower::math {

/// 2^exponent (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
template <Real T>
struct Split {
  Val<T> exponent;
  Val<T> fraction;
};

/// Splits a positive normal number.
template <Real T>
Split<T> split_normal(const Val<T>& x) {
  constexpr Word<T> lowest = host_bits(std::numbers::sqrt2_v<T> / 2);
  const Val<Word<T>> above = bits_of(x) - lowest;
  const Val<T> fraction = bit_cast<T>(lowest + (above & fraction_mask<T>)) - T{1};
  if constexpr (is_single<T>) {
    return {cast<float>(bit_cast<std::int32_t>(above) >> (digits<T> - 1)), fraction};
  } else {
    // AVX2 can neither convert a 64-bit integer nor shift one arithmetically.
    const U64 biased = (above + host_bits(1.0)) >> fraction_bits<T>;
    return {bit_cast<T>(biased | host_bits(rounder<T>)) - (rounder<T> + bias<T>), fraction};
  }
}

/// Splits any number. One with no finite logarithm gets that logarithm for its exponent, and some
/// finite fraction.
template <Real T>
Split<T> split(const Machine& machine, const Val<T>& x) {
  Split<T> parts = split_normal(x);
  if (skips_rare_cases<T>(machine)) return parts;
  constexpr Word<T> first = host_bits(min_normal<T>);
  If (bits_of(x) - first >= host_bits(infinity<T>) - first) {
    const Split<T> raised = split_normal<T>(x * two_to<T>(digits<T>));
    const Val<T> positive = select(x < infinity<T>, raised.exponent - T{digits<T>}, x);
    const Val<T> other = select(x == T{0}, Val<T>(-infinity<T>), Val<T>(not_a_number<T>));
    parts.exponent = select(x > T{0}, positive, other);
    parts.fraction = raised.fraction;
  }
  return parts;
}

}  // namespace tessel::lower::math
