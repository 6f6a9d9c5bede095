// The GPU that the emulator is compared with.
#pragma once

#include <tessel/tessel.hpp>

namespace tessel::test {

/// Null if this machine has none. It stays open, since a driver may be gone before static objects.
inline const Device* hopper_gpu() {
  static const Device* const gpu = []() -> const Device* {
    const std::vector<DeviceInfo> present = Device::list();
    if (present.empty() || !present[0].description.starts_with("NVIDIA H")) return nullptr;
    return new Device(Device::open("cuda"));
  }();
  return gpu;
}

}  // namespace tessel::test
