// Powers and roots.
#include "lower/math/exponential.hpp"
#include "lower/math/logarithm.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// A number held to more than the precision of T, as high + low.
template <Real T>
struct Extended {
  Val<T> high;
  Val<T> low;
};

/// atanh(f / (2 + f)), which is half of log(1 + f). Its first two terms carry their rounding
/// errors.
template <Real T>
Extended<T> half_log(const Machine& machine, const Val<T>& f) {
  using C = Coefficients<T>;
  const Val<T> inverse = reciprocal<T>(machine, f + T{2});
  const Val<T> s = f * inverse;
  const Val<T> s_low = fma(-s, f, fma(s, T{-2}, f)) * inverse;
  const Val<T> square = s * s;
  const Val<T> cube = square * s;
  const Val<T> cube_low = fma(fma(s, s, -square), s, fma(square, s, -cube));
  const Val<T> high = fma(cube, C::third[0], s);
  Val<T> low = fma(cube, C::third[0], s - high);
  low = low + fma(s_low, fma(square, square, square), s_low);
  low = fma(cube_low, C::third[0], low);
  return {high, fma(cube, fma(square, polynomial(square, C::pow), C::third[1]), low)};
}

template <Real T>
Extended<T> extended_log2(const Machine& machine, const Split<T>& x) {
  constexpr T factor = 2 * Coefficients<T>::log2_e[0];
  constexpr T factor_low = 2 * Coefficients<T>::log2_e[1];
  const Extended<T> half = half_log(machine, x.fraction);
  const Val<T> high = fma(half.high, factor, x.exponent);
  const Val<T> lost = fma(half.high, factor, x.exponent - high);
  const Val<T> low = fma(half.low, factor, fma(half.high, factor_low, lost));
  const Val<T> sum = high + low;
  return {sum, low + (high - sum)};
}

/// C's rules for a base that is not positive or an operand that is not finite, given |x|^y for the
/// operands that have one.
template <Real T>
Val<T> special_power(const Val<T>& x, const Val<T>& y, const Val<T>& magnitude) {
  const Val<T> base = abs(x);
  const Bool extreme_base = (base == T{0}) | (base == infinity<T>);
  const Val<T> limit = select((base < T{1}) == (y < T{0}), Val<T>(infinity<T>), Val<T>(T{0}));
  Val<T> result = select(extreme_base | isinf(y), limit, magnitude);
  result = select(base == T{1}, T{1}, result);
  const Bool whole = rint(y) == y;
  const Bool odd = whole & (rint(y * T{0.5}) * T{2} != y);
  result = select(odd, copysign(result, x), result);
  const Bool undefined = isnan(x) | isnan(y) | ((x < T{0}) & !extreme_base & !whole);
  result = select(undefined, not_a_number<T>, result);
  return select((x == T{1}) | (y == T{0}), T{1}, result);
}

/// 2^(y log2 x). The exponential magnifies the logarithm's error, hence the extended precision.
template <Real T>
Val<T> positive_power(const Machine& machine, const Val<T>& x, const Val<T>& y) {
  if constexpr (is_single<T>) {
    if (machine.fast) return exp2(machine, y * log2(machine, x));
  }
  const Extended<T> logarithm = extended_log2(machine, split(machine, x));
  const Val<T> high = y * logarithm.high;
  const Val<T> low = fma(y, logarithm.low, fma(y, logarithm.high, -high));
  const Val<T> clamped = at_most(at_least(high, lowest_power<T>), highest_power<T>);
  const Integer<T> n = nearest_power(clamped, 1);
  const Val<T> r = (clamped - n.value) + select(clamped == high, low, T{0});
  return times_two_to(machine, one_plus_polynomial(r, Coefficients<T>::exp2), n);
}

template <Real T>
Val<T> power(const Machine& machine, const Val<T>& x, const Val<T>& y) {
  Val<T> result = positive_power<T>(machine, abs(x), y);
  const Bool ordinary = (x > T{0}) & isfinite(x) & isfinite(y);
  If (!ordinary) result = special_power(x, y, result);
  return result;
}

/// Refines the machine's f32 estimate, by steps that double or triple its correct bits.
template <Real T>
Val<T> reciprocal_root(const Machine& machine, const Val<T>& x) {
  if (machine.estimate_bits == 0) return T{1} / sqrt(x);
  const int wanted = skips_rare_cases<T>(machine) ? 21 : digits<T> + 2;
  const int estimate_bits = static_cast<int>(machine.estimate_bits);
  Val<T> y = cast<T>(estimate_rsqrt(cast<float>(x)));
  const Val<T> first_miss = fma(-(x * y), y, T{1});
  for (int bits = estimate_bits; bits < wanted;) {
    const Val<T> miss = bits == estimate_bits ? first_miss : Val<T>(fma(-(x * y), y, T{1}));
    if (2 * bits - 1 >= wanted) {
      y = fma(y * T{0.5}, miss, y);
      break;
    }
    y = fma(y * miss, fma(miss, T{0.375}, T{0.5}), y);
    bits = 3 * bits - 2;
  }
  if (skips_rare_cases<T>(machine)) return y;
  // The estimate is of no use unless x is positive and in the normal range of f32.
  If (!(abs(first_miss) < two_to<T>(2 - estimate_bits))) y = T{1} / sqrt(x);
  return y;
}

template <Real T>
Val<T> cube_root(const Machine& machine, const Val<T>& x) {
  using C = Coefficients<T>;
  constexpr T cbrt_2 = static_cast<T>(1.2599210498948732);
  const Split<T> parts = split<T>(machine, abs(x));
  const Integer<T> n = nearest_integer(parts.exponent, C::third[0], bias<T>);
  // |x| = 8^n w, where w keeps a factor of 1/2, 1 or 2. Its inverse root y needs no division.
  const Val<T> spare = fma(n.value, T{-3}, parts.exponent);
  const Val<T> scale = polynomial(spare, std::array<T, 3>{1, 0.75, 0.25});
  const Val<T> w = fma(parts.fraction, scale, scale);
  constexpr std::array<T, 3> inverse_root_of_scale{1, (1 / cbrt_2 - cbrt_2) / 2,
                                                   (1 / cbrt_2 + cbrt_2) / 2 - 1};
  Val<T> y = polynomial(parts.fraction, C::cbrt) * polynomial(spare, inverse_root_of_scale);
  if constexpr (!is_single<T>) {
    const Val<T> miss = fma(-(w * y), y * y, T{1});
    y = fma(y * miss, fma(miss, T{2} / 9, C::third[0]), y);
  }
  const Val<T> y_squared = y * y;
  const Val<T> rough = w * y_squared;
  const Val<T> square = rough * rough;
  const Val<T> residual = fma(fma(-rough, rough, square), rough, fma(-square, rough, w));
  const Val<T> root = fma(residual, y_squared * C::third[0], rough);
  const Val<T> result = copysign(root * from_exponent_field<T>(n.low_bits), x);
  return select(isfinite(parts.exponent) & (x != T{0}), result, x);
}

template <Real T>
Val<T> hypotenuse(const Machine& machine, const Val<T>& x, const Val<T>& y) {
  const Val<T> sum = fma(x, x, y * y);
  Val<T> result = sqrt(sum);
  if (skips_rare_cases<T>(machine)) return result;
  If (!((sum >= min_normal<T> * two_to<T>(digits<T>)) & (sum < infinity<T>))) {
    // The squares have overflowed or lost bits. This shift brings either kind into range.
    constexpr int shift = 3 * bias<T> / 4;
    const Val<T> up = two_to<T>(shift);
    const Val<T> down = two_to<T>(-shift);
    const Val<T> scale = select(sum < T{1}, up, down);
    const Val<T> a = x * scale;
    const Val<T> b = y * scale;
    const Val<T> scaled = sqrt(fma(a, a, b * b)) * select(sum < T{1}, down, up);
    result = select(isinf(x) | isinf(y), infinity<T>, scaled);
  }
  return result;
}

}  // namespace

F32 pow(const Machine& machine, const F32& x, const F32& y) { return power(machine, x, y); }
F64 pow(const Machine& machine, const F64& x, const F64& y) { return power(machine, x, y); }

F32 rsqrt(const Machine& machine, const F32& x) {
  if (!has_full_estimates<float>(machine)) return reciprocal_root(machine, x);
  if (machine.fast) return estimate_rsqrt(x);
  const Bool tiny = x < min_normal<float>;
  const F32 estimate = estimate_rsqrt(select(tiny, x * 0x1p24f, x));
  return select(tiny, estimate * 0x1p12f, estimate);
}
F64 rsqrt(const Machine& machine, const F64& x) { return reciprocal_root(machine, x); }

F32 cbrt(const Machine& machine, const F32& x) { return cube_root(machine, x); }
F64 cbrt(const Machine& machine, const F64& x) { return cube_root(machine, x); }

F32 hypot(const Machine& machine, const F32& x, const F32& y) { return hypotenuse(machine, x, y); }
F64 hypot(const Machine& machine, const F64& x, const F64& y) { return hypotenuse(machine, x, y); }

}  // namespace tessel::lower::math
