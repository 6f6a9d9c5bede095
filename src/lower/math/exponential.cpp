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

/// The machine's 2^t serves for b^x once it is corrected for the rounding of t = x log2(b).
template <std::size_t Terms>
F32 single_exponential(const Machine& machine, const F32& x, double ln_base,
                       const std::array<float, 2>& log_of_two,
                       const std::array<float, Terms>& coefficients) {
  if (!machine.transcendental_estimates) return exponential(machine, x, log_of_two, coefficients);
  const F32 t = x * static_cast<float>(ln_base * std::numbers::log2e);
  const F32 estimate = estimate_exp2(t);
  if (machine.fast) return estimate;
  F32 lost = subtract_multiple(x, t, log_of_two);
  if (ln_base != 1) lost = lost * static_cast<float>(ln_base);
  F32 result = fma(estimate, lost, estimate);
  If (abs(t) > 125.0f) result = exponential(machine, x, log_of_two, coefficients);
  return result;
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
  return single_exponential(machine, x, 1, Single::ln2, Single::exp);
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
  return single_exponential(machine, x, std::numbers::ln10, Single::log10_2, Single::exp10);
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
