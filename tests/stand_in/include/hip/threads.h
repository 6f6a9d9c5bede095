// Positions, barriers, fences and the exchanges of a warp.
#pragma once

#ifdef __GFX9__
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif

template <int First>
struct __Axes {
  unsigned __x() const { return __stand_in_index(First); }
  unsigned __y() const { return __stand_in_index(First + 1); }
  unsigned __z() const { return __stand_in_index(First + 2); }
  __declspec(property(get = __x)) unsigned x;
  __declspec(property(get = __y)) unsigned y;
  __declspec(property(get = __z)) unsigned z;
};
constexpr __Axes<0> threadIdx;
constexpr __Axes<3> blockIdx;
constexpr __Axes<6> blockDim;
constexpr __Axes<9> gridDim;

constexpr int __all_memory = 3;

inline int __syncthreads_count(int vote) { return __stand_in_barrier(0, __all_memory, vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline void __syncthreads() { __syncthreads_count(0); }

inline void __threadfence_block() { __stand_in_fence(__all_memory, true); }
inline void __threadfence() { __threadfence_block(); }
inline void __threadfence_system() { __threadfence_block(); }

/// It orders no memory: that takes a fence before it and one after.
#define __builtin_amdgcn_wave_barrier() __stand_in_warp_barrier(0, 0)

template <int Order, bool WithinWarp, bool BeyondWarp>
void __fence() {
  static_assert(Order >= __ATOMIC_ACQUIRE && Order <= __ATOMIC_SEQ_CST, "not an order of fences");
  static_assert(WithinWarp || BeyondWarp, "not a scope of fences");
  __stand_in_fence(__all_memory, BeyondWarp);
}
#define __SAME(a, b) (__builtin_strcmp(a, b) == 0)
#define __builtin_amdgcn_fence(order, scope) \
  __fence<order, __SAME(scope, "wavefront"), \
          __SAME(scope, "workgroup") || __SAME(scope, "agent") || __SAME(scope, "")>()

inline unsigned __lane_id() { return __stand_in_index(12) % warpSize; }

inline unsigned long long __ballot(int vote) { return __gather(vote).nonzero; }
inline int __any(int vote) { return __ballot(vote) != 0; }
inline int __all(int vote) { return !__any(!vote); }

/// Reads lane `source` of this lane's segment of `width` lanes, or its own if that is outside.
template <class T>
T __read_lane(T value, unsigned source, int width) {
  unsigned own = __lane_id();
  unsigned lane = source < unsigned(width) ? (own & -width) + source : own;
  return __from_bits<T>(__gather(__bits_of(value)).values[lane % 64]);
}

#define __SHUFFLE(T, name, source)                      \
  inline T name(T value, int n, int width = warpSize) { \
    unsigned own = __lane_id() % width;                 \
    return __read_lane(value, source, width);           \
  }
#define __SHUFFLES(T)                  \
  __SHUFFLE(T, __shfl, n&(width - 1)); \
  __SHUFFLE(T, __shfl_xor, own ^ n);   \
  __SHUFFLE(T, __shfl_up, own - n);    \
  __SHUFFLE(T, __shfl_down, own + n)
__SHUFFLES(int);
__SHUFFLES(unsigned);
__SHUFFLES(long);
__SHUFFLES(unsigned long);
__SHUFFLES(long long);
__SHUFFLES(unsigned long long);
__SHUFFLES(float);
__SHUFFLES(double);
