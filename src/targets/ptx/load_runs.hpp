// A thread waits where it first uses a loaded value, and the assembler moves no load above a check.
// So checked loads would come one after another. In a run of them, the loads move to the front, and
// each is left out if it lies outside its buffer. The first check that fails is unchanged.
#pragma once

#include "ir/function.hpp"

namespace tessel::nvptx {

/// Some nodes of a region that have no effect but for their checks. The last is a load.
struct LoadRun {
  std::size_t size = 0;
  /// Whether a load in it would otherwise wait for a value that it does not need.
  bool gains = false;
};

/// The run at the start of the nodes. One that gains nothing has at least one node.
LoadRun find_load_run(const ir::Function& kernel, ir::Operands nodes);

}  // namespace tessel::nvptx
