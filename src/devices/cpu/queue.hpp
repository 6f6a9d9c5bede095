// A stream of the CPU device. All of them share one executor, since each kernel takes every core.
#pragma once

#include "devices/cpu/executor.hpp"

namespace tessel::cpu {

std::unique_ptr<runtime::Queue> make_queue(Executor& executor);

}  // namespace tessel::cpu
