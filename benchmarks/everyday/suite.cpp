// The everyday suite: kernels that nobody has tuned, against the same jobs as C++ or CUDA C++.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "devices.hpp"
#include "everyday/nvcc.hpp"
#include "everyday/problems.hpp"
#include "suites.hpp"
#include "timing.hpp"

namespace bench {
namespace everyday {
namespace {

using tessel::Bounds;
using tessel::Device;

/// The sums differ in their order, so each result may be off by a little of the largest.
void check_result(const Problem& problem, std::span<const float> expected) {
  const std::vector<float> result = problem.result.read();
  const float allowed = 1e-5f * std::ranges::max(expected);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (std::abs(result[i] - expected[i]) <= allowed) continue;
    throw std::runtime_error(
        fmt::format("element {} is {}, but should be {}", i, result[i], expected[i]));
  }
}

Job loop_of(const Problem& plain) {
  if (!BENCH_WITH_OPENMP) throw Unavailable("built without g++ and OpenMP");
  return {plain.loop};
}

Job nvcc_job(const Device& device, const Case& item, const Problem& plain) {
  const Device& owner = is_graphics(device) ? cuda_device() : device;
  share_gpu_with_peers(owner);
  const Problem problem = item.make(owner, element_count(true));
  owner.sync();
  const auto wait = [] {
    if constexpr (BENCH_WITH_NVCC) nvcc::wait();
  };
  problem.cuda();
  wait();
  check_result(problem, plain.expected->values());
  return {problem.cuda, wait};
}

Row measure(const Device& device, const Case& item) {
  const bool on_gpu = machine_of(device) == Machine::gpu;
  const Problem plain = item.make(device, element_count(on_gpu));
  plain.loop();
  std::vector<Job> jobs;
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    const Problem problem = item.make(device, element_count(on_gpu));
    problem.launch(bounds);
    check_result(problem, plain.expected->values());
    jobs.push_back({[=] { problem.launch(bounds); }, [&] { device.sync(); }});
  }
  const std::string peer = on_gpu ? "nvcc" : "C++";
  unless_unavailable(fmt::format("{} in {}", peer, item.name), [&] {
    jobs.push_back(on_gpu ? nvcc_job(device, item, plain) : loop_of(plain));
  });
  const std::vector<double> seconds = time_interleaved(jobs);
  Row row{.name = item.name,
          .seconds = seconds[0],
          .details = {{std::string(unchecked_seconds), seconds[1]}}};
  if (seconds.size() > 2) row.peers.push_back({peer, seconds[2]});
  return row;
}

}  // namespace
}  // namespace everyday

Suite everyday_suite() {
  Suite suite{.name = "everyday", .default_device = "cpu"};
  for (const everyday::Case& item : everyday::cases()) {
    suite.cases.push_back(
        {item.name, [&item](const tessel::Device& on) { return everyday::measure(on, item); },
         [&item](const CodeRequest& request) {
           return item.make(request.device, everyday::element_count(request.for_gpu))
               .code(request.target, request.bounds);
         }});
  }
  return suite;
}

}  // namespace bench
