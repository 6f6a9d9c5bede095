// What the compiler needs to know of the machine for which it prepares a kernel.
#pragma once

#include <functional>

#include "ir/function.hpp"

namespace tessel::ir {

/// The drivers whose compilers have faults that take rewrites of their own.
enum class KnownDriver : std::uint8_t { other, llvmpipe, nvidia };

/// What the compute shaders of a graphics API, or the kernels of a language like C++, can do.
struct ShaderProfile {
  /// Whether a warp is one of the device's subgroups. Otherwise warps are emulated.
  bool has_subgroups = false;
  /// Whether a subgroup sums integers, and finds their extremes, in one operation.
  bool has_reductions = false;
  /// Whether it is a kind of C++. Its memories are then reached through pointers and have no cells,
  /// its buffers are parameters, and its atomics are relaxed, between fences.
  bool has_pointers = false;
  /// Whether buffers are reached by their addresses. Otherwise each is bound whole: the high half
  /// of an address names it, and the low half is an offset.
  bool has_addresses = false;
  /// Whether values and cells may have 8, 16 and 64 bits.
  bool has_all_widths = false;
  /// Whether the driver may rewrite floating-point arithmetic as if it were exact.
  bool reorders_floats = false;
  /// Whether only a barrier can be trusted to order memory.
  bool orders_by_barriers = false;
  /// Whether a short loop over matrix loads should stay a loop that advances their addresses.
  bool walks_matrix_loops = false;
  /// With more private memory than this, a kernel keeps it in the device's scratch buffer; 0 for
  /// never.
  std::uint64_t spilled_bytes = 0;
};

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

  /// Whether the target's `fma` rounds once, and its `fdiv` and `sqrt` round correctly.
  bool fuses = true;
  bool divides_exactly = true;
  /// Whether a launch can turn division by an argument into a multiplication.
  bool derives_divisors = true;
  /// Nothing for a target that has pointers and lets a thread end anywhere.
  std::optional<ShaderProfile> shader = std::nullopt;

  /// Where the layout of a cooperative matrix is the driver's secret. All have the same `size`.
  std::vector<MatrixUnit> matrix_units = {};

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
  /// Who may compile its code in the end.
  KnownDriver driver = KnownDriver::other;

  /// The threads in a block of Grid::cover, and how many of them lie along x if it has more axes.
  unsigned cover_threads = 256;
  unsigned cover_width = 32;
};

}  // namespace tessel::ir
