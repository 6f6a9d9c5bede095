// What ten times the kernel costs, from tracing it to its code for each target.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <sstream>

#include "compiler/suite.hpp"
#include "process.hpp"
#include "scaling/shapes.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using namespace tessel;

struct NamedTarget {
  std::string_view name;
  Target target;
  /// Kernels are this much shorter for it.
  unsigned shrinking = 1;
};

std::vector<NamedTarget> targets() {
  return {{"ir", Target::ir()},       {"ptx", Target::ptx(90)},
          {"spirv", Target::spirv()}, {"wgsl", Target::wgsl()},
          {"msl", Target::msl()},     {"asm", Target::assembly(Isa::avx512), 10}};
}

/// Of the processor, so that a busy machine changes it little.
double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

struct Growth {
  Growth(const KernelShape& shape, const NamedTarget& target, int rounds)
      : small("scaling", fmt::format("{} {} {}", shape.name, target.name,
                                     shape.count / target.shrinking / 10)),
        large("scaling",
              fmt::format("{} {} {}", shape.name, target.name, shape.count / target.shrinking)) {
    for (int round = 0; round < rounds; ++round) {
      small.take();
      large.take();
    }
  }

  double time_ratio() const { return large.median_of(0) / small.median_of(0); }
  double memory_ratio() const { return large.median_of(1) / small.median_of(1); }

  Samples small;
  Samples large;
};

Row measure_shape(const KernelShape& shape) {
  Row row{.name = std::string(shape.name)};
  for (const NamedTarget& target : targets()) {
    const Growth growth(shape, target, 3);
    row.seconds = std::max(row.seconds, growth.large.median_of(0));
    row.details.push_back({fmt::format("{}_time_ratio", target.name), growth.time_ratio()});
    row.details.push_back({fmt::format("{}_memory_ratio", target.name), growth.memory_ratio()});
  }
  return row;
}

}  // namespace

void probe_scaling(const std::string& request) {
  std::string shape;
  std::string target;
  unsigned count = 0;
  std::istringstream(request) >> shape >> target >> count;
  const std::vector<NamedTarget> all = targets();
  const auto write = [&](unsigned repeats) {
    const Placeholder any;
    emit(std::ranges::find(all, target, &NamedTarget::name)->target,
         std::ranges::find(kernel_shapes(), shape, &KernelShape::name)->kernel,
         Grid{.threads = {256}}, any, any, any, repeats);
  };
  write(2);  // brings in the compiler's code, which would count as memory
  const double before = peak_resident_bytes();
  const double start = thread_seconds();
  write(count);
  fmt::print("{} {}\n", thread_seconds() - start, peak_resident_bytes() - before);
}

Row measure_trace_scaling(const Device& /*device*/) {
  const Growth growth(kernel_shapes().front(), targets().front(), 11);
  return {.name = "trace-scaling",
          .seconds = growth.large.median_of(0),
          .peers = {{"a tenth of the operations", growth.small.median_of(0)}},
          .details = {{"time_ratio", growth.time_ratio()},
                      {"memory_ratio", growth.memory_ratio()},
                      {"peak_bytes", growth.large.median_of(1)},
                      {"peer_peak_bytes", growth.small.median_of(1)}}};
}

Suite scaling_suite() {
  Suite suite{.name = "scaling"};
  for (const KernelShape& shape : kernel_shapes()) {
    suite.cases.push_back(
        {std::string(shape.name), [&shape](const Device&) { return measure_shape(shape); }});
  }
  return suite;
}

}  // namespace bench
