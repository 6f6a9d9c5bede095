// Each count is a multiple of a block, so no kernel tests its index.
#include "everyday/nvcc.hpp"
#include "kernels/peers/device_memory.h"

namespace bench::everyday::nvcc {
namespace {

constexpr unsigned warp_lanes = 32;
constexpr unsigned block_threads = 256;

__device__ unsigned global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <unsigned Lanes>
__global__ void product_by(float* __restrict__ y, const unsigned* __restrict__ starts,
                           const unsigned* __restrict__ columns, const float* __restrict__ values,
                           const float* __restrict__ x) {
  const unsigned row = global_id() / Lanes;
  const unsigned lane = threadIdx.x % Lanes;
  float sum = 0;
  for (unsigned i = starts[row] + lane, end = starts[row + 1]; i < end; i += Lanes)
    sum += values[i] * x[columns[i]];
  for (unsigned other = Lanes / 2; other > 0; other /= 2) sum += __shfl_xor_sync(~0U, sum, other);
  if (lane == 0) y[row] = sum;
}

/// It moves 16 bytes at a time.
struct alignas(16) AlignedParticle : Particle {};

__global__ void step(AlignedParticle* particles) {
  AlignedParticle particle = particles[global_id()];
  advance(particle);
  particles[global_id()] = particle;
}

__device__ float2 times(float2 a, float2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__global__ void multiply(float2* __restrict__ product, const float2* __restrict__ a,
                         const float2* __restrict__ b) {
  product[global_id()] = times(a[global_id()], b[global_id()]);
}

__device__ void butterfly(float2* __restrict__ out, const float2* __restrict__ in,
                          const float2* __restrict__ roots, unsigned size, unsigned half,
                          unsigned i) {
  const unsigned phase = i & (half - 1);
  const float2 even = in[i];
  const float2 odd = times(in[i + size / 2], roots[half + phase]);
  out[2 * i - phase] = {even.x + odd.x, even.y + odd.y};
  out[2 * i - phase + half] = {even.x - odd.x, even.y - odd.y};
}

__global__ void pass(float2* __restrict__ out, const float2* __restrict__ in,
                     const float2* __restrict__ roots, unsigned size, unsigned half) {
  butterfly(out, in, roots, size, half, global_id());
}

__global__ void transform(float2* __restrict__ out, const float2* __restrict__ in,
                          const float2* __restrict__ roots) {
  __shared__ float2 room[2][run_length];
  const float2* source = in + blockIdx.x * run_length;
#pragma unroll
  for (unsigned half = 1, side = 0; half < run_length; half *= 2, side = 1 - side) {
    const bool is_last = 2 * half == run_length;
    float2* target = is_last ? out + blockIdx.x * run_length : room[side];
    butterfly(target, source, roots, run_length, half, threadIdx.x);
    if (!is_last) __syncthreads();
    source = target;
  }
}

float2* pairs(Complex* numbers) { return reinterpret_cast<float2*>(numbers); }
const float2* pairs(const Complex* numbers) { return reinterpret_cast<const float2*>(numbers); }

}  // namespace

void sparse_product(float* y, unsigned rows, const unsigned* starts, const unsigned* columns,
                    const float* values, const float* x, bool by_warps) {
  const auto kernel = by_warps ? product_by<warp_lanes> : product_by<1>;
  const unsigned blocks = rows * (by_warps ? warp_lanes : 1) / block_threads;
  kernel<<<blocks, block_threads>>>(y, starts, columns, values, x);
}

void step_particles(Particle* particles, unsigned count) {
  step<<<count / block_threads, block_threads>>>(static_cast<AlignedParticle*>(particles));
}

void complex_product(Complex* product, unsigned count, const Complex* a, const Complex* b) {
  multiply<<<count / block_threads, block_threads>>>(pairs(product), pairs(a), pairs(b));
}

void transform_pass(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    unsigned half) {
  pass<<<size / 2 / block_threads, block_threads>>>(pairs(out), pairs(in), pairs(roots), size,
                                                    half);
}

void transform_runs(Complex* out, const Complex* in, const Complex* roots, unsigned runs) {
  transform<<<runs, run_length / 2>>>(pairs(out), pairs(in), pairs(roots));
}

void wait() {
  kernels::require(cudaGetLastError());
  kernels::wait_for_gpu();
}

}  // namespace bench::everyday::nvcc
