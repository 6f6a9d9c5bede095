// Work on several threads of the host.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <thread>
#include <vector>

namespace tessel::test {

/// Gives each thread its number, and waits for all. None may throw.
inline void in_parallel(unsigned thread_count, const std::function<void(unsigned)>& work) {
  std::vector<std::jthread> threads;
  for (unsigned i = 0; i < thread_count; ++i) {
    threads.emplace_back([&work, i] { EXPECT_NO_THROW(work(i)); });
  }
}

}  // namespace tessel::test
