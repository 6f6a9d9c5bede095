#include "lower/math/logarithm.hpp"

#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// log(1 + f) = f + factor * slope. The product is left for the caller to fuse.
template <Real T>
struct Tail {
  Val<T> factor;
  Val<T> slope;
};

Tail<float> tail_of_log(const F32& f) { return {f * f, polynomial(f, Coefficients<float>::log)}; }

/// log(1 + f) = 2 atanh(s) and 2s = f - sf: the division saves fourteen terms.
Tail<double> tail_of_log(const F64& f) {
  const F64 s = f / (f + 2.0);
  const F64 square = s * s;
  std::array doubled = Coefficients<double>::atanh;
  for (double& coefficient : doubled) coefficient *= 2;
  return {s, fma(square, polynomial(square, doubled), -f)};
}

template <Real T>
Val<T> natural_log(const Split<T>& x) {
  const Tail<T> tail = tail_of_log(x.fraction);
  return fma(x.exponent, std::numbers::ln2_v<T>, fma(tail.factor, tail.slope, x.fraction));
}

template <Real T>
Val<T> binary_log(const Split<T>& x) {
  constexpr T log2_e = std::numbers::log2e_v<T>;
  const Tail<T> tail = tail_of_log(x.fraction);
  return x.exponent + fma(x.fraction, log2_e, tail.factor * log2_e * tail.slope);
}

/// Both constants are taken in two pieces, so that powers of ten give whole numbers.
template <Real T>
Val<T> decimal_log(const Split<T>& x) {
  using C = Coefficients<T>;
  const Tail<T> tail = tail_of_log(x.fraction);
  // An infinite exponent must not meet itself with the other sign.
  const Val<T> finite = select(isfinite(x.exponent), x.exponent, T{0});
  const Val<T> lows = fma(finite, C::log10_2[1], x.fraction * C::log10_e[1]);
  const Val<T> small = fma(tail.factor * tail.slope, C::log10_e[0], lows);
  return fma(x.exponent, C::log10_2[0], fma(x.fraction, C::log10_e[0], small));
}

template <Real T>
Val<T> log_of_one_plus(const Machine& machine, const Val<T>& x) {
  const Val<T> sum = x + T{1};
  Split<T> parts = split(machine, sum);
  // The sum has lost low bits of x, so the fraction is taken from x again, unless 1 is negligible.
  const Val<T> scale = from_exponent_field<T>(bits_of<T>(rounder<T> + bias<T> - parts.exponent));
  const Bool moderate = abs(parts.exponent) < T{64};
  parts.fraction = select(moderate, fma(x, scale, scale - T{1}), parts.fraction);
  return copysign(natural_log(parts), x);
}

}  // namespace

F32 log(const Machine& machine, const F32& x) {
  if (uses_bare_estimates(machine)) return estimate_log2(x) * std::numbers::ln2_v<float>;
  return natural_log(split(machine, x));
}
F64 log(const Machine& machine, const F64& x) { return natural_log(split(machine, x)); }

F32 log2(const Machine& machine, const F32& x) {
  if (uses_bare_estimates(machine)) return estimate_log2(x);
  return binary_log(split(machine, x));
}
F64 log2(const Machine& machine, const F64& x) { return binary_log(split(machine, x)); }

F32 log10(const Machine& machine, const F32& x) {
  if (uses_bare_estimates(machine)) return estimate_log2(x) * Coefficients<float>::log10_2[0];
  return decimal_log(split(machine, x));
}
F64 log10(const Machine& machine, const F64& x) { return decimal_log(split(machine, x)); }

F32 log1p(const Machine& machine, const F32& x) { return log_of_one_plus(machine, x); }
F64 log1p(const Machine& machine, const F64& x) { return log_of_one_plus(machine, x); }

}  // namespace tessel::lower::math
