// The speed of the ten kernels.
#include <fmt/core.h>

#include "compiler/kernels.hpp"
#include "compiler/peers/peers.hpp"
#include "compiler/suite.hpp"
#include "devices.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using tessel::Bounds;

struct Peer {
  std::string_view name;
  /// The devices beside which it runs.
  std::string_view kind;
  Machine machine;
  Contender (*set_up)(const Problem&);
};

Buffers loaded(const tessel::Device& device, const Problem& problem) {
  Buffers buffers = allocate(device, problem);
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    buffers.inputs[i].write(problem.inputs[i].values());
  }
  return buffers;
}

Contender cuda_contender(const Problem& problem) {
  return tessel_contender(cuda_device(), problem, loaded(cuda_device(), problem), Bounds::checked);
}

constexpr Peer peers[] = {{"ISPC", "cpu", Machine::cpu, ispc_contender},
                          {"PoCL", "cpu", Machine::cpu, pocl_contender},
                          {"g++ OpenMP", "cpu", Machine::cpu, openmp_contender},
                          {"nvcc", "cuda", Machine::gpu, nvcc_contender},
                          {"Tessel on CUDA", "vulkan", Machine::gpu, cuda_contender},
                          {"Tessel on CUDA", "webgpu", Machine::gpu, cuda_contender},
                          {"GLSL", "vulkan", Machine::software, glsl_contender},
                          {"WGSL", "webgpu", Machine::software, wgsl_contender}};

double bytes_moved(const Shape& shape) {
  std::size_t words = shape.outputs;
  for (const std::size_t size : shape.input_sizes) words += size;
  return static_cast<double>(words * sizeof(float));
}

/// Checks the results of Tessel and of each peer, then times them.
Row measure_kernel(const tessel::Device& device, Case id) {
  const Problem problem = make_problem(shape_of(id, machine_of(device)));
  const bool on_gpu = problem.machine == Machine::gpu;
  Row row{.name = std::string(case_names[static_cast<std::size_t>(id)])};
  std::vector<Contender> contenders;  // they own what their jobs work on
  std::vector<Job> jobs;
  const auto enter = [&](std::string_view name, Contender contender) {
    check_results(problem, name, contender);
    jobs.push_back(contender.job);
    contenders.push_back(std::move(contender));
  };

  const Buffers buffers = loaded(device, problem);
  enter("Tessel", tessel_contender(device, problem, buffers, Bounds::checked));
  enter("Tessel unchecked", tessel_contender(device, problem, buffers, Bounds::unchecked));
  const std::size_t first_peer = jobs.size();
  for (const Peer& peer : peers) {
    if (peer.machine != problem.machine || !device.name().starts_with(peer.kind)) continue;
    unless_unavailable(fmt::format("{} in {}", peer.name, row.name), [&] {
      if (on_gpu) share_gpu_with_peers(device);
      enter(peer.name, peer.set_up(problem));
      row.peers.push_back({std::string(peer.name)});
    });
  }
  const std::size_t copy = jobs.size();
  if (on_gpu && (id == Case::gelu || id == Case::reduction)) {
    unless_unavailable("copy bandwidth", [&] {
      share_gpu_with_peers(device);
      jobs.push_back(cuda_device_copy(problem.inputs[0].bytes()));
    });
  }

  const std::vector<double> seconds = time_interleaved(jobs);
  row.seconds = seconds[0];
  row.details.push_back({std::string(unchecked_seconds), seconds[1]});
  for (std::size_t i = 0; i < row.peers.size(); ++i) row.peers[i].value = seconds[first_peer + i];
  if (copy < jobs.size()) {
    const double limit = 2 * static_cast<double>(problem.inputs[0].bytes()) / seconds[copy];
    row.details.push_back({"copy_bytes_per_second", limit});
    row.details.push_back({"share_of_copy_bandwidth", bytes_moved(problem) / row.seconds / limit});
  }
  return row;
}

}  // namespace

Suite compiler_suite() {
  Suite suite{.name = "compiler"};
  for (const std::string_view name : case_names) {
    const auto id = static_cast<Case>(suite.cases.size());
    suite.cases.push_back(
        {std::string(name), [id](const tessel::Device& on) { return measure_kernel(on, id); },
         [id](const CodeRequest& request) {
           const Shape shape = shape_of(id, request.for_gpu ? Machine::gpu : Machine::cpu);
           return tessel_code(request.target, shape, allocate(request.device, shape),
                              request.bounds);
         }});
  }
  suite.cases.push_back({"cached-launch", measure_cached_launch});
  suite.cases.push_back({"many-launches", measure_many_launches});
  suite.cases.push_back({"first-launch", measure_first_launch});
  suite.cases.push_back({"trace-scaling", measure_trace_scaling});
  suite.cases.push_back({"compile-time", measure_compile_time});
  return suite;
}

}  // namespace bench
