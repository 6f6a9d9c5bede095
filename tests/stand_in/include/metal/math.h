// Functions of numbers. They are overloads, not templates, so that a call with mixed types is as
// ambiguous here as it is in Metal. None takes a bfloat, except by its widening to float.
#pragma once

// Vector forms apply the scalar form of the same name to each part.
#define __LIFT_1(name)                                             \
  template <class T, int N, bool P, class R = decltype(name(T()))> \
  __If<!__is_same(T, bfloat), vec<R, N>> name(vec<T, N, P> a) {    \
    vec<R, N> result;                                              \
    for (int i = 0; i < N; ++i) result[i] = name(a[i]);            \
    return result;                                                 \
  }
#define __LIFT_2(name)                                                                   \
  template <class T, int N, bool P, class = decltype(name(T(), T()))>                    \
  __If<!__is_same(T, bfloat), vec<T, N>> name(vec<T, N, P> a, __If<true, vec<T, N>> b) { \
    for (int i = 0; i < N; ++i) b[i] = name(a[i], b[i]);                                 \
    return b;                                                                            \
  }
#define __LIFT_3(name)                                                                 \
  template <class T, int N, bool P, class = decltype(name(T(), T(), T()))>             \
  __If<!__is_same(T, bfloat), vec<T, N>> name(vec<T, N, P> a, __If<true, vec<T, N>> b, \
                                              __If<true, vec<T, N>> c) {               \
    for (int i = 0; i < N; ++i) c[i] = name(a[i], b[i], c[i]);                         \
    return c;                                                                          \
  }

#define __SCALAR_1(T, name, value) \
  inline T name(T a) { return value; }
#define __SCALAR_2(T, name, value) \
  inline T name(T a, T b) { return value; }
#define __SCALAR_3(T, name, value) \
  inline T name(T a, T b, T c) { return value; }

#define __FLOAT(count, name, value) __SCALAR_##count(float, name, value) __LIFT_##count(name)
#define __REAL(count, name, value) __SCALAR_##count(half, name, value) __FLOAT(count, name, value)
#define __INTEGER_SCALARS(count, name, value) \
  __SCALAR_##count(char, name, value);        \
  __SCALAR_##count(uchar, name, value);       \
  __SCALAR_##count(short, name, value);       \
  __SCALAR_##count(ushort, name, value);      \
  __SCALAR_##count(int, name, value);         \
  __SCALAR_##count(uint, name, value);        \
  __SCALAR_##count(long, name, value);        \
  __SCALAR_##count(ulong, name, value)
#define __INTEGER(count, name, value) __INTEGER_SCALARS(count, name, value) __LIFT_##count(name)

/// The functions that metal, metal::precise and metal::fast all have.
#define __MATH(DEFINE)                                            \
  DEFINE(1, sqrt, __builtin_sqrtf(a));                            \
  DEFINE(1, rsqrt, 1 / __builtin_sqrtf(a));                       \
  DEFINE(1, exp, __builtin_expf(a));                              \
  DEFINE(1, exp2, __builtin_exp2f(a));                            \
  DEFINE(1, log, __builtin_logf(a));                              \
  DEFINE(1, log2, __builtin_log2f(a));                            \
  DEFINE(1, sin, __builtin_sinf(a));                              \
  DEFINE(1, cos, __builtin_cosf(a));                              \
  DEFINE(1, tan, __builtin_tanf(a));                              \
  DEFINE(1, tanh, __builtin_tanhf(a));                            \
  DEFINE(1, floor, __builtin_floorf(a));                          \
  DEFINE(1, ceil, __builtin_ceilf(a));                            \
  DEFINE(1, trunc, __builtin_truncf(a));                          \
  DEFINE(1, rint, __builtin_rintf(a));                            \
  DEFINE(1, round, __builtin_roundf(a));                          \
  DEFINE(1, fabs, __builtin_elementwise_abs(a));                  \
  DEFINE(1, abs, __builtin_elementwise_abs(a));                   \
  DEFINE(1, saturate, __builtin_fminf(__builtin_fmaxf(a, 0), 1)); \
  DEFINE(2, divide, a / b);                                       \
  DEFINE(2, pow, __builtin_powf(a, b));                           \
  DEFINE(2, fmod, __builtin_fmodf(a, b));                         \
  DEFINE(2, copysign, __builtin_copysignf(a, b));                 \
  DEFINE(2, fmin, __builtin_fminf(a, b));                         \
  DEFINE(2, fmax, __builtin_fmaxf(a, b));                         \
  DEFINE(2, min, __builtin_fminf(a, b));                          \
  DEFINE(2, max, __builtin_fmaxf(a, b));                          \
  DEFINE(3, clamp, __builtin_fminf(__builtin_fmaxf(a, b), c));    \
  DEFINE(3, fma, sizeof(a) == 4 ? __builtin_fmaf(a, b, c) : __stand_in_narrow_fma(a, b, c))

#define __WIDTH (8 * int(sizeof(a)))
#define __BITS (ulong(a) & ~0ul >> (64 - __WIDTH))

namespace metal {

template <class T>
T __high_product(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    return ulong(a) * ulong(b) >> __WIDTH;
  } else {
    ulong low = (a & 0xffffffff) * (ulong(b) >> 32) + (ulong(uint(a)) * uint(b) >> 32);
    ulong middle = (ulong(a) >> 32) * uint(b) + uint(low);
    ulong high = (ulong(a) >> 32) * (ulong(b) >> 32) + (low >> 32) + (middle >> 32);
    return high - (a < 0 ? b : 0) - (b < 0 ? a : 0);
  }
}

__INTEGER_SCALARS(1, abs, a < 0 ? -a : a)
__INTEGER_SCALARS(2, min, b < a ? b : a)
__INTEGER_SCALARS(2, max, a < b ? b : a)
__INTEGER_SCALARS(3, clamp, min(max(a, b), c))
__INTEGER(1, popcount, __builtin_popcountl(__BITS))
__INTEGER(1, clz, a == 0 ? __WIDTH : __builtin_clzl(__BITS) - (64 - __WIDTH))
__INTEGER(1, ctz, a == 0 ? __WIDTH : __builtin_ctzl(__BITS))
__INTEGER(1, reverse_bits, __builtin_bitreverse64(__BITS) >> (64 - __WIDTH))
__INTEGER(2, mulhi, __high_product(a, b))
__INTEGER(2, rotate, __BITS << (b & (__WIDTH - 1)) | __BITS >> (-b & (__WIDTH - 1)))

template <class T>
__If<__is_integer<T>(), T> extract_bits(T a, uint offset, uint bits) {
  return bits == 0 ? 0 : T(__BITS << (__WIDTH - offset - bits)) >> (__WIDTH - bits);
}

template <class T>
__If<__is_integer<T>(), T> insert_bits(T base, T insert, uint offset, uint bits) {
  ulong field = bits == 0 ? 0 : ~0ul >> (64 - bits) << offset;
  return (base & ~field) | (ulong(insert) << offset & field);
}

__MATH(__REAL);

namespace precise {
__MATH(__FLOAT);
}

namespace fast {
__MATH(__FLOAT);
}

#define __PREDICATE(name)                                         \
  inline bool name(float a) { return __builtin_##name(a); }       \
  inline bool name(half a) { return __builtin_##name(float(a)); } \
  __LIFT_1(name)
__PREDICATE(isnan)
__PREDICATE(isinf)
__PREDICATE(isfinite)
__PREDICATE(signbit)

#define __SELECT(T) \
  inline T select(T a, T b, bool second) { return second ? b : a; }
__SELECT(bool)
__SELECT(char)
__SELECT(uchar)
__SELECT(short)
__SELECT(ushort)
__SELECT(int)
__SELECT(uint)
__SELECT(long)
__SELECT(ulong)
__SELECT(half)
__SELECT(float)

template <class T, int N>
vec<T, N> select(vec<T, N> a, vec<T, N> b, __If<true, vec<bool, N>> second) {
  for (int i = 0; i < N; ++i) a[i] = select(a[i], b[i], second[i]);
  return a;
}

template <int N>
bool any(vec<bool, N> a) {
  return a.x | a.y | a[N - 2] | a[N - 1];
}

template <int N>
bool all(vec<bool, N> a) {
  return !any(!a);
}

template <class T, int N>
__If<__is_real<T>(), T> dot(vec<T, N> a, vec<T, N> b) {
  T sum = a.x * b.x;
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace metal
