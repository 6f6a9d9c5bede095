// NVIDIA's GPUs, through the driver alone.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::cuda {

const runtime::Driver& driver();

}  // namespace tessel::cuda
