#include "stress/stress.hpp"

#include <cstdlib>

namespace tessel::test {

void Stress::SetUp() {
  try {
    open();
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
}

bool is_thorough() { return std::getenv("TESSEL_TEST_THOROUGH") != nullptr; }

INSTANTIATE_TEST_SUITE_P(, Stress, testing::Values("cpu", "cuda", "emulator", "vulkan", "webgpu"),
                         [](const auto& test) { return test.param; });

}  // namespace tessel::test
