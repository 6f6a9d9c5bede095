// Scalar types, and reinterpretation.
#pragma once

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using int8_t = signed char;
using uint8_t = uchar;
using int16_t = short;
using uint16_t = ushort;
using int32_t = int;
using uint32_t = uint;
using int64_t = long;
using uint64_t = ulong;
using size_t = ulong;
using ptrdiff_t = long;
using intptr_t = long;
using uintptr_t = ulong;

template <class T>
constexpr bool __is_integer() {
  return __is_one_of<T, char, signed char, uchar, short, ushort, int, uint, long, ulong>();
}

template <class T>
constexpr bool __is_real() {
  return __is_one_of<T, half, float>();
}

/// Widens to float by itself. Floats narrow to it only when told to.
struct bfloat {
  ushort __bits;

  bfloat() = default;
  constexpr explicit bfloat(float value) : __bits(__narrow(value)) {}
  constexpr explicit bfloat(half value) : __bits(__narrow(value)) {}
  template <class T, __If<__is_integer<T>() || __is_same(T, bool), int> = 0>
  constexpr bfloat(T value) : __bits(__narrow(__rounded_to_odd(value))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint(__bits) << 16); }

  static constexpr ushort __narrow(float value) {
    uint bits = __builtin_bit_cast(uint, value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }

  template <class T>
  static constexpr float __rounded_to_odd(T value) {
    ulong size = value < T(0) ? -ulong(value) : ulong(value);
    ulong lost = ~0ul >> __builtin_clzl(size | 1) >> 24;
    float kept = (size & ~lost) | (size & lost ? lost + 1 : 0);
    return value < T(0) ? -kept : kept;
  }
};

template <class A, class B>
using __IfBfloat = __If<(__is_same(A, bfloat) && (__is_same(B, bfloat) || __is_integer<B>())) ||
                            (__is_integer<A>() && __is_same(B, bfloat)),
                        bfloat>;

#define __BFLOAT_OPERATOR(op)                            \
  template <class A, class B>                            \
  constexpr __IfBfloat<A, B> operator op(A a, B b) {     \
    return bfloat(float(bfloat(a)) op float(bfloat(b))); \
  }                                                      \
  inline void operator op##=(bfloat& a, bfloat b) { a = a op b; }
__BFLOAT_OPERATOR(+)
__BFLOAT_OPERATOR(-)
__BFLOAT_OPERATOR(*)
__BFLOAT_OPERATOR(/)

template <class T>
constexpr __IfBfloat<T, T> operator-(T a) {
  return bfloat(-float(a));
}

template <class T>
constexpr bool __is_scalar_type() {
  return __is_integer<T>() || __is_one_of<T, bool, half, float, bfloat>();
}

template <class To, class From>
constexpr To as_type(From value) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs two types of one size");
  static_assert(!__is_pointer(To) && !__is_pointer(From), "as_type does not take pointers");
  return __builtin_bit_cast(To, value);
}

#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_inff()
#define NAN __builtin_nanf("")
#define MAXFLOAT __FLT_MAX__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX 0xffffffffu
