// The everyday suite's jobs as CUDA C++, which is their peer on a GPU. They take its pointers.
#pragma once

#include "everyday/loops.hpp"

namespace bench::everyday::nvcc {

void sparse_product(float* y, unsigned rows, const unsigned* starts, const unsigned* columns,
                    const float* values, const float* x, bool by_warps);
void step_particles(Particle* particles, unsigned count);
void complex_product(Complex* product, unsigned count, const Complex* a, const Complex* b);
void transform_pass(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    unsigned half);
/// Transforms each run of `run_length` points.
void transform_runs(Complex* out, const Complex* in, const Complex* roots, unsigned runs);

/// Waits for all of these.
void wait();

}  // namespace bench::everyday::nvcc
