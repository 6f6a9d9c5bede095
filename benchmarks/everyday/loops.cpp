#include "everyday/loops.hpp"

#include <algorithm>
#include <vector>

namespace bench::everyday {
namespace {

/// The library's product looks for infinities, which Tessel's does not.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Does `count` butterflies of a pass, from `first` on. Both are multiples of the lesser of `count`
/// and `half`. The roots of the pass lie side by side, from `roots[half]` on.
void butterflies(Complex* __restrict out, const Complex* __restrict in, const Complex* roots,
                 std::size_t size, std::size_t half, std::size_t first, std::size_t count) {
  const std::size_t run = std::min(half, count);
  for (std::size_t start = first; start < first + count; start += run) {
    const std::size_t phase = start & (half - 1);
    Complex* target = out + 2 * start - phase;
    for (std::size_t i = 0; i < run; ++i) {
      const Complex even = in[start + i];
      const Complex odd = times(in[start + i + size / 2], roots[half + phase + i]);
      target[i] = even + odd;
      target[i + half] = even - odd;
    }
  }
}

}  // namespace

void sparse_product(float* y, std::size_t rows, const unsigned* starts, const unsigned* columns,
                    const float* values, const float* x) {
#pragma omp parallel for
  for (std::size_t row = 0; row < rows; ++row) {
    float sum = 0;
    for (unsigned i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
    y[row] = sum;
  }
}

void step_particles(Particle* particles, std::size_t count) {
#pragma omp parallel for
  for (std::size_t i = 0; i < count; ++i) advance(particles[i]);
}

void complex_product(Complex* product, std::size_t count, const Complex* a, const Complex* b) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < count; ++i) product[i] = times(a[i], b[i]);
}

void transform_pass(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    unsigned half) {
  constexpr unsigned share = 4096;
#pragma omp parallel for
  for (unsigned first = 0; first < size / 2; first += share)
    butterflies(out, in, roots, size, half, first, share);
}

void transform_runs(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    std::size_t runs) {
#pragma omp parallel
  {
    std::vector<Complex> room(std::size_t{2} * size);
#pragma omp for
    for (std::size_t run = 0; run < runs; ++run) {
      const Complex* source = in + run * size;
      for (unsigned half = 1, side = 0; half < size; half *= 2, side = size - side) {
        Complex* target = 2 * half == size ? out + run * size : room.data() + side;
        butterflies(target, source, roots, size, half, 0, size / 2);
        source = target;
      }
    }
  }
}

}  // namespace bench::everyday
