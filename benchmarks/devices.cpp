#include "devices.hpp"

#include "compiler/peers/peers.hpp"

namespace bench {

bool is_graphics(const tessel::Device& device) {
  return device.name().starts_with("vulkan") || device.name().starts_with("webgpu");
}

Machine machine_of(const tessel::Device& device) {
  if (device.description().find("llvmpipe") != std::string::npos) return Machine::software;
  return device.name().starts_with("cuda") || is_graphics(device) ? Machine::gpu : Machine::cpu;
}

const tessel::Device& cuda_device() {
  try {
    // Never destroyed: the driver may be gone by the time that static objects are.
    static const auto* const device = new tessel::Device(tessel::Device::open("cuda"));
    return *device;
  } catch (const tessel::DeviceError& error) {
    throw Unavailable(error.what());
  }
}

void share_gpu_with_peers(const tessel::Device& device) {
  const std::size_t colon = device.name().find(':');
  cuda_select_device(colon == std::string::npos ? 0 : std::stoi(device.name().substr(colon + 1)));
}

}  // namespace bench
