// A stand-in for the device side of HIP, in plain C++17.
#pragma once

#define __global__
#define __device__
#define __host__
#define __constant__ const
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ __attribute__((loader_uninitialized)) static
#define __align__(bytes) __attribute__((aligned(bytes)))
// The keyword cannot follow the `static` of `__shared__`.
#define alignas(bytes) __align__(bytes)

#include "runtime.h"

// With no lines of their own, these functions report the line of the kernel that calls them.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
#include "hip/atomics.h"
#include "hip/math.h"
#include "hip/threads.h"

// The arguments of a kernel.
struct __Pointer {
  int region;
  template <class T>
  operator T*() const {
    return (T*)__stand_in_region(region);
  }
};

struct __Struct {
  int region;
  template <class T>
  operator T() const {
    return *(const T*)__stand_in_region(region);
  }
};
#pragma clang attribute pop

using size_t = unsigned long;
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;
