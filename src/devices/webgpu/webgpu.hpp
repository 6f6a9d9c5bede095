// The device that runs WGSL through wgpu-native.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::webgpu {

const runtime::Driver& driver();

}  // namespace tessel::webgpu
