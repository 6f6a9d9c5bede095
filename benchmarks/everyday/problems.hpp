// The everyday suite's jobs, with their data.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tessel/tessel.hpp>

#include "host_array.hpp"

namespace bench::everyday {

/// A job whose data lie on one device, and again on the host.
struct Problem {
  std::function<void(tessel::Bounds)> launch;
  /// Does the same in plain C++.
  std::function<void()> loop;
  std::function<std::string(const tessel::Target&, tessel::Bounds)> code;
  /// What the launch and the loop leave. An integer counts as the float that has its bits.
  tessel::Buffer<float> result;
  std::shared_ptr<const HostArray> expected;
};

struct Case {
  const char* name;
  /// Gives the same data each time.
  Problem (*make)(const tessel::Device&);
};

std::span<const Case> cases();

}  // namespace bench::everyday
