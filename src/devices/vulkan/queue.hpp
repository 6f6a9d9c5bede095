// Launches, transfers and events as Vulkan commands.
#pragma once

#include "devices/vulkan/batches.hpp"

namespace tessel::vulkan {

/// All the queues of a device record into its batches, where work that shares no memory may
/// overlap.
std::unique_ptr<runtime::Queue> make_queue(const Adapter& adapter, Heap& heap, Batches& batches);

}  // namespace tessel::vulkan
