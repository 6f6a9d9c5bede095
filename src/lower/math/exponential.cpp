#include "lower/math/exponential.hpp"

#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// b^x, given log_b(2) in two pieces and the polynomial for b^r.
template <Real T, std::size_t Terms>
Val<T> exponential(const Machine& machine, const Val<T>& x, const std::array<T, 2>& log_of_two,
                   const std::array<T, Terms>& coefficients) {
  const T step = log_of_two[0];
  const Val<T> clamped = at_most(at_least(x, lowest_power<T> * step), highest_power<T> * step);
  const Integer<T> n = nearest_power(clamped, 1 / step);
  const Val<T> r = subtract_multiple(clamped, n.value, log_of_two);
  return times_two_to(machine, one_plus_polynomial(r, coefficients), n);
}

template <Real T>
Val<T> binary_exponential(const Machine& machine, const Val<T>& x) {
  const Val<T> clamped = at_most(at_least(x, lowest_power<T>), highest_power<T>);
  const Integer<T> n = nearest_power(clamped, 1);
  const Val<T> r = clamped - n.value;
  return times_two_to(machine, one_plus_polynomial(r, Coefficients<T>::exp2), n);
}

/// b^x = 2^n 2^r by the machine's estimate, given log2(b). Since n keeps to the exponents of normal
/// numbers, it is r that overflows or underflows, and only the last product can be subnormal.
F32 estimated_exponential(const Machine& machine, const F32& x, double log2_of_base) {
  const auto high = static_cast<float>(log2_of_base);
  if (machine.fast) return estimate_exp2(x * high);
  // This is positive for e and for 10, so an infinite x does not meet itself with the other sign.
  const auto low = static_cast<float>(log2_of_base - high);
  const F32 clamped = min(max(x, (1 - bias<float>) / high), bias<float> / high);
  const Integer<float> n = nearest_integer(clamped, high, bias<float>);
  const F32 r = fma(x, low, fma(x, high, -n.value));
  return estimate_exp2(r) * from_exponent_field<float>(n.low_bits);
}

template <Real T>
Val<T> exponential_minus_one(const Val<T>& x) {
  constexpr T ln2 = std::numbers::ln2_v<T>;
  // The scale is halved so that it stays finite while the result does.
  constexpr T highest = (bias<T> + T{1.25}) * ln2;
  const Val<T> clamped = at_most(at_least(x, -(digits<T> + 2) * ln2), highest);
  const Integer<T> n = nearest_integer(clamped, 1 / ln2, bias<T> - 1);
  const Val<T> half_scale = from_exponent_field<T>(n.low_bits);
  const Val<T> half = fma(half_scale, reduced_expm1(clamped, n.value), half_scale - T{0.5});
  return select(abs(x) < two_to<T>(-digits<T>), x, half + half);
}

template <Real T>
Val<T> load_exponent(const Machine& machine, const Val<T>& x, const I32& exponent) {
  if (machine.scale) return scale_by_power_of_two(x, cast<T>(exponent));
  constexpr int highest = bias<T>;
  constexpr int lowest = 1 - bias<T>;
  const auto power = [](const I32& n) {
    return from_exponent_field<T>(cast<Word<T>>(n + bias<T>));
  };
  Val<T> value = x;
  I32 rest = exponent;
  If ((rest < lowest) | (rest > highest)) {
    // A step down stops short by the precision, so that only the last product can round visibly.
    for (int i = 0; i < 2; ++i) {
      const I32 down = select(rest < lowest, I32(lowest + digits<T>), I32(0));
      const I32 step = select(rest > highest, I32(highest), down);
      value = value * power(step);
      rest = rest - step;
    }
    rest = min(max(rest, I32(lowest)), I32(highest));
  }
  return value * power(rest);
}

using Single = Coefficients<float>;
using Double = Coefficients<double>;

}  // namespace

F32 exp(const Machine& machine, const F32& x) {
  if (machine.transcendental_estimates)
    return estimated_exponential(machine, x, std::numbers::log2e);
  return exponential(machine, x, Single::ln2, Single::exp);
}
F64 exp(const Machine& machine, const F64& x) {
  return exponential(machine, x, Double::ln2, Double::exp);
}

F32 exp2(const Machine& machine, const F32& x) {
  if (!machine.transcendental_estimates) return binary_exponential(machine, x);
  if (machine.fast) return estimate_exp2(x);
  // The estimate flushes subnormal results, so those are computed larger and scaled down.
  const Bool tiny = x < -126.0f;
  const F32 estimate = estimate_exp2(select(tiny, x + 64.0f, x));
  return select(tiny, estimate * 0x1p-64f, estimate);
}
F64 exp2(const Machine& machine, const F64& x) { return binary_exponential(machine, x); }

F32 exp10(const Machine& machine, const F32& x) {
  constexpr double log2_of_ten = std::numbers::ln10 * std::numbers::log2e;
  if (machine.transcendental_estimates) return estimated_exponential(machine, x, log2_of_ten);
  return exponential(machine, x, Single::log10_2, Single::exp10);
}
F64 exp10(const Machine& machine, const F64& x) {
  return exponential(machine, x, Double::log10_2, Double::exp10);
}

F32 expm1(const Machine&, const F32& x) { return exponential_minus_one(x); }
F64 expm1(const Machine&, const F64& x) { return exponential_minus_one(x); }

F32 ldexp(const Machine& machine, const F32& x, const I32& exponent) {
  return load_exponent(machine, x, exponent);
}
F64 ldexp(const Machine& machine, const F64& x, const I32& exponent) {
  return load_exponent(machine, x, exponent);
}

}  // namespace tessel::lower::math
