// erf and erfc, each by one formula over its whole range.
#include "lower/math/exponential.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// A root of erfc decays gently enough for one polynomial, which gives v(k) = k (1 - erfc^(1/k)).
/// Squaring the root is v(k/2) = v(k) - v(k)^2 / 2k, down to v(1) = erf. That step does not cancel
/// near zero, damps errors near one, and cannot pass one.
template <Real T>
Val<T> error_function(const Val<T>& x) {
  using C = Coefficients<T>;
  const Val<T> a = at_most<T>(abs(x), C::erf_reach);
  Val<T> v = fma(a, polynomial(a, C::erf), a);
  for (int k = C::erf_root; k > 1; k /= 2) v = fma(v * (T{-0.5} / static_cast<T>(k)), v, v);
  return copysign(v, x);
}

/// exp(-a^2) / (1 + 2a) is within a third of erfc(a), and a polynomial supplies the ratio.
template <Real T>
Val<T> complement(const Machine& machine, const Val<T>& x) {
  using C = Coefficients<T>;
  const Val<T> a = at_most<T>(abs(x), C::erfc_reach);
  const Val<T> square = a * a;
  const Integer<T> n = nearest_power(square, -std::numbers::log2e_v<T>);
  const Val<T> r = fma(n.value, -C::ln2[0], -square) + fma(n.value, -C::ln2[1], fma(-a, a, square));
  const Val<T> gaussian_excess = r * polynomial(r, C::exp);
  const Val<T> u = quotient<T>(machine, a, a + T{C::erfc_pivot});
  const Val<T> ratio_excess = u * polynomial<T>(u - T{0.5}, C::erfc);
  const Val<T> excess = fma(gaussian_excess, ratio_excess, gaussian_excess) + ratio_excess;

  // (1 + excess) / (1 + 2a), corrected by a residual in which neither sum is rounded.
  const Val<T> inverse = reciprocal<T>(machine, fma(a, T{2}, T{1}));
  const Val<T> rough = fma(excess, inverse, inverse);
  const Val<T> residual = (fma(rough, a * T{-2}, T{1}) - rough) + excess;
  const Val<T> tail = times_two_to<T>(machine, fma(residual, inverse, rough), n);
  return select(x < T{0}, T{2} - tail, tail);
}

}  // namespace

F32 erf(const Machine&, const F32& x) { return error_function(x); }
F64 erf(const Machine&, const F64& x) { return error_function(x); }

F32 erfc(const Machine& machine, const F32& x) { return complement(machine, x); }
F64 erfc(const Machine& machine, const F64& x) { return complement(machine, x); }

}  // namespace tessel::lower::math
