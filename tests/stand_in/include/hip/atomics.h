// Atomics. Threads change places only before a volatile load, so a volatile load and the store
// after it are one step.
#pragma once

#define __UPDATE_NAMED(T, name, updated) \
  inline T name(T* address, T b) {       \
    T a = *(volatile T*)address;         \
    *(volatile T*)address = updated;     \
    return a;                            \
  }
#define __UPDATE(T, name, updated)  \
  __UPDATE_NAMED(T, name, updated); \
  __UPDATE_NAMED(T, name##_system, updated)

#define __COMPARE_AND_SWAP(T, name)                                               \
  inline T name(T* address, T expected, T desired) {                              \
    T found = *(volatile T*)address;                                              \
    if (__bits_of(found) == __bits_of(expected)) *(volatile T*)address = desired; \
    return found;                                                                 \
  }

#define __ORDERING_ATOMICS(T)                      \
  __UPDATE(T, atomicMin, b < a || a != a ? b : a); \
  __UPDATE(T, atomicMax, b > a || a != a ? b : a)
#define __NUMBER_ATOMICS(T)         \
  __ORDERING_ATOMICS(T);            \
  __UPDATE(T, atomicAdd, a + b);    \
  __UPDATE(T, atomicSub, a - b);    \
  __UPDATE(T, atomicExch, b);       \
  __COMPARE_AND_SWAP(T, atomicCAS); \
  __COMPARE_AND_SWAP(T, atomicCAS_system)
#define __INTEGER_ATOMICS(T)    \
  __NUMBER_ATOMICS(T);          \
  __UPDATE(T, atomicAnd, a& b); \
  __UPDATE(T, atomicOr, a | b); \
  __UPDATE(T, atomicXor, a ^ b)

__INTEGER_ATOMICS(int);
__INTEGER_ATOMICS(unsigned);
__INTEGER_ATOMICS(unsigned long);
__INTEGER_ATOMICS(unsigned long long);
__ORDERING_ATOMICS(long long);
__NUMBER_ATOMICS(float);
__NUMBER_ATOMICS(double);
