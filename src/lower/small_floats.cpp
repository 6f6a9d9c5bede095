#include "lower/small_floats.hpp"

#include "lower/math/floats.hpp"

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

/// Folds the 11 bits that an f64 may have no room for into the bit above them.
U64 fold_low_bits(const U64& x) {
  constexpr std::uint64_t low = 0x7ff;
  return (x | ((x & low) + low)) & ~low;
}

constexpr std::uint64_t exact_in_double = std::uint64_t{1} << 53;

}  // namespace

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

F32 round_to_odd(const I32& x) { return round_to_odd(cast<double>(x)); }
F32 round_to_odd(const U32& x) { return round_to_odd(cast<double>(x)); }

F32 round_to_odd(const I64& x) {
  const U64 bits = bit_cast<std::uint64_t>(x);
  const Bool exact = bits + exact_in_double < 2 * exact_in_double;
  return round_to_odd(cast<double>(select(exact, x, bit_cast<std::int64_t>(fold_low_bits(bits)))));
}

F32 round_to_odd(const U64& x) {
  return round_to_odd(cast<double>(select(x < exact_in_double, x, fold_low_bits(x))));
}

// The product is exact in the wider type. For bf16 that has to be f64, for its range.
F16 small_fma(const F16& a, const F16& b, const F16& c) {
  return cast<Half>(odd_sum<float>(cast<float>(a) * cast<float>(b), cast<float>(c)));
}

BF16 small_fma(const BF16& a, const BF16& b, const BF16& c) {
  const auto wide = [](const BF16& x) { return cast<double>(widen_bfloat16(x)); };
  return narrow_to_bfloat16(round_to_odd(odd_sum<double>(wide(a) * wide(b), wide(c))));
}

}  // namespace tessel::lower
