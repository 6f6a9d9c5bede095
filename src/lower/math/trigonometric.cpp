// sin, cos and tan: |x| is reduced to within pi/4 of a multiple of pi/2.
#include "lower/math/exponential.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// An angle as quadrant * pi/2 + rest. Only the quadrant's lowest two bits count.
template <Real T>
struct Angle {
  Val<Word<T>> quadrant;
  Val<T> rest;
};

/// a * 2/pi modulo 4, in fixed point: two words, of which two bits are before the point.
///
/// This is Payne and Hanek's method. Bits of 2/pi that would add multiples of 4 are skipped, and
/// the next three words are enough for the number that lies closest to a multiple of pi/2.
template <Real T>
std::array<Val<Word<T>>, 2> quarter_turns(const Val<T>& a) {
  using W = Word<T>;
  constexpr W width = word_bits<T>;
  const Constant<W> two_over_pi(Coefficients<T>::two_over_pi);
  const Val<W> mantissa = (bits_of(a) & fraction_mask<T>) | (fraction_mask<T> + 1);
  constexpr W unskipped_field = W{bias<T>} + fraction_bits<T> + 2 - width;
  const Val<W> field = bits_of(a) >> fraction_bits<T>;
  const Val<W> skipped = field - unskipped_field;
  const U32 first = cast<std::uint32_t>(skipped / width);
  const Val<W> shift = skipped % width;
  const auto window = [&](unsigned i) -> Val<W> {
    const Val<W> upper = two_over_pi[first + i];
    const Val<W> lower = two_over_pi[first + (i + 1)];
    return (upper << shift) | ((lower >> W{1}) >> (width - 1 - shift));
  };
  const Val<W> middle = window(1);
  const Val<W> partial = mantissa * middle;
  const Val<W> low = partial + mul_high(mantissa, window(2));
  const Val<W> carry = cast<W>(low < partial);
  return {mantissa * window(0) + mul_high(mantissa, middle) + carry, low};
}

template <Real T>
Angle<T> reduce_huge(const Val<T>& a) {
  using W = Word<T>;
  using C = Coefficients<T>;
  constexpr W point = word_bits<T> - 2;
  constexpr W spare = word_bits<T> - digits<T>;
  const auto [high, low] = quarter_turns(a);
  const Val<W> quadrant = (high + (W{1} << (point - 1))) >> point;
  const Val<W> offset = high - (quadrant << point);

  // The signed offset and the low word are cut into three pieces that each convert exactly.
  const auto piece = [](const Val<W>& word, W exponent) -> Val<T> {
    return cast<T>(bit_cast<std::make_signed_t<W>>(word)) * two_to<T>(-static_cast<int>(exponent));
  };
  const Val<W> spill = offset & ((W{1} << spare) - 1);
  const Val<T> first = piece(offset - spill, point);
  const Val<T> second =
      piece((spill << (digits<T> - spare)) | (low >> (2 * spare)), point + digits<T> - spare);
  const Val<T> third = piece(low & ((W{1} << (2 * spare)) - 1), point + word_bits<T>);
  const Val<T> sum = first + second;
  const Val<T> lost = ((first - sum) + second) + third;
  const Val<T> rest = fma(sum, C::half_pi[0], fma(sum, C::half_pi[1], lost * C::half_pi[0]));
  return {quadrant, select(a < infinity<T>, rest, not_a_number<T>)};
}

template <Real T>
Angle<T> reduce(const Machine& machine, const Val<T>& x) {
  // Up to here, three pieces of pi/2 suffice, and the rest stays within the polynomials' reach.
  constexpr T huge = two_to<T>(is_single<T> ? 16 : 40);
  const Val<T> a = abs(x);
  const Integer<T> n = nearest_integer(a, 2 * std::numbers::inv_pi_v<T>);
  Angle<T> angle{n.low_bits, subtract_multiple(a, n.value, Coefficients<T>::half_pi)};
  if (skips_rare_cases<T>(machine)) return angle;
  If (a > huge) {
    const Angle<T> exact = reduce_huge(a);
    angle.quadrant = exact.quadrant;
    angle.rest = exact.rest;
  }
  return angle;
}

template <Real T>
Bool is_odd(const Angle<T>& angle) {
  return (angle.quadrant & Word<T>{1}) != Word<T>{0};
}

template <Real T>
Val<T> sine_of(const Angle<T>& angle) {
  using C = Coefficients<T>;
  const Val<T> cosine = one_plus_polynomial<T>(angle.rest * angle.rest, C::cos);
  const Val<T> value = select(is_odd(angle), cosine, odd_polynomial(angle.rest, C::sin));
  return flip_sign<T>(value, angle.quadrant << (word_bits<T> - 2));
}

template <Real T>
Val<T> sine(const Machine& machine, const Val<T>& x) {
  return flip_sign(sine_of(reduce(machine, x)), bits_of(x));
}

template <Real T>
Val<T> cosine(const Machine& machine, const Val<T>& x) {
  const Angle<T> angle = reduce(machine, x);
  return sine_of(Angle<T>{angle.quadrant + Word<T>{1}, angle.rest});
}

template <Real T>
Val<T> tangent(const Machine& machine, const Val<T>& x) {
  const Angle<T> angle = reduce(machine, x);
  const Val<T> t = odd_polynomial(angle.rest, Coefficients<T>::tan);
  return flip_sign<T>(select(is_odd(angle), quotient<T>(machine, T{-1}, t), t), bits_of(x));
}

}  // namespace

F32 sin(const Machine& machine, const F32& x) {
  return uses_bare_estimates(machine) ? estimate_sin(x) : sine(machine, x);
}
F64 sin(const Machine& machine, const F64& x) { return sine(machine, x); }

F32 cos(const Machine& machine, const F32& x) {
  return uses_bare_estimates(machine) ? estimate_cos(x) : cosine(machine, x);
}
F64 cos(const Machine& machine, const F64& x) { return cosine(machine, x); }

F32 tan(const Machine& machine, const F32& x) { return tangent(machine, x); }
F64 tan(const Machine& machine, const F64& x) { return tangent(machine, x); }

}  // namespace tessel::lower::math
