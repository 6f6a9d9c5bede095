#include "compiler/kernels.hpp"

#include <concepts>

#include "compiler/constants.h"
#include "compiler/tiles.hpp"

namespace bench {

using namespace tessel;

void gelu(Slice<const float> in, Slice<float> out, unsigned run) {
  Unroll (k, 0U, run) {
    U32 i = global_id() * run + k;
    F32 x = in[i];
    out[i] = 0.5f * x * (1 + erf(x * SQRT_HALF));
  }
}

namespace {

void saxpy(Slice<const float> x, Slice<const float> y, Slice<float> out, unsigned run) {
  Unroll (k, 0U, run) {
    U32 i = global_id() * run + k;
    out[i] = SAXPY_SCALE * x[i] + y[i];
  }
}

F32 normal_cdf(F32 d) {
  F32 k = 1 / (1 + TAIL_SCALE * abs(d));
  F32 tail = NORMAL_PEAK * exp(-0.5f * d * d) * TAIL_POLYNOMIAL(k);
  return select(d > 0, 1 - tail, tail);
}

void black_scholes(Slice<const float> spots, Slice<const float> strikes, Slice<const float> terms,
                   Slice<float> calls, Slice<float> puts, unsigned run) {
  Unroll (k, 0U, run) {
    U32 i = global_id() * run + k;
    F32 spot = spots[i];
    F32 strike = strikes[i];
    F32 years = terms[i];
    F32 spread = VOLATILITY * sqrt(years);
    F32 d = (log(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
    F32 discounted = strike * exp(-INTEREST * years);
    F32 call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    calls[i] = call;
    puts[i] = call - spot + discounted;
  }
}

void mandelbrot(Slice<std::uint32_t> out, U32 n, F32 pixel) {
  F32 cx = MANDELBROT_LEFT + cast<float>(global_id()) * pixel;
  F32 cy = MANDELBROT_TOP + cast<float>(global_id(Axis::y)) * pixel;
  F32 x = 0;
  F32 y = 0;
  U32 steps = 0;
  While (steps < MANDELBROT_STEPS && x * x + y * y <= 4) {
    F32 next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    ++steps;
  }
  out[global_id(Axis::y) * n + global_id()] = steps;
}

void n_body(Slice<const float> bodies, Slice<float> out, U32 n) {
  U32 i = global_id();
  F32 x = bodies[4 * i];
  F32 y = bodies[4 * i + 1];
  F32 z = bodies[4 * i + 2];
  F32 pull_x = 0;
  F32 pull_y = 0;
  F32 pull_z = 0;
  For (j, 0, n) {
    F32 dx = bodies[4 * j] - x;
    F32 dy = bodies[4 * j + 1] - y;
    F32 dz = bodies[4 * j + 2] - z;
    F32 inverse = rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
    F32 strength = bodies[4 * j + 3] * inverse * inverse * inverse;
    pull_x += dx * strength;
    pull_y += dy * strength;
    pull_z += dz * strength;
  }
  out[i] = pull_x;
  out[n + i] = pull_y;
  out[2 * n + i] = pull_z;
}

void stencil(Slice<const float> in, Slice<float> out, U32 n, unsigned rows) {
  U32 pitch = n + 2;
  U32 x = global_id();
  Unroll (row, 0U, rows) {
    U32 y = global_id(Axis::y) * rows + row;
    U32 at = (y + 1) * pitch + x + 1;
    out[y * n + x] =
        STENCIL_WEIGHT * (in[at - pitch] + in[at - 1] + in[at] + in[at + 1] + in[at + pitch]);
  }
}

void reduction(Slice<const float> in, Slice<float> out, unsigned run) {
  Shared<float> partial(warp_count());
  F32 sum = 0;
  For (i, 0, CHUNK, block_size() * run) {
    Unroll (k, 0U, run) sum += in[block_id() * CHUNK + i + thread_id() * run + k];
  }
  sum = warp_sum(sum);
  If (lane_id() == 0) partial[warp_id()] = sum;
  barrier();
  If (thread_id() != 0) Exit();
  For (warp, 1, partial.size()) sum += partial[warp];
  out[block_id()] = sum;
}

void histogram(Slice<const float> in, Slice<std::uint32_t> out, unsigned run) {
  Shared<std::uint32_t> counts(BINS);
  For (bin, 0, BINS, block_size()) counts[bin + thread_id()] = 0;
  barrier();
  For (i, 0, CHUNK, block_size() * run) {
    Unroll (k, 0U, run) {
      F32 value = in[block_id() * CHUNK + i + thread_id() * run + k];
      atomic_add(counts[cast<int>(value * BINS)], 1);
    }
  }
  barrier();
  For (bin, 0, BINS, block_size()) atomic_add(out[bin + thread_id()], counts[bin + thread_id()]);
}

void transpose(Slice<const float> in, Slice<float> out, U32 n) {
  constexpr unsigned side = TRANSPOSE_TILE;
  constexpr unsigned pitch = side + 1;  // spreads a column over the banks of shared memory
  Shared<float> tile(side * pitch);
  U32 top = block_id(Axis::y) * side;
  U32 left = block_id() * side;
  U32 x = thread_id();
  Unroll (row, 0U, side, transpose_rows) {
    U32 y = row + thread_id(Axis::y);
    tile[y * pitch + x] = in[(top + y) * n + left + x];
  }
  barrier();
  Unroll (row, 0U, side, transpose_rows) {
    U32 y = row + thread_id(Axis::y);
    out[(left + y) * n + top + x] = tile[x * pitch + y];
  }
}

// A thread keeps `count` x `count` sums, which lie `apart` rows and columns from each other.
void matmul(Slice<const float> a, Slice<const float> b, Slice<float> out, U32 n, unsigned count,
            unsigned depth) {
  constexpr unsigned apart = matmul_threads;
  const unsigned side = apart * count;
  Shared<float> a_tile(side * depth);
  Shared<float> b_tile(depth * side);
  Array<float> sums(count * count);
  U32 top = block_id(Axis::y) * side;
  U32 left = block_id() * side;
  U32 x = thread_id();
  U32 y = thread_id(Axis::y);
  For (start, 0, n, depth) {
    Unroll (i, 0U, side, apart) {
      Unroll (k, 0U, depth, apart) {
        a_tile[(y + i) * depth + x + k] = a[(top + y + i) * n + start + x + k];
        b_tile[(y + k) * side + x + i] = b[(start + y + k) * n + left + x + i];
      }
    }
    barrier();
    For (slab, 0U, depth, apart) {
      Unroll (k, 0U, apart) {
        Unroll (i, 0U, count) {
          F32 factor = a_tile[(y + i * apart) * depth + slab + k];
          Unroll (j, 0U, count) {
            sums[i * count + j] += factor * b_tile[(slab + k) * side + x + j * apart];
          }
        }
      }
    }
    barrier();
  }
  Unroll (i, 0U, count) {
    Unroll (j, 0U, count) {
      out[(top + y + i * apart) * n + left + x + j * apart] = sums[i * count + j];
    }
  }
}

/// Something that takes a kernel, a grid and the kernel's arguments.
template <class F>
concept Launcher = std::invocable<F, void (*)(), Grid>;

template <Launcher Launch>
auto with_launch(const Shape& shape, const Buffers& buffers, const Launch& launch) {
  const Tiles& tiles = shape.machine == Machine::cpu ? cpu_tiles : gpu_tiles;
  const auto& [a, b, c] = buffers.inputs;
  const Buffer<float> out = buffers.out.as<float>();
  const unsigned n = shape.n;
  const Grid stream = Grid::cover(n / tiles.run);
  const Grid chunks{.blocks = {n / CHUNK}, .threads = {tiles.chunk_threads}};
  const auto squares = [&](unsigned side, Extent threads) {
    return Grid{.blocks = {n / side, n / side}, .threads = threads};
  };
  switch (shape.id) {
    case Case::saxpy: return launch(saxpy, stream, a, b, out, tiles.run);
    case Case::gelu: return launch(gelu, stream, a, out, tiles.run);
    case Case::black_scholes:
      return launch(black_scholes, stream, a, b, c, out.view(0, n), out.view(n, n), tiles.run);
    case Case::mandelbrot:
      return launch(mandelbrot, Grid::cover(n, n), buffers.out, n,
                    MANDELBROT_SPAN / static_cast<float>(n));
    case Case::n_body: return launch(n_body, Grid::cover(n), a, out, n);
    case Case::stencil:
      return launch(stencil, Grid::cover(n, n / tiles.stencil_rows), a, out, n, tiles.stencil_rows);
    case Case::reduction: return launch(reduction, chunks, a, out, tiles.run);
    case Case::histogram: return launch(histogram, chunks, a, buffers.out, tiles.run);
    case Case::transpose:
      return launch(transpose, squares(TRANSPOSE_TILE, {TRANSPOSE_TILE, transpose_rows}), a, out,
                    n);
    case Case::matmul: break;
  }
  const Grid grid = squares(matmul_threads * tiles.matmul_sums, {matmul_threads, matmul_threads});
  return launch(matmul, grid, a, b, out, n, tiles.matmul_sums, tiles.matmul_depth);
}

}  // namespace

Buffers allocate(const Device& device, const Shape& shape) {
  Buffers buffers;
  for (std::size_t i = 0; i < buffers.inputs.size(); ++i) {
    buffers.inputs[i] = device.alloc_uninitialized<float>(shape.input_sizes[i]);
  }
  buffers.out = device.alloc_uninitialized<std::uint32_t>(shape.outputs);
  return buffers;
}

Contender tessel_contender(const Device& device, const Shape& shape, const Buffers& buffers,
                           Bounds bounds) {
  buffers.out.fill(0);
  const auto launch = [=] {
    with_launch(shape, buffers, [&](auto kernel, const Grid& grid, const auto&... arguments) {
      device.launch(kernel, grid.with(bounds), arguments...);
    });
  };
  return {{launch, [=] { device.sync(); }}, [=] { return buffers.out.read(); }};
}

std::string tessel_code(const Target& target, const Shape& shape, const Buffers& buffers,
                        Bounds bounds) {
  return with_launch(shape, buffers, [&](auto kernel, const Grid& grid, const auto&... arguments) {
    return emit(target, kernel, grid.with(bounds), arguments...);
  });
}

}  // namespace bench
