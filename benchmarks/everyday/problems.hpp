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
  /// Does it in CUDA C++, on the device's buffers. It does nothing in a build without nvcc.
  std::function<void()> cuda;
  std::function<std::string(const tessel::Target&, tessel::Bounds)> code;
  /// What the launch and the loop leave. An integer counts as the float that has its bits.
  tessel::Buffer<float> result;
  std::shared_ptr<const HostArray> expected;
};

struct Case {
  const char* name;
  /// Gives the same data each time.
  Problem (*make)(const tessel::Device&, unsigned count);
};

std::span<const Case> cases();
/// The elements of each job. Its data are a few times too large for a core's own caches, or a
/// GPU's.
constexpr unsigned element_count(bool for_gpu) { return for_gpu ? 1U << 24 : 1U << 18; }

}  // namespace bench::everyday
