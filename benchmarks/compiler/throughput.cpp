// The speed of the ten kernels.
#include <fmt/core.h>

#include "compiler/kernels.hpp"
#include "compiler/peers/peers.hpp"
#include "compiler/suite.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using tessel::Bounds;

struct Peer {
  std::string_view name;
  Machine machine;
  Contender (*set_up)(const Problem&);
};

constexpr std::array<Peer, 4> peers = {{{"ISPC", Machine::cpu, ispc_contender},
                                        {"PoCL", Machine::cpu, pocl_contender},
                                        {"g++ OpenMP", Machine::cpu, openmp_contender},
                                        {"nvcc", Machine::gpu, nvcc_contender}}};

double bytes_moved(const Shape& shape) {
  std::size_t words = shape.outputs;
  for (const std::size_t size : shape.input_sizes) words += size;
  return static_cast<double>(words * sizeof(float));
}

}  // namespace

Machine machine_of(std::string_view device_name) {
  return device_name.starts_with("cuda") ? Machine::gpu : Machine::cpu;
}

void share_gpu_with_peers(const tessel::Device& device) {
  const std::size_t colon = device.name().find(':');
  cuda_select_device(colon == std::string::npos ? 0 : std::stoi(device.name().substr(colon + 1)));
}

Row measure_kernel(const tessel::Device& device, Case id) {
  const Problem problem = make_problem(shape_of(id, machine_of(device.name())));
  const bool on_gpu = problem.machine == Machine::gpu;
  Row row{.name = std::string(case_names[static_cast<std::size_t>(id)])};
  std::vector<Contender> contenders;  // they own what their jobs work on
  std::vector<Job> jobs;
  const auto enter = [&](std::string_view name, Contender contender) {
    check_results(problem, name, contender);
    jobs.push_back(contender.job);
    contenders.push_back(std::move(contender));
  };

  const Buffers buffers = allocate(device, problem);
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    buffers.inputs[i].write(problem.inputs[i].values());
  }
  enter("Tessel", tessel_contender(device, problem, buffers, Bounds::checked));
  enter("Tessel unchecked", tessel_contender(device, problem, buffers, Bounds::unchecked));
  const std::size_t first_peer = jobs.size();
  for (const Peer& peer : peers) {
    if (peer.machine != problem.machine) continue;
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
  suite.cases.push_back({"first-launch", measure_first_launch});
  suite.cases.push_back({"trace-scaling", measure_trace_scaling});
  suite.cases.push_back({"compile-time", measure_compile_time});
  return suite;
}

}  // namespace bench
