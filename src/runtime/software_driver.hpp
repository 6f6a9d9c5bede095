// Mesa's llvmpipe, which runs both Vulkan and WebGPU on the CPU.
#pragma once

#include <algorithm>
#include <thread>

#include "ir/profile.hpp"

namespace tessel::runtime {

inline void adapt_to_llvmpipe(ir::Profile& profile) {
  profile.features.processor_count = std::max(std::thread::hardware_concurrency(), 1U);
  profile.features.max_loop_iterations = 65535;
}

}  // namespace tessel::runtime
