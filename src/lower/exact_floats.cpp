#include "lower/exact_floats.hpp"

namespace tessel::lower {
namespace {

using namespace math;

template <Real T>
using Bits = Val<Word<T>>;

template <Real T>
Bits<T> magnitude_of(const Val<T>& x) {
  return bits_of(x) & ~sign_mask<T>;
}

/// Whether it is finite and not zero. Unlike a comparison, this sees a subnormal number.
template <Real T>
Bool is_ordinary(const Val<T>& x) {
  return magnitude_of(x) - 1U < host_bits(infinity<T>) - 1;
}

/// 1 with the sign of an ordinary number; any other as it is.
template <Real T>
Val<T> unit_like(const Val<T>& x) {
  return select(is_ordinary(x), copysign(Val<T>(1), x), x);
}

/// A magnitude of significand * 2^(exponent - fraction_bits), whose leading bit is that of 1.
template <Real T>
struct Parts {
  explicit Parts(const Val<T>& x) {
    const I32 field = cast<int>(magnitude_of(x) >> fraction_bits<T>);
    significand = (bits_of(x) & fraction_mask<T>) | (cast<Word<T>>(field != 0) << fraction_bits<T>);
    const I32 gap = cast<int>(countl_zero(significand)) - (int{word_bits<T>} - digits<T>);
    significand <<= gap;
    exponent = max(field, 1) - gap - bias<T>;
  }

  /// From 1 up to 2.
  Val<T> mantissa() const { return bit_cast<T>(significand + host_bits(T{0.5})); }

  Bits<T> significand;
  I32 exponent;
};

/// word * 2^exponent as a float. The word is not zero. If it has lost bits, it is odd and has two
/// more than a float keeps.
template <Real T>
Val<T> rounded(const Bits<T>& sign, Bits<T> word, const I32& exponent, Rounding rounding) {
  constexpr int width = word_bits<T>;
  constexpr int spare = width - digits<T>;
  const I32 zeros = cast<int>(countl_zero(word));
  word <<= zeros;
  const I32 field = exponent - zeros + (width - 1 + bias<T>);
  const I32 dropped = spare + max(1 - field, 0);
  Bits<T> kept = select(dropped < width, word >> dropped, Word<T>{0});
  const Bits<T> rest = select(dropped <= width, word << (width - dropped), Word<T>{1});
  if (rounding == Rounding::odd) {
    kept |= cast<Word<T>>(rest != 0U);
  } else {
    kept += cast<Word<T>>((rest | (kept & 1U)) > sign_mask<T>);
  }
  kept += cast<Word<T>>(clamp(field - 1, 0, 2 * bias<T>)) << fraction_bits<T>;
  return bit_cast<T>(min(kept, host_bits(infinity<T>)) | (sign & sign_mask<T>));
}

/// An unsigned number of two words.
template <Real T>
struct Wide {
  static Wide either(const Bool& condition, const Wide& a, const Wide& b) {
    return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
  }

  Wide operator+(const Wide& other) const {
    const Bits<T> sum = low + other.low;
    return {high + other.high + cast<Word<T>>(sum < low), sum};
  }
  Wide negated_if(const Bool& condition) const {
    return either(condition, {~high + cast<Word<T>>(low == 0U), 0U - low}, *this);
  }

  /// Shifted right, and made odd if that loses a bit.
  Wide jammed(I32 count) const {
    constexpr int width = word_bits<T>;
    count = min(count, 2 * width - 1);
    const Bool is_far = count >= width;
    const Wide near = either(is_far, {Word<T>{0}, high}, *this);
    const auto spilled = [&](const Bits<T>& word) { return (word << 1) << ~count; };
    const Bool loses = (is_far & (low != 0U)) | (spilled(near.low) != 0U);
    return {near.high >> count, (near.low >> count) | spilled(near.high) | cast<Word<T>>(loses)};
  }

  Bits<T> high;
  Bits<T> low;
};

/// The leading half of x's digits. Its product with another such, or with a rest, is exact.
template <Real T>
Val<T> leading_half(const Val<T>& x) {
  constexpr Word<T> last = Word<T>{1} << (digits<T> + 1) / 2;
  return bit_cast<T>((bits_of(x) + last / 2) & ~(last - 1));
}

template <Real T>
Val<T> neighbour(const Val<T>& x, const Bool& away_from_zero) {
  return bit_cast<T>(bits_of(x) + select(away_from_zero, Word<T>{1}, ~Word<T>{0}));
}

/// Whether products of such numbers, and their errors, stay far from the ends of the range.
template <Real T>
Bool is_moderate(const Val<T>& x) {
  constexpr int reach = bias<T> / 2 - 1;
  return (x >= two_to<T>(-reach)) & (x <= two_to<T>(reach));
}

template <Real T>
Val<T> moderate_quotient(const Machine& machine, const Val<T>& a, const Val<T>& b) {
  Val<T> inverse = estimate_reciprocal(b);
  for (int step = 0; step < (is_single<T> ? 1 : 2); ++step) {
    inverse = fma(inverse, fma(-b, inverse, T{1}), inverse);
  }
  const Val<T> rough = a * inverse;
  Val<T> close = fma(fma(-b, rough, a), inverse, rough);
  // From NVIDIA's estimates, these are the steps of its own correctly rounded division.
  if (has_full_estimates<T>(machine)) return close;
  const Val<T> miss = fma(-b, close, a);
  const Val<T> other = neighbour(close, signbit(miss) == signbit(a));
  return select(abs(fma(-b, other, a)) < abs(miss), other, close);
}

template <Real T>
Val<T> moderate_root(const Machine& machine, const Val<T>& x) {
  const Val<T> inverse = estimate_rsqrt(x);
  const Val<T> half = inverse * T{0.5};
  Val<T> root = x * inverse;
  for (int step = 0; step < (is_single<T> ? 1 : 2); ++step)
    root = fma(fma(-root, root, x), half, root);
  if (has_full_estimates<T>(machine)) return root;
  // Tuckerman's test: the nearest root r has r * before(r) < x <= r * after(r).
  const Val<T> before = neighbour(root, Bool(false));
  const Val<T> after = neighbour(root, Bool(true));
  return select(fma(-root, after, x) > T{0}, after,
                select(fma(-root, before, x) > T{0}, root, before));
}

}  // namespace

template <Real T>
Val<T> exact_fma(const Val<T>& a, const Val<T>& b, const Val<T>& c, Rounding rounding) {
  constexpr int width = word_bits<T>;
  // Both terms get their leading bit, or the one below it, two places from the top.
  constexpr int lift = width - 1 - digits<T>;
  const Parts<T> x(a);
  const Parts<T> y(b);
  const Parts<T> z(c);
  const Bits<T> left = x.significand << lift;
  const Bits<T> right = y.significand << lift;
  const I32 product_exponent = x.exponent + y.exponent + 1;
  const I32 exponent = select(is_ordinary(c), max(product_exponent, z.exponent), product_exponent);
  const Wide<T> product =
      Wide<T>{mul_high(left, right), left * right}.jammed(exponent - product_exponent);
  const Wide<T> term =
      Wide<T>{z.significand << (lift - 1), Word<T>{0}}.jammed(max(exponent - z.exponent, 0));

  const Bits<T> sign = bits_of(a) ^ bits_of(b);
  Wide<T> sum = product + term.negated_if((sign ^ bits_of(c)) >= sign_mask<T>);
  const Bits<T> flipped = sum.high;
  sum = sum.negated_if(flipped >= sign_mask<T>);
  const I32 excess = width - cast<int>(countl_zero(sum.high));
  const Bits<T> word = sum.jammed(excess).low;
  const Val<T> result =
      rounded<T>(sign ^ flipped, word, exponent + excess - (2 * width - 3), rounding);

  // A zero product leaves an ordinary c as it is. The rest are sums of units, zeros and infinities.
  const Val<T> unit_product = unit_like(a) * unit_like(b);
  const Bool is_c = (magnitude_of(unit_product) == 0U) & is_ordinary(c);
  const Bool is_computed = is_ordinary(unit_product) & (magnitude_of(c) < host_bits(infinity<T>));
  return select(is_computed, select(word == 0U, T{0}, result),
                select(is_c, c, unit_product + unit_like(c)));
}

template <Real T>
Val<T> close_fma(const Val<T>& a, const Val<T>& b, const Val<T>& c) {
  const Val<T> a_high = leading_half(a);
  const Val<T> b_high = leading_half(b);
  const Val<T> a_low = a - a_high;
  const Val<T> b_low = b - b_high;
  const Val<T> product = a * b;
  const Val<T> product_error =
      a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
  const Val<T> sum = product + c;
  const Val<T> from_c = sum - product;
  const Val<T> error = (product - (sum - from_c)) + (c - from_c) + product_error;
  return select(is_ordinary(error), sum + error, sum);
}

template <Real T>
Val<T> exact_quotient(const Machine& machine, const Val<T>& a, const Val<T>& b) {
  Val<T> result = moderate_quotient(machine, a, b);
  If (!(is_moderate<T>(abs(a)) & is_moderate<T>(abs(b)))) {
    const Bits<T> sign = bits_of(a) ^ bits_of(b);
    const Bool is_infinite = (magnitude_of(b) == 0U) | isinf(a);
    const Bool is_undefined = isnan(a) | isnan(b) | (magnitude_of(a) == magnitude_of(b));
    result = flip_sign<T>(
        select(is_undefined, not_a_number<T>, select(is_infinite, infinity<T>, Val<T>(0))), sign);
    If (is_ordinary(a) & is_ordinary(b)) {
      const Parts<T> x(a);
      const Parts<T> y(b);
      const Val<T> ratio = moderate_quotient(machine, x.mantissa(), y.mantissa());
      const Val<T> miss = fma(-y.mantissa(), ratio, x.mantissa());
      const Parts<T> q(ratio);
      const Bits<T> word =
          (q.significand << 3) + cast<Word<T>>(miss > T{0}) - cast<Word<T>>(miss < T{0});
      result = rounded<T>(sign, word, x.exponent - y.exponent + q.exponent - (digits<T> + 2),
                          Rounding::nearest);
    }
  }
  return result;
}

template <Real T>
Val<T> exact_root(const Machine& machine, const Val<T>& x) {
  Val<T> result = moderate_root(machine, x);
  If (!is_moderate(x)) {
    const Parts<T> parts(x);
    const Val<T> scaled = parts.mantissa() * select((parts.exponent & 1) != 0, T{2}, Val<T>(1));
    const Val<T> root = bit_cast<T>(bits_of(moderate_root(machine, scaled)) +
                                    (cast<Word<T>>(parts.exponent >> 1) << fraction_bits<T>));
    result = select(bits_of(x) > sign_mask<T>, not_a_number<T>, select(is_ordinary(x), root, x));
  }
  return result;
}

template F32 exact_fma(const F32&, const F32&, const F32&, Rounding);
template F64 exact_fma(const F64&, const F64&, const F64&, Rounding);
template F32 close_fma(const F32&, const F32&, const F32&);
template F64 close_fma(const F64&, const F64&, const F64&);
template F32 exact_quotient(const Machine&, const F32&, const F32&);
template F64 exact_quotient(const Machine&, const F64&, const F64&);
template F32 exact_root(const Machine&, const F32&);
template F64 exact_root(const Machine&, const F64&);

}  // namespace tessel::lower
