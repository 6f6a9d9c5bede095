// The everyday suite: kernels that nobody has tuned, against the same jobs as plain C++ loops.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

Row measure(const Device& device, const Case& item) {
  const Problem plain = item.make(device);
  plain.loop();
  std::vector<Job> jobs;
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    const Problem problem = item.make(device);
    problem.launch(bounds);
    check_result(problem, plain.expected->values());
    jobs.push_back({[=] { problem.launch(bounds); }, [&] { device.sync(); }});
  }
  unless_unavailable(fmt::format("C++ in {}", item.name), [&] {
    if (!BENCH_WITH_OPENMP) throw Unavailable("built without g++ and OpenMP");
    jobs.push_back({plain.loop});
  });
  const std::vector<double> seconds = time_interleaved(jobs);
  Row row{.name = item.name,
          .seconds = seconds[0],
          .details = {{std::string(unchecked_seconds), seconds[1]}}};
  if (seconds.size() > 2) row.peers.push_back({"C++", seconds[2]});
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
           return item.make(request.device).code(request.target, request.bounds);
         }});
  }
  return suite;
}

}  // namespace bench
