#include "lower/small_floats.hpp"

#include "lower/exact_floats.hpp"

namespace tessel::lower {
namespace {

using math::bits_of;
using math::Real;
using math::Word;

/// Turns a number that was rounded to nearest into the one rounded to odd.
template <Real T>
Val<T> make_odd(const Val<T>& nearest, const Bool& inexact, const Bool& overshot) {
  const Val<Word<T>> truncated = bits_of(nearest) - cast<Word<T>>(overshot);
  return select(inexact, bit_cast<T>(truncated | Word<T>{1}), nearest);
}

/// a + b rounded to odd, from the exact error of the sum. That is NaN if the sum is not finite.
template <Real T>
Val<T> odd_sum(const Val<T>& a, const Val<T>& b) {
  const Val<T> sum = a + b;
  const Val<T> from_b = sum - a;
  const Val<T> error = (a - (sum - from_b)) + (b - from_b);
  return make_odd(sum, abs(error) > T{0}, signbit(error) != signbit(sum));
}

/// Folds the bits that an f32 has no room for into the one above them.
template <std::unsigned_integral U>
F32 odd_magnitude(const Val<U>& x) {
  constexpr int spare = std::numeric_limits<U>::digits - math::digits<float>;
  const Val<U> low = (Val<U>(1) << max(spare - cast<int>(countl_zero(x)), 0)) - 1U;
  return cast<float>((x | ((x & low) + low)) & ~low);
}

template <std::signed_integral S>
F32 odd_signed(const Val<S>& x) {
  const F32 magnitude = odd_magnitude(cast<std::make_unsigned_t<S>>(abs(x)));
  return select(x < 0, -magnitude, magnitude);
}

/// The difference between the exponent fields of f32 and f16, in place for an f32.
constexpr std::uint32_t rebias = (127 - 15) << 23;
/// An f16's subnormal numbers are the last places of the f32 values from this one on.
constexpr float subnormal_base = 0.5f;
constexpr std::uint32_t half_infinity = 0x7c00;

}  // namespace

F32 widen_half(const F16& x) {
  const U32 bits = cast<std::uint32_t>(bit_cast<std::uint16_t>(x));
  const U32 magnitude = bits & 0x7fffu;
  const F32 normal = bit_cast<float>((magnitude << 13u) +
                                     select(magnitude < half_infinity, U32(rebias), 2 * rebias));
  const F32 small = cast<float>(magnitude) * 0x1p-24f;
  return math::flip_sign<float>(select(magnitude < 0x400u, small, normal), bits << 16u);
}

F16 narrow_to_half(const F32& x) {
  const U32 magnitude = bits_of(x) & 0x7fffffffu;
  const U32 normal = (magnitude - rebias + 0xfffu + ((magnitude >> 13u) & 1u)) >> 13u;
  const U32 small = bits_of<float>(abs(x) + subnormal_base) - math::host_bits(subnormal_base);
  U32 bits = select(magnitude < math::host_bits(0x1p-14f), small, min(normal, half_infinity));
  bits = select(magnitude > math::host_bits(math::infinity<float>), 0x7e00u, bits);
  return bit_cast<Half>(cast<std::uint16_t>(bits | ((bits_of(x) >> 16u) & 0x8000u)));
}

F32 widen_bfloat16(const BF16& x) {
  return bit_cast<float>(cast<std::uint32_t>(bit_cast<std::uint16_t>(x)) << 16u);
}

BF16 narrow_to_bfloat16(const F32& x) {
  constexpr std::uint32_t quiet = 0x400000;
  const U32 bits = bits_of(x);
  const U32 rounded = bits + 0x7fffu + ((bits >> 16u) & 1u);
  return bit_cast<BFloat16>(cast<std::uint16_t>(select(isnan(x), bits | quiet, rounded) >> 16u));
}

F32 round_to_odd(const F64& x) {
  const F32 nearest = cast<float>(x);
  const F64 back = cast<double>(nearest);
  // A NaN counts as inexact, and stays a NaN.
  return make_odd(nearest, back != x, abs(back) > abs(x));
}

F32 round_to_odd(const I32& x) { return odd_signed(x); }
F32 round_to_odd(const U32& x) { return odd_magnitude(x); }
F32 round_to_odd(const I64& x) { return odd_signed(x); }
F32 round_to_odd(const U64& x) { return odd_magnitude(x); }

// The product is exact in the wider type. For bf16 that has to be f64, for its range.
F16 small_fma(const F16& a, const F16& b, const F16& c) {
  return cast<Half>(odd_sum<float>(cast<float>(a) * cast<float>(b), cast<float>(c)));
}

BF16 small_fma(const BF16& a, const BF16& b, const BF16& c, bool has_float64) {
  if (!has_float64) {
    return narrow_to_bfloat16(
        exact_fma(widen_bfloat16(a), widen_bfloat16(b), widen_bfloat16(c), Rounding::odd));
  }
  const auto wide = [](const BF16& x) { return cast<double>(widen_bfloat16(x)); };
  return narrow_to_bfloat16(round_to_odd(odd_sum<double>(wide(a) * wide(b), wide(c))));
}

}  // namespace tessel::lower
