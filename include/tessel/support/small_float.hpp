// The host's 16-bit floating-point types.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace tessel {
namespace detail {

std::uint16_t encode_small_float(double value, int mantissa_bits);
std::uint16_t encode_small_float(long double value, int mantissa_bits);
float decode_small_float(std::uint16_t bits, int mantissa_bits);

/// A 16-bit float. It rounds to nearest even when made, and computes as a `float`.
template <int MantissaBits>
class SmallFloat {
  template <class T>
    requires std::is_arithmetic_v<T>
  using Exact = std::conditional_t<(std::numeric_limits<T>::digits > 53), long double, double>;

 public:
  constexpr SmallFloat() = default;

  template <class T>
    requires std::is_arithmetic_v<T>
  SmallFloat(T value) : bits_(encode_small_float(static_cast<Exact<T>>(value), MantissaBits)) {}

  operator float() const { return decode_small_float(bits_, MantissaBits); }

  /// The value with this encoding.
  static constexpr SmallFloat from_bits(std::uint16_t bits) {
    SmallFloat value;
    value.bits_ = bits;
    return value;
  }

  /// The encoding of the value.
  constexpr std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_ = 0;
};

}  // namespace detail

/// IEEE binary16 on the host.
using Half = detail::SmallFloat<10>;
/// bfloat16 on the host: the upper half of a `float`.
using BFloat16 = detail::SmallFloat<7>;

}  // namespace tessel
