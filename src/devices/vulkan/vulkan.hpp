// The Vulkan device: SPIR-V through any driver of version 1.2 or later.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::vulkan {

const runtime::Driver& driver();

}  // namespace tessel::vulkan
