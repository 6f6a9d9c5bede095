// A test's work in a process of its own, for what a process does only once.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <iostream>

#include <tessel/runtime/device.hpp>

namespace tessel::test {

/// The failures of a child process are not printed unless it does so itself.
[[noreturn]] inline void exit_after(const std::function<void()>& work) {
  work();
  const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::exit(result.Failed() ? 1 : 0);
}

/// The process must end well. It starts the test anew, and runs `work` when it gets here.
inline void in_new_process(const std::function<void()>& work) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after(work), testing::ExitedWithCode(0), "");
}

/// The same, but skipped if this machine has no device of a kind.
inline void with_device_in_new_process(const std::string& kind, const std::function<void()>& work) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The child comes this way too, and must not start a driver yet.
  if (!testing::internal::InDeathTestChild()) {
    try {
      Device::open(kind);
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  in_new_process(work);
}

}  // namespace tessel::test
