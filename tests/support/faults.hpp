// What a test shares with an allocator, a back end or a driver in which one call is to fail.
#pragma once

#include <atomic>

namespace tessel::test {

struct Faults {
  /// Counts a call, and says whether it is the one.
  bool strike(const char* name) {
    if (calls_left <= 0 || calls_left-- != 1) return false;
    struck = name;
    return true;
  }

  /// The call that takes this to 0 fails.
  std::atomic<long> calls_left = 0;
  /// The name of that call; null until then.
  std::atomic<const char*> struck = nullptr;
  /// How many things have been made and not yet given back.
  std::atomic<long> live = 0;
};

}  // namespace tessel::test
