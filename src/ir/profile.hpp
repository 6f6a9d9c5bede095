// What the compiler needs to know of the machine for which it prepares a kernel.
#pragma once

#include <functional>

#include "ir/function.hpp"

namespace tessel::ir {

struct Profile {
  Features features;

  /// Whether the target has this operation for these types. It is asked about arithmetic on f16
  /// and bf16, conversions to and from them, maths functions from `round` to `ldexp`, atomic
  /// updates, saturating sums, `dot4`, `compress`, and loads and stores that may be misaligned.
  /// Those that it lacks are expanded.
  std::function<bool(const Node&)> has;
  /// As in lower::Machine.
  unsigned estimate_bits = 0;
  bool transcendental_estimates = false;
  bool scale = false;

  /// Kernels keep their vectors if one has this many lanes, and they have no warp operation; 0 for
  /// never. Otherwise each lane becomes a scalar.
  unsigned least_kept_lanes = 0;
  /// The most lanes that become scalars. A longer vector becomes a loop.
  unsigned most_split_lanes = 128;
  /// The widest load or store of one thread into which narrower ones are merged; 0 for none.
  unsigned merged_access_bytes = 0;
  /// Whether addresses should be split into a register and a constant, and advanced by loops.
  bool reduces_addresses = false;
  /// When a launch's buffers have this size in all, the large ones are streamed; 0 for never.
  std::uint64_t streamed_bytes = 0;
  /// How many iterations of a small loop become one.
  unsigned unroll_factor = 1;

  /// Whether it checks what kernels do. Nodes then have their lines, and buffers their exact sizes.
  bool is_checking = false;

  /// The threads in a block of Grid::cover, and how many of them lie along x if it has more axes.
  unsigned cover_threads = 256;
  unsigned cover_width = 32;
};

}  // namespace tessel::ir
