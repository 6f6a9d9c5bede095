#include "compiler/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

#include "compiler/constants.h"

namespace bench {
namespace {

// The streaming cases are larger than the last-level cache, and the rest fill the device.
struct Sizes {
  unsigned cpu;
  unsigned gpu;
  unsigned software;
};
constexpr std::array<Sizes, case_names.size()> sizes = {{
    {1U << 24, 1U << 28, 1U << 24},  // saxpy
    {1U << 24, 1U << 28, 1U << 22},  // gelu
    {1U << 22, 1U << 26, 1U << 20},  // black-scholes
    {1024, 8192, 1024},              // mandelbrot
    {8192, 131072, 2048},            // n-body
    {4096, 16384, 4096},             // stencil
    {1U << 25, 1U << 28, 1U << 24},  // reduction
    {1U << 24, 1U << 28, 1U << 22},  // histogram
    {4096, 16384, 4096},             // transpose
    {1024, 4096, 512},               // matmul
}};

// Adds an input of values from `low` up to, but never reaching, `high`.
const float* add_input(Problem& problem, float low, float high) {
  constexpr int bits = 20;
  const std::size_t count = problem.input_sizes.at(problem.inputs.size());
  const std::size_t position = problem.inputs.size() + 1;
  std::mt19937 random(static_cast<unsigned>(position));
  const HostArray& input = problem.inputs.emplace_back(count, position);
  for (float& value : input.values()) {
    value = low + (high - low) * static_cast<float>(random() >> (32 - bits)) / (1 << bits);
  }
  return input.data();
}

// Works out every result where that is affordable at `cost` steps each, else an even sample. An
// odd stride visits every lane and every column of a tile.
void expect(Problem& problem, std::size_t cost, double tolerance,
            const std::function<double(std::size_t)>& result) {
  constexpr std::size_t affordable_steps = std::size_t{1} << 26;
  problem.tolerance = tolerance;
  problem.stride = (problem.outputs * cost / affordable_steps) | 1;
  for (std::size_t i = 0; i < problem.outputs; i += problem.stride) {
    problem.expected.push_back(static_cast<float>(result(i)));
  }
}

void saxpy(Problem& problem, std::size_t /*n*/) {
  const float* x = add_input(problem, -1, 1);
  const float* y = add_input(problem, -1, 1);
  expect(problem, 1, 1e-6, [=](std::size_t i) { return double{SAXPY_SCALE} * x[i] + y[i]; });
}

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::sqrt(2.0)); }

void gelu(Problem& problem, std::size_t /*n*/) {
  const float* x = add_input(problem, -4, 4);
  expect(problem, 4, 2e-6, [=](std::size_t i) { return x[i] * normal_cdf(x[i]); });
}

void black_scholes(Problem& problem, std::size_t n) {
  const float* spots = add_input(problem, 5, 30);
  const float* strikes = add_input(problem, 1, 100);
  const float* terms = add_input(problem, 0.25f, 10);
  expect(problem, 8, 1e-4, [=](std::size_t i) {
    const double spot = spots[i % n];
    const double strike = strikes[i % n];
    const double years = terms[i % n];
    const double spread = VOLATILITY * std::sqrt(years);
    const double d = (std::log(spot / strike) + INTEREST * years) / spread + spread / 2;
    const double discounted = strike * std::exp(-INTEREST * years);
    const double call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    return i < n ? call : call - spot + discounted;
  });
}

void mandelbrot(Problem& problem, std::size_t n) {
  problem.integral = true;
  problem.outliers = 0.01;
  const double pixel = MANDELBROT_SPAN / static_cast<double>(n);
  expect(problem, 64, 0, [=](std::size_t i) {
    const std::size_t row = i / n;
    const double cx = MANDELBROT_LEFT + static_cast<double>(i % n) * pixel;
    const double cy = MANDELBROT_TOP + static_cast<double>(row) * pixel;
    double x = 0;
    double y = 0;
    int steps = 0;
    for (; steps < MANDELBROT_STEPS && x * x + y * y <= 4; ++steps) {
      const double next_x = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next_x;
    }
    return steps;
  });
}

void n_body(Problem& problem, std::size_t n) {
  const float* bodies = add_input(problem, 0, 1);
  // Pulls in opposite directions cancel, and leave the rounding of n additions.
  expect(problem, 4 * n, 1e-6 * static_cast<double>(n), [=](std::size_t i) {
    const float* self = bodies + 4 * (i % n);
    double sum = 0;
    for (const float* other = bodies; other != bodies + 4 * n; other += 4) {
      const std::array<double, 3> d = {other[0] - self[0], other[1] - self[1], other[2] - self[2]};
      const double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + SOFTENING;
      sum += d[i / n] * other[3] / (square * std::sqrt(square));
    }
    return sum;
  });
}

void stencil(Problem& problem, std::size_t n) {
  const std::size_t pitch = n + 2;
  const float* in = add_input(problem, -1, 1);
  expect(problem, 2, 1e-6, [=](std::size_t i) {
    const std::size_t at = (i / n + 1) * pitch + i % n + 1;
    return STENCIL_WEIGHT *
           (double{in[at - pitch]} + in[at - 1] + in[at] + in[at + 1] + in[at + pitch]);
  });
}

void reduction(Problem& problem, std::size_t /*n*/) {
  const float* in = add_input(problem, 0, 1);
  expect(problem, 1, 1e-5,
         [=](std::size_t i) { return std::accumulate(in + i * CHUNK, in + (i + 1) * CHUNK, 0.0); });
}

void histogram(Problem& problem, std::size_t n) {
  problem.integral = true;
  const float* in = add_input(problem, 0, 1);
  std::array<unsigned, BINS> counts{};
  for (std::size_t i = 0; i < n; ++i) ++counts[static_cast<unsigned>(in[i] * BINS)];
  expect(problem, 1, 0, [&](std::size_t i) { return counts[i]; });
}

void transpose(Problem& problem, std::size_t n) {
  const float* in = add_input(problem, -1, 1);
  expect(problem, 4, 0, [=](std::size_t i) { return in[i % n * n + i / n]; });
}

void matmul(Problem& problem, std::size_t n) {
  const float* a = add_input(problem, -1, 1);
  const float* b = add_input(problem, -1, 1);
  expect(problem, 2 * n, 5e-4, [=](std::size_t i) {
    double sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += double{a[i / n * n + k]} * b[k * n + i % n];
    return sum;
  });
}

}  // namespace

Shape shape_of(Case id, Machine machine) {
  const Sizes& size = sizes[static_cast<std::size_t>(id)];
  const std::size_t n =
      std::array{size.cpu, size.gpu, size.software}.at(static_cast<std::size_t>(machine));
  const auto shape = [&](std::array<std::size_t, 3> inputs, std::size_t outputs) {
    return Shape{id, machine, static_cast<unsigned>(n), inputs, outputs};
  };
  switch (id) {
    case Case::saxpy: return shape({n, n}, n);
    case Case::gelu: return shape({n}, n);
    case Case::black_scholes: return shape({n, n, n}, 2 * n);
    case Case::mandelbrot: return shape({}, n * n);
    case Case::n_body: return shape({4 * n}, 3 * n);
    case Case::stencil: return shape({(n + 2) * (n + 2)}, n * n);
    case Case::reduction: return shape({n}, n / CHUNK);
    case Case::histogram: return shape({n}, BINS);
    case Case::transpose: return shape({n * n}, n * n);
    case Case::matmul: break;
  }
  return shape({n * n, n * n}, n * n);
}

Problem make_problem(const Shape& shape) {
  constexpr std::array makers = {saxpy,   gelu,      black_scholes, mandelbrot, n_body,
                                 stencil, reduction, histogram,     transpose,  matmul};
  Problem problem{shape};
  makers[static_cast<std::size_t>(shape.id)](problem, problem.n);
  return problem;
}

void check_results(const Problem& problem, std::string_view name, const Contender& contender) {
  contender.job.launch();
  contender.job.wait();
  const Words words = contender.results();
  const double allowed_misses = problem.outliers * static_cast<double>(problem.expected.size());
  double misses = 0;
  for (std::size_t sample = 0; sample < problem.expected.size(); ++sample) {
    const std::size_t index = sample * problem.stride;
    const std::uint32_t word = words.at(index);
    const double actual = problem.integral ? word : double{std::bit_cast<float>(word)};
    const double expected = problem.expected[sample];
    if (std::abs(actual - expected) <= problem.tolerance * (1 + std::abs(expected))) continue;
    if (++misses > allowed_misses) {
      throw std::runtime_error(
          fmt::format("{} gives {} for result {}, not {}", name, actual, index, expected));
    }
  }
}

}  // namespace bench
