// The hyperbolic functions and their inverses.
#include "lower/math/exponential.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

enum class Parity { even, odd };

/// cosh(a) or sinh(a) for a >= 0, by the addition formulas on a = n ln 2 + r, with no division.
template <Real T>
Val<T> hyperbolic(const Val<T>& a, Parity parity) {
  using C = Coefficients<T>;
  constexpr T ln2 = std::numbers::ln2_v<T>;
  // Everything is halved, so that it stays finite while the result does.
  constexpr int offset = bias<T> - 2;
  const Val<T> clamped = at_most(a, (bias<T> + T{2.25}) * ln2);
  const Integer<T> n = nearest_integer(clamped, 1 / ln2, offset);
  const Val<T> r = subtract_multiple(clamped, n.value, C::ln2);
  const Val<T> up = from_exponent_field<T>(n.low_bits);
  const Val<T> down =
      from_exponent_field<T>(bits_of<T>(rounder<T> + offset - at_most(n.value, 64)));
  const Val<T> of_cosh = parity == Parity::even ? up + down : up - down;
  const Val<T> of_sinh = parity == Parity::even ? up - down : up + down;
  const Val<T> square = r * r;
  const Val<T> tails =
      fma(of_cosh, polynomial(square, C::cosh), of_sinh * r * polynomial(square, C::sinh));
  const Val<T> half = of_cosh + fma(of_sinh, r, tails * square);
  return half + half;
}

template <Real T>
Val<T> hyperbolic_sine(const Val<T>& x) {
  const Val<T> a = abs(x);
  return select(a < two_to<T>(-digits<T>), x, copysign(hyperbolic(a, Parity::odd), x));
}

/// expm1(2a) / (expm1(2a) + 2).
template <Real T>
Val<T> hyperbolic_tangent(const Machine& machine, const Val<T>& x) {
  constexpr T saturated = is_single<T> ? 20 : 40;
  const Val<T> twice = at_most<T>(abs(x + x), saturated);
  const Integer<T> n = nearest_integer(twice, std::numbers::log2e_v<T>, bias<T>);
  const Val<T> scale = from_exponent_field<T>(n.low_bits);
  const Val<T> excess = fma(scale, reduced_expm1(twice, n.value), scale - T{1});
  return copysign(quotient<T>(machine, excess, excess + T{2}), x);
}

/// 1 - 2 / (exp(2a) + 1), but for small arguments, where that would cancel.
F32 estimated_hyperbolic_tangent(const F32& x) {
  const F32 a = abs(x);
  const F32 growth = estimate_exp2(a * (2 * std::numbers::log2e_v<float>));
  const F32 far = fma(estimate_reciprocal(growth + 1.0f), -2.0f, 1.0f);
  return copysign(select(a < 0.625f, odd_polynomial(a, Coefficients<float>::tanh), far), x);
}

/// log(1 + excess), where 1 + excess = a + sqrt(a^2 +- 1). For a large a, whose square may
/// overflow, that is log(a) + log(2).
template <Real T>
Val<T> area(const Machine& machine, const Val<T>& a, const Val<T>& excess) {
  const Bool large = a > two_to<T>(digits<T> + 1);
  const Val<T> logarithm = log1p(machine, Val<T>(select(large, a, excess)));
  return select(large, logarithm + std::numbers::ln2_v<T>, logarithm);
}

template <Real T>
Val<T> area_sine(const Machine& machine, const Val<T>& x) {
  const Val<T> a = abs(x);
  const Val<T> ratio = quotient<T>(machine, a, sqrt(fma(a, a, T{1})) + T{1});
  return copysign(area<T>(machine, a, fma(a, ratio, a)), x);
}

template <Real T>
Val<T> area_cosine(const Machine& machine, const Val<T>& x) {
  const Val<T> excess = (x - T{1}) + sqrt(fma(x, x, T{-1}));
  return select(x >= T{1}, area(machine, x, excess), not_a_number<T>);
}

template <Real T>
Val<T> area_tangent(const Machine& machine, const Val<T>& x) {
  const Val<T> a = abs(x);
  const Val<T> excess = (a + a) / (T{1} - a);
  return copysign(log1p(machine, excess) * T{0.5}, x);
}

}  // namespace

F32 sinh(const Machine&, const F32& x) { return hyperbolic_sine(x); }
F64 sinh(const Machine&, const F64& x) { return hyperbolic_sine(x); }

F32 cosh(const Machine&, const F32& x) { return hyperbolic<float>(abs(x), Parity::even); }
F64 cosh(const Machine&, const F64& x) { return hyperbolic<double>(abs(x), Parity::even); }

F32 tanh(const Machine& machine, const F32& x) {
  if (machine.transcendental_estimates && has_full_estimates<float>(machine)) {
    return estimated_hyperbolic_tangent(x);
  }
  return hyperbolic_tangent(machine, x);
}
F64 tanh(const Machine& machine, const F64& x) { return hyperbolic_tangent(machine, x); }

F32 asinh(const Machine& machine, const F32& x) { return area_sine(machine, x); }
F64 asinh(const Machine& machine, const F64& x) { return area_sine(machine, x); }

F32 acosh(const Machine& machine, const F32& x) { return area_cosine(machine, x); }
F64 acosh(const Machine& machine, const F64& x) { return area_cosine(machine, x); }

F32 atanh(const Machine& machine, const F32& x) { return area_tangent(machine, x); }
F64 atanh(const Machine& machine, const F64& x) { return area_tangent(machine, x); }

}  // namespace tessel::lower::math
