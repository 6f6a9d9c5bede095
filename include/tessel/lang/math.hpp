// The functions of <cmath> on device values. docs/maths.md gives their error bounds.
#pragma once

#include <tessel/lang/operators.hpp>

namespace tessel {

#define TESSEL_DETAIL_FUNCTION_AS(name, op)                                               \
  template <detail::Lanewise X>                                                           \
  auto name(const X& x) {                                                                 \
    return detail::compute<detail::floating(detail::type_of<X>.kind)>(detail::Op::op, x); \
  }
#define TESSEL_DETAIL_FUNCTION(name) TESSEL_DETAIL_FUNCTION_AS(name, name)
TESSEL_DETAIL_FUNCTION(fabs)
TESSEL_DETAIL_FUNCTION(floor)
TESSEL_DETAIL_FUNCTION(ceil)
TESSEL_DETAIL_FUNCTION_AS(trunc, ftrunc)
TESSEL_DETAIL_FUNCTION(rint)
TESSEL_DETAIL_FUNCTION_AS(nearbyint, rint)
TESSEL_DETAIL_FUNCTION(round)
TESSEL_DETAIL_FUNCTION(sqrt)
/// `1 / sqrt(x)`.
TESSEL_DETAIL_FUNCTION(rsqrt)
TESSEL_DETAIL_FUNCTION(cbrt)
TESSEL_DETAIL_FUNCTION(exp)
TESSEL_DETAIL_FUNCTION(exp2)
TESSEL_DETAIL_FUNCTION(exp10)
TESSEL_DETAIL_FUNCTION(expm1)
TESSEL_DETAIL_FUNCTION(log)
TESSEL_DETAIL_FUNCTION(log2)
TESSEL_DETAIL_FUNCTION(log10)
TESSEL_DETAIL_FUNCTION(log1p)
TESSEL_DETAIL_FUNCTION(sin)
TESSEL_DETAIL_FUNCTION(cos)
TESSEL_DETAIL_FUNCTION(tan)
TESSEL_DETAIL_FUNCTION(asin)
TESSEL_DETAIL_FUNCTION(acos)
TESSEL_DETAIL_FUNCTION(atan)
TESSEL_DETAIL_FUNCTION(sinh)
TESSEL_DETAIL_FUNCTION(cosh)
TESSEL_DETAIL_FUNCTION(tanh)
TESSEL_DETAIL_FUNCTION(asinh)
TESSEL_DETAIL_FUNCTION(acosh)
TESSEL_DETAIL_FUNCTION(atanh)
TESSEL_DETAIL_FUNCTION(erf)
TESSEL_DETAIL_FUNCTION(erfc)
#undef TESSEL_DETAIL_FUNCTION
#undef TESSEL_DETAIL_FUNCTION_AS

#define TESSEL_DETAIL_FUNCTION(name)                                                             \
  template <Numbers A, Numbers B>                                                                \
    requires detail::Traced<A, B>                                                                \
  auto name(const A& a, const B& b) {                                                            \
    return detail::compute<detail::floating(detail::merged_kind<A, B>)>(detail::Op::name, a, b); \
  }
TESSEL_DETAIL_FUNCTION(pow)
TESSEL_DETAIL_FUNCTION(atan2)
TESSEL_DETAIL_FUNCTION(hypot)
TESSEL_DETAIL_FUNCTION(fmod)
TESSEL_DETAIL_FUNCTION(remainder)
TESSEL_DETAIL_FUNCTION(copysign)
TESSEL_DETAIL_FUNCTION(fmin)
TESSEL_DETAIL_FUNCTION(fmax)
#undef TESSEL_DETAIL_FUNCTION

/// `a * b + c`, rounded once.
template <Numbers A, Numbers B, Numbers C>
  requires detail::Traced<A, B, C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::compute<detail::floating(detail::merged_kind3<A, B, C>)>(detail::Op::fma, a, b, c);
}

namespace detail {
Handle ldexp(Kind kind, const Operand& x, const Operand& exponent);
}

/// `x` times two to the power of `exponent`.
template <Numbers X, detail::Wholes N>
  requires detail::Traced<X, N>
auto ldexp(const X& x, const N& exponent) {
  constexpr detail::Kind kind = detail::floating(detail::type_of<X>.kind);
  return detail::Like<detail::TypeOf<kind>, X, N>(
      detail::ldexp(kind, detail::operand_of(x), detail::operand_of(exponent)));
}

/// The smaller operand. If one is NaN, the other.
template <Numbers A, Numbers B>
  requires detail::Traced<A, B>
auto min(const A& a, const B& b) {
  using enum detail::Op;
  return detail::compute<detail::merged_kind<A, B>>({umin, smin, fmin}, a, b);
}

/// The larger operand. If one is NaN, the other.
template <Numbers A, Numbers B>
  requires detail::Traced<A, B>
auto max(const A& a, const B& b) {
  using enum detail::Op;
  return detail::compute<detail::merged_kind<A, B>>({umax, smax, fmax}, a, b);
}

// For two values of one type, these are preferred to std::min and std::max where both are visible.
template <Element T>
Val<T> min(const Val<T>& a, const Val<T>& b) {
  return Val<T>(tessel::min<Val<T>, Val<T>>(a, b).handle());
}

template <Element T>
Val<T> max(const Val<T>& a, const Val<T>& b) {
  return Val<T>(tessel::max<Val<T>, Val<T>>(a, b).handle());
}

template <Element T, unsigned N>
Simd<T, N> min(const Simd<T, N>& a, const Simd<T, N>& b) {
  return Simd<T, N>(tessel::min<Simd<T, N>, Simd<T, N>>(a, b).handle());
}

template <Element T, unsigned N>
Simd<T, N> max(const Simd<T, N>& a, const Simd<T, N>& b) {
  return Simd<T, N>(tessel::max<Simd<T, N>, Simd<T, N>>(a, b).handle());
}

/// `min(max(x, low), high)`.
template <Numbers X, Numbers L, Numbers H>
  requires detail::Traced<X, L, H>
auto clamp(const X& x, const L& low, const H& high) {
  using enum detail::Op;
  constexpr detail::Kind kind = detail::merged_kind3<X, L, H>;
  return detail::compute<kind>({umin, smin, fmin},
                               detail::compute<kind>({umax, smax, fmax}, x, low), high);
}

/// The magnitude. The lowest `I32` or `I64` stays as it is.
template <detail::Lanewise X>
auto abs(const X& x) {
  using T = detail::LaneOf<X>;
  if constexpr (FloatElement<T>) {
    return fabs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return max(+x, -x);
  } else {
    return +x;
  }
}

/// `a - b` where that is positive, else zero.
template <Numbers A, Numbers B>
  requires detail::Traced<A, B>
auto fdim(const A& a, const B& b) {
  using Result = detail::TypeOf<detail::floating(detail::merged_kind<A, B>)>;
  const auto x = cast<Result>(a);
  const auto y = cast<Result>(b);
  return select(x <= y, 0, x - y);
}

/// The value a fraction `t` of the way from `a` to `b`; exact at both ends.
template <Numbers A, Numbers B, Numbers T>
  requires detail::Traced<A, B, T>
auto lerp(const A& a, const B& b, const T& t) {
  const auto fraction = cast<detail::TypeOf<detail::floating(detail::merged_kind3<A, B, T>)>>(t);
  return fma(fraction, b, fma(-fraction, a, a));
}

/// The nearest integer, with halves rounded away from zero.
template <detail::Floats X>
auto lround(const X& x) {
  return cast<std::int64_t>(round(x));
}

/// The nearest integer, with halves rounded to even.
template <detail::Floats X>
auto lrint(const X& x) {
  return cast<std::int64_t>(rint(x));
}

template <detail::Floats X>
auto isnan(const X& x) {
  return x != x;
}

template <detail::Floats X>
auto isinf(const X& x) {
  return fabs(x) == __builtin_inf();
}

template <detail::Floats X>
auto isfinite(const X& x) {
  return fabs(x) < __builtin_inf();
}

template <detail::Floats X>
auto isnormal(const X& x) {
  using T = detail::LaneOf<X>;
  constexpr double smallest = sizeof(T) == 8          ? 0x1p-1022
                              : std::same_as<T, Half> ? 0x1p-14
                                                      : 0x1p-126;
  return isfinite(x) & (fabs(x) >= smallest);
}

template <detail::Floats X>
auto signbit(const X& x) {
  using T = detail::LaneOf<X>;
  using Wide = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  return bit_cast<std::conditional_t<sizeof(T) == 2, std::int16_t, Wide>>(x) < 0;
}

}  // namespace tessel
