// The instructions for operations across a warp.
#pragma once

#include "targets/ptx/emitter.hpp"

namespace tessel::nvptx {

/// The lanes that the program's structure brings to some point.
struct Lanes {
  static constexpr const char* all = "0xFFFFFFFF";

  /// `all`, or a register.
  std::string mask = all;
  /// Whether none of them can have exited. The hardware does not wait for one that has.
  bool all_live = true;
};

constexpr bool is_warp_operation(ir::Op op) {
  return op >= ir::Op::warp_barrier && op <= ir::Op::warp_scan;
}

/// The lanes that start a kernel.
Lanes starting_lanes(Emitter& out);
/// Those of `lanes` in which a predicate, which may start with "!", holds. All of them must ask.
Lanes lanes_where(Emitter& out, const Lanes& lanes, const std::string& predicate);

/// It may replace `lanes` by those of them that live.
void write_warp_operation(Emitter& out, const ir::Node& node, Lanes& lanes);

}  // namespace tessel::nvptx
