// All that the rewrite needs to know. Whatever can be declined is declined in making it.
#pragma once

#include <memory>

#include "msl/addresses.hpp"

namespace tessel::msl {

/// A pointer that moves by a fixed stride, and the loads that read at fixed distances from it.
struct Walk {
  struct Load {
    const Node* address = nullptr;
    std::int32_t distance = 0;
  };

  /// Its index has no constant: the distances hold that.
  Address start;
  std::vector<Load> loads;
};

struct LoopPlan {
  const Node* loop = nullptr;
  unsigned trips = 0;
  std::vector<Walk> walks;
};

struct Plan {
  const Function* kernel = nullptr;
  /// The walks point into this.
  std::unique_ptr<const Scratch> scratch;
  std::vector<LoopPlan> loops;
};

Plan make_plan(const Shader& shader, std::uint64_t budget);

}  // namespace tessel::msl
