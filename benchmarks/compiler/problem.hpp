// The ten cases: their inputs, and the results that every implementation must give.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "host_array.hpp"
#include "timing.hpp"

namespace bench {

/// What each case computes from its inputs `a`, `b` and `c`, for a size `n`.
enum class Case : std::uint8_t {
  saxpy,          ///< scale * a + b
  gelu,           ///< the exact form, through erf
  black_scholes,  ///< n calls then n puts, from spot, strike and years
  mandelbrot,     ///< n x n escape times, as unsigned integers
  n_body,         ///< all x, all y, then all z accelerations, from n times (x, y, z, mass)
  stencil,        ///< n x n means of five points, from a grid with a border of one
  reduction,      ///< the sum of each chunk
  histogram,      ///< adds to unsigned counts, through a private histogram for each chunk
  transpose,      ///< n x n, a tile at a time
  matmul,         ///< n x n, by tiles of memory and of registers
};

/// The name of each case, in the order of `Case`.
inline constexpr std::array<std::string_view, 10> case_names = {
    "saxpy",   "gelu",      "black-scholes", "mandelbrot", "n-body",
    "stencil", "reduction", "histogram",     "transpose",  "matmul"};

/// The kind of device, which decides the sizes, the tiles and the peers.
enum class Machine : std::uint8_t {
  cpu,
  gpu,
  software,  ///< a graphics driver that runs a GPU's tiles on the CPU
};

/// The results of a case: floats or unsigned integers, as their bits.
using Words = std::vector<std::uint32_t>;

/// One case at one size.
struct Shape {
  Case id{};
  Machine machine{};
  unsigned n = 0;
  std::array<std::size_t, 3> input_sizes{};  ///< 0 for an input that the case lacks
  std::size_t outputs = 0;
};

/// A case with its data.
struct Problem : Shape {
  std::vector<HostArray> inputs{};

  bool integral = false;          ///< whether the results are unsigned integers
  double tolerance = 0;           ///< the error allowed, over 1 + |expected|
  double outliers = 0;            ///< the share of the results that may miss, where chaos rules
  std::size_t stride = 1;         ///< the distance between the results that are checked
  std::vector<float> expected{};  ///< those results, worked out in double precision
};

/// One implementation, set up for one problem, with its output zeroed.
struct Contender {
  Job job;
  std::function<Words()> results;
};

/// The size at which a case is measured on this kind of device.
Shape shape_of(Case id, Machine machine);

/// Generates the inputs and the expected results.
Problem make_problem(const Shape& shape);

/// Runs `contender` once, and throws if its results are wrong.
void check_results(const Problem& problem, std::string_view name, const Contender& contender);

}  // namespace bench
