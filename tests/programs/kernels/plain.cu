// Kernels that nvcc and clang both compile, with no header.
#ifdef __clang__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#include <__clang_cuda_builtin_vars.h>
extern "C" __device__ int printf(const char*, ...);
#else
#include <cstdio>
#endif

struct Pair {
  char tag;
  double value;
};

__device__ __attribute__((noinline)) Pair collatz(long long n) {
  if (n <= 1) return {'x', 0};
  const Pair rest = collatz(n % 2 == 0 ? n / 2 : 3 * n + 1);
  return {rest.tag, rest.value + 1};
}

extern "C" __global__ void steps(const int* in, int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = static_cast<int>(collatz(in[threadIdx.x]).value);
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
  if (threadIdx.x == 0) printf("%s %d %.1f\n", "first", tile[26], 0.5);
}

extern "C" __global__ void racy(const int* in, int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  tile[threadIdx.x] += tile[63 - threadIdx.x];  // the race
  out[threadIdx.x] = tile[threadIdx.x];
}

extern "C" __global__ void skips(const int* in, int* out) {
  if (threadIdx.x < 16) __syncthreads();
  out[threadIdx.x] = in[threadIdx.x];
}
