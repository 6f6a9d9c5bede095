// Finding devices, and opening one by its name.
#include <algorithm>
#include <charconv>
#include <concepts>
#include <optional>

#include <tessel/runtime/device.hpp>

#include "runtime/device_state.hpp"
#include "support/failure.hpp"
#include "support/settings.hpp"

#if TESSEL_WITH_CPU
#include "devices/cpu/cpu.hpp"
#endif
#if TESSEL_WITH_CUDA
#include "devices/cuda/cuda.hpp"
#include "devices/emulator/emulator.hpp"
#endif
#if TESSEL_WITH_VULKAN
#include "devices/vulkan/vulkan.hpp"
#endif
#if TESSEL_WITH_WEBGPU
#include "devices/webgpu/webgpu.hpp"
#endif

namespace tessel {
namespace {

using runtime::Driver;

/// Fastest first, but for the devices that are a last resort.
std::vector<const Driver*> drivers() {
  return {
#if TESSEL_WITH_CUDA
      &cuda::driver(),
#endif
#if TESSEL_WITH_VULKAN
      &vulkan::driver(),
#endif
#if TESSEL_WITH_CPU
      &cpu::driver(),
#endif
#if TESSEL_WITH_WEBGPU
      &webgpu::driver(),
#endif
#if TESSEL_WITH_CUDA
      &emulator::driver(),
#endif
  };
}

std::vector<const Driver*>& unlisted_drivers() {
  static std::vector<const Driver*> added;
  return added;
}

/// Does `work`, unless a driver fails in it. Such a driver is as good as missing.
template <std::invocable Work>
std::optional<std::invoke_result_t<Work>> if_usable(const Work& work) {
  try {
    return work();
  } catch (const DeviceError&) {
    return std::nullopt;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

unsigned count_if_usable(const Driver& driver) { return if_usable(driver.count).value_or(0); }

/// A graphics driver that runs on the CPU is slow, and a program that names no device may use any
/// type.
bool is_last_resort(const runtime::Backend& device) {
  const Features& features = device.profile().features;
  return device.is_software() || !features.float64 || !features.atomics64;
}

std::string name_of(const Driver& driver, unsigned index) {
  return fmt::format("{}:{}", driver.name, index);
}

std::vector<std::string> present_names() {
  std::vector<std::string> names;
  for (const Driver* driver : drivers()) {
    const unsigned count = count_if_usable(*driver);
    for (unsigned index = 0; index < count; ++index) names.push_back(name_of(*driver, index));
  }
  return names;
}

[[noreturn]] void refuse(std::string_view name, std::string_view reason) {
  std::string present;
  for (const std::string& other : present_names()) present += (present.empty() ? "" : ", ") + other;
  fail<DeviceError>({}, "cannot open the device \"{}\": {}; this machine has {}", name, reason,
                    present.empty() ? "none that this build can use" : present);
}

}  // namespace

void runtime::add_unlisted(const Driver& driver) { unlisted_drivers().push_back(&driver); }

std::vector<DeviceInfo> Device::list() {
  std::vector<DeviceInfo> devices;
  std::vector<DeviceInfo> last;
  for (const Driver* driver : drivers()) {
    const unsigned count = count_if_usable(*driver);
    for (unsigned index = 0; index < count; ++index) {
      const auto backend = if_usable([&] { return driver->open(index); }).value_or(nullptr);
      if (!backend) continue;
      (is_last_resort(*backend) || driver->is_for_testing ? last : devices)
          .push_back(
              {name_of(*driver, index), backend->description(), backend->profile().features});
    }
  }
  devices.insert(devices.end(), last.begin(), last.end());
  return devices;
}

Device Device::open() {
  if (const std::string_view chosen = setting("TESSEL_DEVICE"); !chosen.empty())
    return open(chosen);
  std::vector<const Driver*> real = drivers();
  std::erase_if(real, [](const Driver* driver) { return driver->is_for_testing; });
  if (real.empty()) fail<DeviceError>({}, "Tessel was built with no device");
  // A driver is not started unless all before it have been passed over.
  std::vector<std::string> last_resorts;
  for (const Driver* driver : real) {
    const unsigned count = count_if_usable(*driver);
    for (unsigned index = 0; index < count; ++index) {
      const std::string name = name_of(*driver, index);
      if (if_usable([&] { return is_last_resort(*driver->open(index)); }).value_or(true)) {
        last_resorts.push_back(name);
      } else if (const std::optional<Device> device = if_usable([&] { return open(name); })) {
        return *device;
      }
    }
  }
  for (const std::string& name : last_resorts) {
    if (const std::optional<Device> device = if_usable([&] { return open(name); })) return *device;
  }
  // With none, the first one's refusal says what is missing.
  return open(last_resorts.empty() ? real.front()->name : last_resorts.front());
}

Device Device::open(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find(':'));
  std::vector<const Driver*> known = drivers();
  known.insert(known.end(), unlisted_drivers().begin(), unlisted_drivers().end());
  const auto found = std::ranges::find(known, kind, &Driver::name);
  if (found == known.end()) refuse(name, "this build knows no such kind");

  unsigned index = 0;
  if (kind != name) {
    const char* end = name.data() + name.size();
    const auto [rest, error] = std::from_chars(&name[kind.size()] + 1, end, index);
    if (error != std::errc() || rest != end) refuse(name, "its index is no whole number");
  }
  const Driver& driver = **found;
  unsigned count = 0;
  try {
    count = driver.count();
  } catch (const DeviceError& error) {
    refuse(name, error.what());
  }
  if (index >= count) refuse(name, fmt::format("the number of {} devices is {}", kind, count));
  return Device(std::make_shared<runtime::DeviceState>(name_of(driver, index), driver.open(index)));
}

}  // namespace tessel
