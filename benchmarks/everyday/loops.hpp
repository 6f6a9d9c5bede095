// The everyday suite's jobs as plain C++, which is their reference and their peer.
#pragma once

#include <complex>
#include <cstddef>

namespace bench::everyday {

using Complex = std::complex<float>;

struct Vector3 {
  float x, y, z;
};

struct Particle {
  Vector3 position;
  Vector3 velocity;
  float mass;
  unsigned bounces;
};

inline constexpr float gravity = -9.81f;
/// The air drags each particle towards this speed, on every axis.
inline constexpr float wind = 0.5f;
inline constexpr float time_step = 1.0f / 1024;

/// The points of each short transform.
inline constexpr unsigned run_length = 512;

/// Lets it fall for one step, and bounce off the floor. CUDA C++ calls it too.
constexpr void advance(Particle& particle) {
  auto& [position, velocity, mass, bounces] = particle;
  const float drag = time_step / mass;
  velocity = {velocity.x + (wind - velocity.x) * drag, velocity.y + (wind - velocity.y) * drag,
              velocity.z + (wind - velocity.z) * drag + gravity * time_step};
  position = {position.x + velocity.x * time_step, position.y + velocity.y * time_step,
              position.z + velocity.z * time_step};
  if (position.z < 0) {
    position.z = -position.z;
    velocity.z = -velocity.z;
    ++bounces;
  }
}

/// The product of a matrix in compressed rows and a vector.
void sparse_product(float* y, std::size_t rows, const unsigned* starts, const unsigned* columns,
                    const float* values, const float* x);
void step_particles(Particle* particles, std::size_t count);
void complex_product(Complex* product, std::size_t count, const Complex* a, const Complex* b);
/// One pass of Stockham's transform of `size` points, which joins transforms of `half` points.
void transform_pass(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    unsigned half);
/// Transforms each run of `size` points.
void transform_runs(Complex* out, const Complex* in, const Complex* roots, unsigned size,
                    std::size_t runs);

}  // namespace bench::everyday
