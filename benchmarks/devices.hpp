// What kind of device a suite runs on, and the GPU of its peers.
#pragma once

#include <tessel/runtime/device.hpp>

#include "compiler/problem.hpp"

namespace bench {

Machine machine_of(const tessel::Device& device);
/// Whether it is reached through Vulkan or WebGPU.
bool is_graphics(const tessel::Device& device);
/// Tessel's own CUDA device, the peer of a graphics API on a GPU. Throws `Unavailable` without one.
const tessel::Device& cuda_device();

/// Makes the CUDA peers run on the same GPU as `device`. Throws `Unavailable` if they cannot.
void share_gpu_with_peers(const tessel::Device& device);

}  // namespace bench
