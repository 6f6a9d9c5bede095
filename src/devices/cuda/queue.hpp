// A queue is a CUDA stream, and a marker is an event.
#pragma once

#include "devices/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace tessel::cuda {

std::unique_ptr<runtime::Queue> make_queue(const Context& context);

}  // namespace tessel::cuda
