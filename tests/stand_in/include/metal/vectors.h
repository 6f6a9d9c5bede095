// Vectors. They are classes, as OpenCL's own reinterpret in a cast and compare to -1.
#pragma once

/// Returns a `Result` of N parts, of which `part(x)` is the first.
#define __RETURN_EACH(Result, part)                    \
  if constexpr (N == 2) {                              \
    return Result(part(x), part(y));                   \
  } else if constexpr (N == 3) {                       \
    return Result(part(x), part(y), part(z));          \
  } else {                                             \
    return Result(part(x), part(y), part(z), part(w)); \
  }

/// Indexing that keeps the address space of the object. A method cannot be qualified as `device`,
/// so a part of a `constant` object passes for `const device` too.
#define __INDEX_IN(object, space, Element) \
  space Element& operator[](long index) object { return ((space Element*)this)[index]; }
#define __INDEXING(Element)                         \
  __INDEX_IN(thread, thread, Element)               \
  __INDEX_IN(const thread, const thread, Element)   \
  __INDEX_IN(__global, device, Element)             \
  __INDEX_IN(const __global, const device, Element) \
  __INDEX_IN(threadgroup, threadgroup, Element)     \
  __INDEX_IN(const threadgroup, const threadgroup, Element)

namespace metal {

template <class T, int N, bool Packed = false>
struct vec;

template <class T, int N>
using packed_vec = vec<T, N, true>;

#define __SWIZZLE(name, count, ...)                                     \
  vec<T, count> __##name() const { return vec<T, count>(__VA_ARGS__); } \
  __declspec(property(get = __##name)) vec<T, count> name;

/// A vector converts by itself from a scalar and between packed and not, but not to other parts.
#define __VECTOR_MEMBERS(N, ...)                                                  \
  vec() = default;                                                                \
  template <class U, __If<__is_scalar_type<U>(), int> = 0>                        \
  constexpr vec(U all) : vec(vec<U, 4, true>(all, all, all, all), __Convert()) {} \
  constexpr vec(vec<T, N, !Packed> v) : vec(v, __Convert()) {}                    \
  template <class U, bool P, __If<!__is_same(T, U), int> = 0>                     \
  constexpr explicit vec(vec<U, N, P> v) : vec(v, __Convert()) {}                 \
  template <class V>                                                              \
  constexpr vec(V v, __Convert) : __VA_ARGS__ {}                                  \
  __SWIZZLE(xy, 2, x, y)                                                          \
  __SWIZZLE(yx, 2, y, x)                                                          \
  __INDEXING(T)

struct __Convert {};

template <class T, bool Packed>
struct alignas(sizeof(T) * (Packed ? 1 : 2)) vec<T, 2, Packed> {
  T x, y;
  constexpr vec(T a, T b) : x(a), y(b) {}
  __VECTOR_MEMBERS(2, x(T(v.x)), y(T(v.y)))
};

template <class T, bool Packed>
struct alignas(sizeof(T) * (Packed ? 1 : 4)) vec<T, 3, Packed> {
  T x, y, z;
  constexpr vec(T a, T b, T c) : x(a), y(b), z(c) {}
  constexpr vec(vec<T, 2> a, T c) : x(a.x), y(a.y), z(c) {}
  __VECTOR_MEMBERS(3, x(T(v.x)), y(T(v.y)), z(T(v.z)))
  __SWIZZLE(xyz, 3, x, y, z)
};

template <class T, bool Packed>
struct alignas(sizeof(T) * (Packed ? 1 : 4)) vec<T, 4, Packed> {
  T x, y, z, w;
  constexpr vec(T a, T b, T c, T d) : x(a), y(b), z(c), w(d) {}
  constexpr vec(vec<T, 2> a, vec<T, 2> b) : x(a.x), y(a.y), z(b.x), w(b.y) {}
  constexpr vec(vec<T, 2> a, T c, T d) : x(a.x), y(a.y), z(c), w(d) {}
  constexpr vec(vec<T, 3> a, T d) : x(a.x), y(a.y), z(a.z), w(d) {}
  __VECTOR_MEMBERS(4, x(T(v.x)), y(T(v.y)), z(T(v.z)), w(T(v.w)))
  __SWIZZLE(zw, 2, z, w)
  __SWIZZLE(xyz, 3, x, y, z)
  __SWIZZLE(xyzw, 4, x, y, z, w)
};

/// A scalar goes with a vector unless it is a float and the vector holds integers.
template <class T, class S, class Result>
using __IfScalarFor =
    __If<__is_integer<S>() || __is_one_of<S, T, bool>() || (__is_real<T>() && __is_real<S>()),
         Result>;

// The second form of each operator spreads its scalar and calls the first.
#define __BINARY(op, R, part)                                                 \
  template <class T, int N, bool P, bool Q>                                   \
  constexpr vec<R, N> operator op(vec<T, N, P> a, vec<T, N, Q> b) {           \
    using Part = R;                                                           \
    using Result = vec<R, N>;                                                 \
    __RETURN_EACH(Result, part)                                               \
  }                                                                           \
  template <class T, int N, bool P, class S>                                  \
  constexpr __IfScalarFor<T, S, vec<R, N>> operator op(vec<T, N, P> a, S b) { \
    return a op vec<T, N>(b);                                                 \
  }                                                                           \
  template <class T, int N, bool P, class S>                                  \
  constexpr __IfScalarFor<T, S, vec<R, N>> operator op(S a, vec<T, N, P> b) { \
    return vec<T, N>(a) op b;                                                 \
  }
#define __ARITHMETIC(op, part)                \
  __BINARY(op, T, part)                       \
  template <class T, int N, bool P, class B>  \
  void operator op##=(vec<T, N, P>& a, B b) { \
    a = a op b;                               \
  }
#define __UNARY(op, R, part)                        \
  template <class T, int N, bool P>                 \
  constexpr vec<R, N> operator op(vec<T, N, P> a) { \
    using Part = R;                                 \
    using Result = vec<R, N>;                       \
    __RETURN_EACH(Result, part)                     \
  }

#define __ADD(i) Part(a.i + b.i)
#define __SUBTRACT(i) Part(a.i - b.i)
#define __MULTIPLY(i) Part(a.i* b.i)
#define __DIVIDE(i) Part(a.i / b.i)
#define __REMAINDER(i) Part(a.i % b.i)
#define __AND(i) Part(a.i & b.i)
#define __OR(i) Part(a.i | b.i)
#define __XOR(i) Part(a.i ^ b.i)
#define __LEFT(i) Part(a.i << (b.i & (8 * sizeof(T) - 1)))
#define __RIGHT(i) Part(a.i >> (b.i & (8 * sizeof(T) - 1)))
#define __EQUAL(i) Part(a.i == b.i)
#define __UNEQUAL(i) Part(a.i != b.i)
#define __LESS(i) Part(a.i < b.i)
#define __AT_MOST(i) Part(a.i <= b.i)
#define __GREATER(i) Part(a.i > b.i)
#define __AT_LEAST(i) Part(a.i >= b.i)
#define __BOTH(i) Part(bool(a.i) & bool(b.i))
#define __EITHER(i) Part(bool(a.i) | bool(b.i))
#define __NEGATE(i) Part(-a.i)
#define __INVERT(i) Part(~a.i)
#define __NOT(i) Part(!a.i)

__ARITHMETIC(+, __ADD)
__ARITHMETIC(-, __SUBTRACT)
__ARITHMETIC(*, __MULTIPLY)
__ARITHMETIC(/, __DIVIDE)
__ARITHMETIC(%, __REMAINDER)
__ARITHMETIC(&, __AND)
__ARITHMETIC(|, __OR)
__ARITHMETIC(^, __XOR)
__ARITHMETIC(<<, __LEFT)
__ARITHMETIC(>>, __RIGHT)
__BINARY(==, bool, __EQUAL)
__BINARY(!=, bool, __UNEQUAL)
__BINARY(<, bool, __LESS)
__BINARY(<=, bool, __AT_MOST)
__BINARY(>, bool, __GREATER)
__BINARY(>=, bool, __AT_LEAST)
__BINARY(&&, bool, __BOTH)
__BINARY(||, bool, __EITHER)
__UNARY(-, T, __NEGATE)
__UNARY(~, T, __INVERT)
__UNARY(!, bool, __NOT)

}  // namespace metal

// Metal reserves the names of longer vectors.
#define __VECTOR_NAMES(T)                       \
  using T##8 = struct __Reserved;               \
  using T##16 = struct __Reserved;              \
  using T##2 = metal::vec<T, 2>;                \
  using T##3 = metal::vec<T, 3>;                \
  using T##4 = metal::vec<T, 4>;                \
  using packed_##T##2 = metal::vec<T, 2, true>; \
  using packed_##T##3 = metal::vec<T, 3, true>; \
  using packed_##T##4 = metal::vec<T, 4, true>;
__VECTOR_NAMES(bool)
__VECTOR_NAMES(char)
__VECTOR_NAMES(uchar)
__VECTOR_NAMES(short)
__VECTOR_NAMES(ushort)
__VECTOR_NAMES(int)
__VECTOR_NAMES(uint)
__VECTOR_NAMES(long)
__VECTOR_NAMES(ulong)
__VECTOR_NAMES(half)
__VECTOR_NAMES(bfloat)
__VECTOR_NAMES(float)
