// Runs the suite on every device. GoogleTest refuses a suite with no tests, so this cannot be in
// tests/support, which other programs link too.
#include <algorithm>

#include "conformance/exports/devices.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  for (const DeviceInfo& info : Device::list()) names.push_back(info.name);
  static const std::array exporting = {add_stand_in_devices(), add_nvcc_devices()};
  for (const auto& more : exporting) names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::string identifier(const testing::TestParamInfo<std::string>& device) {
  std::string name = device.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, Conformance, testing::ValuesIn(device_names()), identifier);

}  // namespace tessel::test
