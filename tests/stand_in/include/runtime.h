// What shader code may ask of the host. The instrumenter fills in each `site`.
#pragma once

extern "C" {
/// Axes 0 to 2 of: the thread in its group (0), the group in the grid (3), the size of a group
/// (6) and the number of groups (9). 12 is the flat index of the thread in its group.
unsigned __stand_in_index(int which);
/// The address of a region of memory that the launch binds.
unsigned long __stand_in_region(int index);
/// `spaces` has 1 for device and 2 for threadgroup memory. Gives the number of true predicates.
int __stand_in_barrier(int site, int spaces, int predicate);
void __stand_in_warp_barrier(int site, int spaces);
void __stand_in_fence(int spaces, int beyond_warp);
/// Gives the address of a `__Gathered`. The active lanes must agree on `uniform`.
unsigned long __stand_in_gather(int site, unsigned long value, unsigned long uniform);
/// All 32 lanes must arrive, and agree on `uniform`.
void __stand_in_whole_warp(int site, unsigned long uniform);
/// Takes a lane's two elements of each of A, B and C. Gives the bits of its two of A * B + C.
unsigned long __stand_in_multiply(int site, float, float, float, float, float, float);
/// a * b + c of narrow floats, such that narrowing it rounds as if once.
float __stand_in_narrow_fma(float a, float b, float c);
}

struct __Gathered {
  unsigned long values[64];
  unsigned long active;
  unsigned long nonzero;
};

template <bool Condition, class T = void>
struct __EnableIf {};
template <class T>
struct __EnableIf<true, T> {
  using Type = T;
};
template <bool Condition, class T = void>
using __If = typename __EnableIf<Condition, T>::Type;

template <class T, class... Others>
constexpr bool __is_one_of() {
  return (__is_same(T, Others) || ...);
}

template <class T>
__attribute__((nodebug)) unsigned long __bits_of(T value) {
  unsigned long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
__attribute__((nodebug)) T __from_bits(unsigned long bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

__attribute__((nodebug)) inline const __Gathered& __gather(unsigned long value,
                                                           unsigned long uniform = 0) {
  return *(const __Gathered*)__stand_in_gather(0, value, uniform);
}
