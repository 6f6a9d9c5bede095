// The simd suite: seven kernels with explicit vectors, against Highway.
#include "simd/kernels.hpp"
#include "suites.hpp"

namespace bench {
namespace simd {

#if !BENCH_WITH_HIGHWAY
Contender highway_contender(const Problem& /*problem*/, bool /*in_parallel*/) {
  throw Unavailable("built without Highway 1.3 or later, or without g++ and OpenMP");
}
#endif

namespace {

using tessel::Bounds;
using tessel::Device;

struct Size {
  std::string_view suffix;
  std::size_t bytes;
};

/// The first fits the cores' own caches, so instructions set the pace. The second fits no cache.
constexpr std::array<Size, 2> sizes = {
    {{"", std::size_t{512} << 10}, {"-large", std::size_t{128} << 20}}};

Row measure(const Device& device, const std::string& name, Case id, std::size_t bytes) {
  if (!device.name().starts_with("cpu")) throw Unavailable("its kernels are shaped for a CPU");
  const Problem problem(id, bytes);
  Row row{.name = name};
  std::vector<Job> jobs;
  const auto enter = [&](std::string_view who, const Contender& contender) {
    check_results(problem, who, contender);
    jobs.push_back(contender.job);
  };
  enter("Tessel", tessel_contender(device, problem, Bounds::checked));
  enter("Tessel unchecked", tessel_contender(device, problem, Bounds::unchecked));
  unless_unavailable("Highway in " + name, [&] {
    for (const bool in_parallel : {true, false}) {
      const char* peer = in_parallel ? "Highway" : "Highway on one core";
      enter(peer, highway_contender(problem, in_parallel));
      row.peers.push_back({peer});
    }
  });
  const std::vector<double> seconds = time_interleaved(jobs);
  row.seconds = seconds[0];
  row.details.push_back({std::string(unchecked_seconds), seconds[1]});
  for (std::size_t i = 0; i < row.peers.size(); ++i) row.peers[i].value = seconds[2 + i];
  return row;
}

}  // namespace
}  // namespace simd

Suite simd_suite() {
  Suite suite{.name = "simd", .default_device = "cpu"};
  for (const simd::Size& size : simd::sizes) {
    for (std::size_t i = 0; i < simd::case_names.size(); ++i) {
      const auto id = static_cast<simd::Case>(i);
      const std::string name = std::string(simd::case_names[i]).append(size.suffix);
      suite.cases.push_back(
          {name, [=](const tessel::Device& on) { return simd::measure(on, name, id, size.bytes); },
           [=](const CodeRequest& request) {
             return simd::tessel_code(request.target, request.device, {id, size.bytes},
                                      request.bounds);
           }});
    }
  }
  return suite;
}

}  // namespace bench
