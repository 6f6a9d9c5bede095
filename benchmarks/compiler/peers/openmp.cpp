// The cases in plain C++ with OpenMP, shaped so that the compiler vectorises them.
#include <algorithm>
#include <cmath>

#include "compiler/constants.h"
#include "compiler/peers/peers.hpp"

// glibc declares libmvec's vector forms only under -ffast-math, which would change the arithmetic.
extern "C" {
#pragma omp declare simd notinbranch
float erff(float) noexcept;
#pragma omp declare simd notinbranch
float expf(float) noexcept;
#pragma omp declare simd notinbranch
float logf(float) noexcept;
}

namespace bench {
namespace {

#ifdef __AVX512F__
constexpr int lanes = 16;
constexpr int register_columns = 4 * lanes;
#else
constexpr int lanes = 8;
constexpr int register_columns = 2 * lanes;
#endif

void saxpy(const HostArguments* arguments) {
  const float* x = arguments->a;
  const float* y = arguments->b;
  auto* out = static_cast<float*>(arguments->out);
#pragma omp parallel for simd
  for (int i = 0; i < arguments->n; ++i) out[i] = SAXPY_SCALE * x[i] + y[i];
}

void gelu(const HostArguments* arguments) {
  const float* x = arguments->a;
  auto* out = static_cast<float*>(arguments->out);
#pragma omp parallel for simd
  for (int i = 0; i < arguments->n; ++i) out[i] = 0.5f * x[i] * (1 + erff(x[i] * SQRT_HALF));
}

inline float normal_cdf(float d) {
  const float k = 1 / (1 + TAIL_SCALE * std::abs(d));
  const float tail = NORMAL_PEAK * expf(-0.5f * d * d) * TAIL_POLYNOMIAL(k);
  return d > 0 ? 1 - tail : tail;
}

void black_scholes(const HostArguments* arguments) {
  const float* spot = arguments->a;
  const float* strike = arguments->b;
  const float* years = arguments->c;
  auto* out = static_cast<float*>(arguments->out);
  const int n = arguments->n;
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) {
    const float spread = VOLATILITY * std::sqrt(years[i]);
    const float d = (logf(spot[i] / strike[i]) + INTEREST * years[i]) / spread + 0.5f * spread;
    const float discounted = strike[i] * expf(-INTEREST * years[i]);
    const float call = spot[i] * normal_cdf(d) - discounted * normal_cdf(d - spread);
    out[n + i] = call - spot[i] + discounted;
    out[i] = call;
  }
}

// No compiler vectorises across a loop of varying length, so this uses vector types and a mask.
void mandelbrot(const HostArguments* arguments) {
  using Floats [[gnu::vector_size(4 * lanes)]] = float;
  using Ints [[gnu::vector_size(4 * lanes)]] = int;
  constexpr int steps_between_tests = 4;
  auto* out = static_cast<int*>(arguments->out);
  const int n = arguments->n;
  const float pixel = MANDELBROT_SPAN / static_cast<float>(n);
  Floats lane{};
  for (int i = 0; i < lanes; ++i) lane[i] = static_cast<float>(i);
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < n; ++row) {
    const float cy = MANDELBROT_TOP + static_cast<float>(row) * pixel;
    for (int column = 0; column < n; column += lanes) {
      const Floats cx = MANDELBROT_LEFT + (static_cast<float>(column) + lane) * pixel;
      Floats x{};
      Floats y{};
      Ints steps{};
      for (int step = 1; step <= MANDELBROT_STEPS; ++step) {
        // A point that has escaped never returns, so it needs no mask of its own.
        steps = x * x + y * y <= 4 ? steps + 1 : steps;
        const Floats next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
        if (step % steps_between_tests != 0) continue;
        int most = 0;
        for (int i = 0; i < lanes; ++i) most = std::max(most, steps[i]);
        if (most < step) break;
      }
      std::memcpy(&out[row * n + column], &steps, sizeof steps);
    }
  }
}

void n_body(const HostArguments* arguments) {
  const float* bodies = arguments->a;
  auto* out = static_cast<float*>(arguments->out);
  const int n = arguments->n;
#pragma omp parallel for
  for (int first = 0; first < n; first += lanes) {
    float self[3][lanes];
    float pull[3][lanes] = {};
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < lanes; ++i) self[axis][i] = bodies[4 * (first + i) + axis];
    }
    for (int j = 0; j < 4 * n; j += 4) {
#pragma omp simd
      for (int i = 0; i < lanes; ++i) {
        const float dx = bodies[j] - self[0][i];
        const float dy = bodies[j + 1] - self[1][i];
        const float dz = bodies[j + 2] - self[2][i];
        const float inverse = 1 / std::sqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
        const float strength = bodies[j + 3] * inverse * inverse * inverse;
        pull[0][i] += dx * strength;
        pull[1][i] += dy * strength;
        pull[2][i] += dz * strength;
      }
    }
    for (int axis = 0; axis < 3; ++axis) std::copy_n(pull[axis], lanes, &out[axis * n + first]);
  }
}

void stencil(const HostArguments* arguments) {
  auto* out = static_cast<float*>(arguments->out);
  const int n = arguments->n;
  const int pitch = n + 2;
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    const float* in = &arguments->a[(y + 1) * pitch + 1];
#pragma omp simd
    for (int x = 0; x < n; ++x) {
      out[y * n + x] =
          STENCIL_WEIGHT * (in[x - pitch] + in[x - 1] + in[x] + in[x + 1] + in[x + pitch]);
    }
  }
}

void reduction(const HostArguments* arguments) {
  const float* in = arguments->a;
  auto* out = static_cast<float*>(arguments->out);
#pragma omp parallel for
  for (int first = 0; first < arguments->n; first += CHUNK) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < CHUNK; ++i) sum += in[first + i];
    out[first / CHUNK] = sum;
  }
}

void histogram(const HostArguments* arguments) {
  const float* in = arguments->a;
  auto* out = static_cast<unsigned*>(arguments->out);
#pragma omp parallel for
  for (int first = 0; first < arguments->n; first += CHUNK) {
    unsigned counts[BINS] = {};
    for (int i = 0; i < CHUNK; ++i) ++counts[static_cast<int>(in[first + i] * BINS)];
    for (int bin = 0; bin < BINS; ++bin) {
#pragma omp atomic
      out[bin] += counts[bin];
    }
  }
}

void transpose(const HostArguments* arguments) {
  constexpr int side = TRANSPOSE_TILE;
  const float* in = arguments->a;
  auto* out = static_cast<float*>(arguments->out);
  const int n = arguments->n;
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += side) {
    for (int left = 0; left < n; left += side) {
      alignas(64) float tile[side][side];
      for (int y = 0; y < side; ++y) std::copy_n(&in[(top + y) * n + left], side, tile[y]);
      for (int y = 0; y < side; ++y) {
#pragma omp simd
        for (int x = 0; x < side; ++x) out[(left + y) * n + top + x] = tile[x][y];
      }
    }
  }
}

constexpr int matmul_tile = 64;
using Tile = float[matmul_tile][matmul_tile];

// Adds a * b to c, by blocks that stay in registers.
inline void multiply_tiles(const Tile& a, const Tile& b, Tile& c) {
  using Floats [[gnu::vector_size(4 * lanes), gnu::may_alias]] = float;
  constexpr int rows = 4;
  constexpr int vectors = register_columns / lanes;
  for (int top = 0; top < matmul_tile; top += rows) {
    for (int left = 0; left < matmul_tile; left += register_columns) {
      Floats sums[rows][vectors] = {};
      for (int k = 0; k < matmul_tile; ++k) {
        const auto* b_row = reinterpret_cast<const Floats*>(&b[k][left]);
        for (int i = 0; i < rows; ++i) {
          for (int j = 0; j < vectors; ++j) sums[i][j] += a[top + i][k] * b_row[j];
        }
      }
      for (int i = 0; i < rows; ++i) {
        auto* c_row = reinterpret_cast<Floats*>(&c[top + i][left]);
        for (int j = 0; j < vectors; ++j) c_row[j] += sums[i][j];
      }
    }
  }
}

void matmul(const HostArguments* arguments) {
  constexpr int side = matmul_tile;
  auto* out = static_cast<float*>(arguments->out);
  const int n = arguments->n;
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += side) {
    for (int left = 0; left < n; left += side) {
      alignas(64) Tile a;
      alignas(64) Tile b;
      alignas(64) Tile c = {};
      for (int k = 0; k < n; k += side) {
        for (int y = 0; y < side; ++y) {
          std::memcpy(a[y], &arguments->a[(top + y) * n + k], sizeof a[y]);
          std::memcpy(b[y], &arguments->b[(k + y) * n + left], sizeof b[y]);
        }
        multiply_tiles(a, b, c);
      }
      for (int y = 0; y < side; ++y) std::copy_n(c[y], side, &out[(top + y) * n + left]);
    }
  }
}

}  // namespace

Contender openmp_contender(const Problem& problem) {
  constexpr std::array kernels = {saxpy,   gelu,      black_scholes, mandelbrot, n_body,
                                  stencil, reduction, histogram,     transpose,  matmul};
  return host_contender(problem, kernels[static_cast<std::size_t>(problem.id)]);
}

Job openmp_empty_region() {
  return {.launch = [] {
#pragma omp parallel
    asm volatile("");  // without a statement, the compiler removes the region
  }};
}

}  // namespace bench
