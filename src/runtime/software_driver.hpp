// Mesa's llvmpipe, which runs both Vulkan and WebGPU on the CPU.
#pragma once

#include <algorithm>
#include <thread>

#include "ir/profile.hpp"

namespace tessel::runtime {

inline void adapt_to_llvmpipe(ir::Profile& profile) {
  profile.features.processor_count = std::max(std::thread::hardware_concurrency(), 1U);
  profile.features.max_loop_iterations = 65535;
  // Each access becomes a loop over the lanes of a warp, and its compiler is slow on long code.
  profile.features.prefers_short_code = true;
  profile.most_split_lanes = 64;
  profile.unroll_factor = 1;
  profile.driver = ir::KnownDriver::llvmpipe;
  if (profile.shader) profile.shader->orders_by_barriers = true;
}

}  // namespace tessel::runtime
