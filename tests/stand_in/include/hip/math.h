// Functions of numbers and of their bits.
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

inline unsigned __popc(unsigned a) { return __builtin_popcount(a); }
inline unsigned __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __clz(int a) { return a == 0 ? 32 : __builtin_clz(a); }
inline int __clzll(long long a) { return a == 0 ? 64 : __builtin_clzll(a); }
inline unsigned __ffs(int a) { return __builtin_ffs(a); }
inline unsigned __ffs(unsigned a) { return __builtin_ffs(a); }
inline unsigned __ffsll(long long a) { return __builtin_ffsll(a); }
inline unsigned __ffsll(unsigned long long a) { return __builtin_ffsll(a); }
inline unsigned __brev(unsigned a) { return __builtin_bitreverse32(a); }
inline unsigned long long __brevll(unsigned long long a) { return __builtin_bitreverse64(a); }
inline int __mulhi(int a, int b) { return long(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

#define __REINTERPRET(name, To, From) \
  inline To name(From a) { return __builtin_bit_cast(To, a); }
__REINTERPRET(__float_as_int, int, float);
__REINTERPRET(__float_as_uint, unsigned, float);
__REINTERPRET(__int_as_float, float, int);
__REINTERPRET(__uint_as_float, float, unsigned);
__REINTERPRET(__double_as_longlong, long long, double);
__REINTERPRET(__longlong_as_double, double, long long);

#define __EXTREMES(T)                              \
  inline T min(T a, T b) { return b < a ? b : a; } \
  inline T max(T a, T b) { return a < b ? b : a; }
__EXTREMES(int);
__EXTREMES(unsigned);
__EXTREMES(long);
__EXTREMES(unsigned long);
__EXTREMES(long long);
__EXTREMES(unsigned long long);
inline int abs(int a) { return a < 0 ? -a : a; }
inline long long llabs(long long a) { return a < 0 ? -a : a; }

#define __FORM_1(T, name, builtin) \
  inline T name(T a) { return builtin(a); }
#define __FORM_2(T, name, builtin) \
  inline T name(T a, T b) { return builtin(a, b); }
#define __FORM_3(T, name, builtin) \
  inline T name(T a, T b, T c) { return builtin(a, b, c); }
#define __OVERLOADS(count, name, builtin)  \
  __FORM_##count(float, name, builtin##f); \
  __FORM_##count(double, name, builtin)
#define __LIBM(count, name)                            \
  __FORM_##count(float, name##f, __builtin_##name##f); \
  __OVERLOADS(count, name, __builtin_##name)
__LIBM(1, sqrt);
__LIBM(1, exp);
__LIBM(1, exp2);
__LIBM(1, log);
__LIBM(1, log2);
__LIBM(1, sin);
__LIBM(1, cos);
__LIBM(1, tan);
__LIBM(1, tanh);
__LIBM(1, floor);
__LIBM(1, ceil);
__LIBM(1, trunc);
__LIBM(1, rint);
__LIBM(1, round);
__LIBM(1, fabs);
__LIBM(2, copysign);
__LIBM(2, fmin);
__LIBM(2, fmax);
__LIBM(2, fmod);
__LIBM(2, pow);
__LIBM(3, fma);
__OVERLOADS(2, min, __builtin_fmin);
__OVERLOADS(2, max, __builtin_fmax);

inline float rsqrtf(float a) { return 1 / sqrtf(a); }
inline double rsqrt(double a) { return 1 / sqrt(a); }
inline bool isnan(float a) { return a != a; }
inline bool isnan(double a) { return a != a; }

// What a GPU approximates is exact here.
__FORM_1(float, __expf, expf);
__FORM_1(float, __logf, logf);
__FORM_1(float, __log2f, log2f);
__FORM_1(float, __sinf, sinf);
__FORM_1(float, __cosf, cosf);
inline float __fdividef(float a, float b) { return a / b; }
