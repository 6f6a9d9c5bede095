// The cases in CUDA C++, with the same tiles as Tessel's kernels use on a GPU.
#include <cuda.h>
#include <cuda_runtime.h>

#include <string>

#include "compiler/constants.h"
#include "compiler/peers/peers.hpp"
#include "compiler/tiles.hpp"

namespace bench {
namespace {

constexpr unsigned warp_lanes = 32;
constexpr unsigned block_threads = gpu_tiles.chunk_threads;
constexpr unsigned stencil_rows = gpu_tiles.stencil_rows;
constexpr unsigned matmul_sums = gpu_tiles.matmul_sums;
constexpr unsigned matmul_side = matmul_threads * matmul_sums;
constexpr unsigned matmul_depth = gpu_tiles.matmul_depth;
static_assert(gpu_tiles.run == 4, "a run is one float4");

__device__ unsigned global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void saxpy(const float4* __restrict__ xs, const float4* __restrict__ ys,
                      float4* __restrict__ out) {
  const float4 x = xs[global_id()];
  const float4 y = ys[global_id()];
  out[global_id()] = {SAXPY_SCALE * x.x + y.x, SAXPY_SCALE * x.y + y.y, SAXPY_SCALE * x.z + y.z,
                      SAXPY_SCALE * x.w + y.w};
}

__device__ float gelu_of(float x) { return 0.5f * x * (1 + erff(x * SQRT_HALF)); }

__global__ void gelu(const float4* __restrict__ in, float4* __restrict__ out) {
  const float4 x = in[global_id()];
  out[global_id()] = {gelu_of(x.x), gelu_of(x.y), gelu_of(x.z), gelu_of(x.w)};
}

__device__ float normal_cdf(float d) {
  const float k = 1 / (1 + TAIL_SCALE * fabsf(d));
  const float tail = NORMAL_PEAK * expf(-0.5f * d * d) * TAIL_POLYNOMIAL(k);
  return d > 0 ? 1 - tail : tail;
}

__device__ void price(float spot, float strike, float years, float& call, float& put) {
  const float spread = VOLATILITY * sqrtf(years);
  const float d = (logf(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
  const float discounted = strike * expf(-INTEREST * years);
  call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
  put = call - spot + discounted;
}

__global__ void black_scholes(const float4* __restrict__ spots, const float4* __restrict__ strikes,
                              const float4* __restrict__ terms, float4* __restrict__ out,
                              unsigned n) {
  const unsigned i = global_id();
  const float4 spot = spots[i];
  const float4 strike = strikes[i];
  const float4 years = terms[i];
  float4 call;
  float4 put;
  price(spot.x, strike.x, years.x, call.x, put.x);
  price(spot.y, strike.y, years.y, call.y, put.y);
  price(spot.z, strike.z, years.z, call.z, put.z);
  price(spot.w, strike.w, years.w, call.w, put.w);
  out[i] = call;
  out[n / 4 + i] = put;
}

__global__ void mandelbrot(unsigned* __restrict__ out, unsigned n, float pixel) {
  const float cx = MANDELBROT_LEFT + static_cast<float>(global_id()) * pixel;
  const float cy = MANDELBROT_TOP + static_cast<float>(blockIdx.y) * pixel;
  float x = 0;
  float y = 0;
  unsigned steps = 0;
  while (steps < MANDELBROT_STEPS && x * x + y * y <= 4) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    ++steps;
  }
  out[blockIdx.y * n + global_id()] = steps;
}

__global__ void n_body(const float4* __restrict__ bodies, float* __restrict__ out, unsigned n) {
  const unsigned i = global_id();
  const float4 self = bodies[i];
  float3 pull{};
  for (unsigned j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    const float3 d{other.x - self.x, other.y - self.y, other.z - self.z};
    const float inverse = rsqrtf(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z);
    const float strength = other.w * inverse * inverse * inverse;
    pull.x += d.x * strength;
    pull.y += d.y * strength;
    pull.z += d.z * strength;
  }
  out[i] = pull.x;
  out[n + i] = pull.y;
  out[2 * n + i] = pull.z;
}

__global__ void stencil(const float* __restrict__ in, float* __restrict__ out, unsigned n) {
  const unsigned pitch = n + 2;
#pragma unroll
  for (unsigned row = 0; row < stencil_rows; ++row) {
    const unsigned y = blockIdx.y * stencil_rows + row;
    const float* at = in + ((y + 1) * pitch + global_id() + 1);
    out[y * n + global_id()] =
        STENCIL_WEIGHT * (*(at - pitch) + at[-1] + at[0] + at[1] + at[pitch]);
  }
}

__global__ void reduction(const float4* __restrict__ in, float* __restrict__ out) {
  __shared__ float partial[block_threads / warp_lanes];
  float sum = 0;
  for (unsigned i = 0; i < CHUNK / 4; i += block_threads) {
    const float4 x = in[blockIdx.x * (CHUNK / 4) + i + threadIdx.x];
    sum = sum + x.x + x.y + x.z + x.w;
  }
  for (int lane = warp_lanes / 2; lane > 0; lane /= 2) sum += __shfl_xor_sync(~0U, sum, lane);
  if (threadIdx.x % warp_lanes == 0) partial[threadIdx.x / warp_lanes] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < block_threads / warp_lanes; ++warp) sum += partial[warp];
  out[blockIdx.x] = sum;
}

__global__ void histogram(const float4* __restrict__ in, unsigned* __restrict__ out) {
  static_assert(BINS == block_threads);
  __shared__ unsigned counts[BINS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = 0; i < CHUNK / 4; i += block_threads) {
    const float4 x = in[blockIdx.x * (CHUNK / 4) + i + threadIdx.x];
    for (float value : {x.x, x.y, x.z, x.w}) atomicAdd(&counts[static_cast<int>(value * BINS)], 1);
  }
  __syncthreads();
  atomicAdd(&out[threadIdx.x], counts[threadIdx.x]);
}

__global__ void transpose(const float* __restrict__ in, float* __restrict__ out, unsigned n) {
  __shared__ float tile[TRANSPOSE_TILE][TRANSPOSE_TILE + 1];
  const unsigned top = blockIdx.y * TRANSPOSE_TILE;
  const unsigned left = blockIdx.x * TRANSPOSE_TILE;
#pragma unroll
  for (unsigned row = 0; row < TRANSPOSE_TILE; row += transpose_rows) {
    const unsigned y = row + threadIdx.y;
    tile[y][threadIdx.x] = in[(top + y) * n + left + threadIdx.x];
  }
  __syncthreads();
#pragma unroll
  for (unsigned row = 0; row < TRANSPOSE_TILE; row += transpose_rows) {
    const unsigned y = row + threadIdx.y;
    out[(left + y) * n + top + threadIdx.x] = tile[threadIdx.x][y];
  }
}

__global__ void __launch_bounds__(block_threads)
    matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out,
           unsigned n) {
  static_assert(matmul_depth == matmul_threads);
  __shared__ __align__(16) float a_tile[matmul_side][matmul_depth];
  __shared__ __align__(16) float b_tile[matmul_depth][matmul_side];
  const unsigned top = blockIdx.y * matmul_side;
  const unsigned left = blockIdx.x * matmul_side;
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  float sums[matmul_sums][matmul_sums] = {};
  for (unsigned depth = 0; depth < n; depth += matmul_depth) {
#pragma unroll
    for (unsigned i = 0; i < matmul_side; i += matmul_threads) {
      a_tile[y + i][x] = a[(top + y + i) * n + depth + x];
      b_tile[y][x + i] = b[(depth + y) * n + left + x + i];
    }
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < matmul_depth; ++k) {
      for (unsigned i = 0; i < matmul_sums; ++i) {
        for (unsigned j = 0; j < matmul_sums; ++j) {
          sums[i][j] += a_tile[y + i * matmul_threads][k] * b_tile[k][x + j * matmul_threads];
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned i = 0; i < matmul_sums; ++i) {
    for (unsigned j = 0; j < matmul_sums; ++j) {
      out[(top + y + i * matmul_threads) * n + left + x + j * matmul_threads] = sums[i][j];
    }
  }
}

__global__ void store_ids(unsigned* out) { out[global_id()] = global_id(); }

void require(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

void wait() {
  require(cudaGetLastError());
  require(cudaStreamSynchronize(cudaStreamPerThread));
}

// Zeroed device memory, which converts to the pointer that a kernel wants.
struct Memory {
  Memory() = default;
  explicit Memory(std::size_t bytes) {
    void* address = nullptr;
    require(cudaMalloc(&address, bytes));
    owner.reset(address, cudaFree);
    require(cudaMemset(address, 0, bytes));
    wait();
  }
  template <typename T>
    requires std::is_void_v<T> || std::is_trivial_v<T>
  operator T*() const {
    return static_cast<T*>(owner.get());
  }
  std::shared_ptr<void> owner;
};

void launch(Case id, unsigned n, const std::array<Memory, 3>& inputs, const Memory& out) {
  const auto& [a, b, c] = inputs;
  constexpr unsigned threads = block_threads;
  const unsigned quads = n / 4 / threads;
  switch (id) {
    case Case::saxpy: return saxpy<<<quads, threads>>>(a, b, out);
    case Case::gelu: return gelu<<<quads, threads>>>(a, out);
    case Case::black_scholes: return black_scholes<<<quads, threads>>>(a, b, c, out, n);
    case Case::mandelbrot:
      return mandelbrot<<<dim3(n / threads, n), threads>>>(out, n, MANDELBROT_SPAN / n);
    case Case::n_body: return n_body<<<n / threads, threads>>>(a, out, n);
    case Case::stencil: return stencil<<<dim3(n / threads, n / stencil_rows), threads>>>(a, out, n);
    case Case::reduction: return reduction<<<n / CHUNK, threads>>>(a, out);
    case Case::histogram: return histogram<<<n / CHUNK, threads>>>(a, out);
    case Case::transpose: {
      const dim3 tiles(n / TRANSPOSE_TILE, n / TRANSPOSE_TILE);
      return transpose<<<tiles, dim3(TRANSPOSE_TILE, transpose_rows)>>>(a, out, n);
    }
    case Case::matmul: {
      const dim3 tiles(n / matmul_side, n / matmul_side);
      return matmul<<<tiles, dim3(matmul_threads, matmul_threads)>>>(a, b, out, n);
    }
  }
}

}  // namespace

void cuda_select_device(int index) {
  const cudaError_t status = cudaSetDevice(index);
  if (status != cudaSuccess) throw Unavailable(cudaGetErrorString(status));
}

Contender nvcc_contender(const Problem& problem) {
  std::array<Memory, 3> inputs;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const HostArray& input = problem.inputs[i];
    inputs[i] = Memory(input.bytes());
    require(cudaMemcpy(inputs[i], input.data(), input.bytes(), cudaMemcpyHostToDevice));
  }
  const std::size_t outputs = problem.outputs;
  const Memory out(outputs * sizeof(float));
  const auto results = [=] {
    Words words(outputs);
    require(cudaMemcpy(words.data(), out, outputs * sizeof(float), cudaMemcpyDeviceToHost));
    return words;
  };
  return {{[=, id = problem.id, n = problem.n] { launch(id, n, inputs, out); }, wait}, results};
}

Job cuda_device_copy(std::size_t bytes) {
  const Memory from(bytes);
  const Memory to(bytes);
  return {[=] { require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice)); }, wait};
}

std::size_t cuda_used_bytes() {
  std::size_t spare = 0;
  std::size_t all = 0;
  require(cudaMemGetInfo(&spare, &all));
  return all - spare;
}

Job cuda_bare_launch() {
  const Memory out(warp_lanes * sizeof(unsigned));
  cudaFunction_t function = nullptr;
  require(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(store_ids)));
  // Asking the runtime for the entry point keeps libcuda off the link line.
  void* entry = nullptr;
  require(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &entry, 12000, cudaEnableDefault));
  const auto launch_kernel = reinterpret_cast<decltype(&cuLaunchKernel)>(entry);
  const auto launch_once = [=] {
    void* address = out;
    void* arguments[] = {&address};
    if (launch_kernel(function, 1, 1, 1, warp_lanes, 1, 1, 0, cudaStreamPerThread, arguments,
                      nullptr) != CUDA_SUCCESS) {
      throw std::runtime_error("cuLaunchKernel failed");
    }
  };
  return {launch_once, [] { require(cudaStreamSynchronize(cudaStreamPerThread)); }};
}

}  // namespace bench
