// The costs around a kernel: launching it, compiling it, and compiling the program that holds it.
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "compiler/kernels.hpp"
#include "compiler/peers/peers.hpp"
#include "compiler/suite.hpp"
#include "compiler/tiles.hpp"
#include "devices.hpp"
#include "process.hpp"
#include "scaling/shapes.hpp"
#include "temporary_folder.hpp"

namespace bench {
namespace {

using namespace tessel;

constexpr int process_rounds = 11;
constexpr unsigned first_launch_values = 1U << 16;

void store_ids(Slice<std::uint32_t> out) { out[global_id()] = global_id(); }

void probe_first_launch(const std::string& device_name) {
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  std::optional<Device> device;
  const double opening = seconds_of([&] { device = Device::open(device_name); });
  const Buffer<float> in = device->upload(std::vector<float>(first_launch_values, 1));
  const Buffer<float> out = device->alloc_uninitialized<float>(first_launch_values);
  const unsigned run = (machine_of(*device) == Machine::cpu ? cpu_tiles : gpu_tiles).run;
  const double launching = seconds_of([&] {
    device->launch(gelu, Grid::cover(first_launch_values / run), in, out, run);
    device->sync();
  });
  constexpr float gelu_of_one = 0.8413447f;
  if (!(std::abs(out.read().back() - gelu_of_one) < 1e-5f)) {
    throw std::runtime_error("the first launch gives a wrong result");
  }
  fmt::print("{} {}\n", launching, opening);
}

void probe_pocl_first_launch() {
  setenv("POCL_KERNEL_CACHE", "0", 1);
  unless_unavailable("PoCL in first-launch",
                     [] { fmt::print("{}\n", pocl_first_launch(first_launch_values)); });
}

// While it lives, probes have a cache folder of their own.
class ProbeCache {
 public:
  ProbeCache() {
    setenv("TESSEL_CACHE_DIR", folder_.path().c_str(), 1);
    setenv("TESSEL_CACHE", "on", 1);
  }
  ~ProbeCache() { setenv("TESSEL_CACHE", "off", 1); }
  ProbeCache(const ProbeCache&) = delete;
  ProbeCache& operator=(const ProbeCache&) = delete;

 private:
  TemporaryFolder folder_;
};

}  // namespace

void run_probe(const std::string& probe, const std::string& argument) {
  if (probe == "first-launch") return probe_first_launch(argument);
  if (probe == "pocl-first-launch") return probe_pocl_first_launch();
  if (probe == "scaling") return probe_scaling(argument);
  throw std::runtime_error("there is no probe named " + probe);
}

Row measure_cached_launch(const Device& device) {
  if (machine_of(device) == Machine::software)
    throw Unavailable("a software driver has no peer for it");
  // Each side does what its peer does: a GPU queues one warp, and a CPU gives every core a block
  // and waits for them.
  const bool on_gpu = machine_of(device) == Machine::gpu;
  const unsigned blocks = on_gpu ? 1 : device.features().processor_count;
  const unsigned threads = device.features().warp_size;
  const auto out = device.alloc<std::uint32_t>(blocks * threads);
  const auto launch = [&] {
    device.launch(store_ids, Grid{.blocks = {blocks}, .threads = {threads}}, out);
    if (!on_gpu) device.sync();
  };
  launch();
  if (out.read().back() != out.size() - 1) throw std::runtime_error("the launch did not run");

  Row row{.name = "cached-launch"};
  std::vector<Job> jobs = {{launch, [&] { device.sync(); }}};
  const std::string peer = on_gpu ? "cuLaunchKernel" : "empty OpenMP region";
  unless_unavailable(peer, [&] {
    if (on_gpu) share_gpu_with_peers(device);
    jobs.push_back(on_gpu ? cuda_bare_launch() : openmp_empty_region());
  });
  const std::vector<double> seconds = time_interleaved(jobs);
  row.seconds = seconds[0];
  if (seconds.size() > 1) row.peers.push_back({peer, seconds[1]});

  constexpr int counted_launches = 1000;
  const std::size_t before = allocation_count();
  for (int i = 0; i < counted_launches; ++i) launch();
  const auto allocations = static_cast<double>(allocation_count() - before);
  device.sync();
  row.details.push_back({"allocations_per_launch", allocations / counted_launches});
  return row;
}

Row measure_many_launches(const Device& device) {
  const auto job_on = [](const Device& on) {
    const auto out = on.alloc<std::uint32_t>(on.features().warp_size);
    return Job{[=] {
      for (int i = 0; i < 1000; ++i) on.launch(store_ids, Grid{.threads = {out.size()}}, out);
      on.sync();
    }};
  };
  Row row{.name = "many-launches"};
  std::vector<Job> jobs = {job_on(device)};
  if (is_graphics(device) && machine_of(device) == Machine::gpu) {
    unless_unavailable("CUDA in many-launches", [&] { jobs.push_back(job_on(cuda_device())); });
  }
  const std::vector<double> seconds = time_interleaved(jobs);
  row.seconds = seconds[0];
  if (seconds.size() > 1) row.peers.push_back({"Tessel on CUDA", seconds[1]});
  const double before = resident_bytes();
  for (int thousands = 0; thousands < 100; ++thousands) jobs[0].launch();
  row.details.push_back({"bytes_grown_in_100000_launches", resident_bytes() - before});
  return row;
}

Row measure_first_launch(const Device& device) {
  Samples own("first-launch", device.name());
  Samples warm("first-launch", device.name());
  Samples pocl("pocl-first-launch", device.name());
  bool with_pocl = machine_of(device) == Machine::cpu;
  for (int round = 0; round < process_rounds; ++round) {
    const ProbeCache cache;
    own.take();
    warm.take();
    with_pocl = with_pocl && pocl.take();
  }
  Row row{.name = "first-launch", .seconds = own.median_of(0)};
  if (with_pocl) row.peers.push_back({"PoCL", pocl.median_of(0)});
  row.details.push_back({"device_open_seconds", own.median_of(1)});
  row.details.push_back({"seconds_with_stored_kernel", warm.median_of(0)});
  return row;
}

Row measure_compile_time(const Device& /*device*/) {
  const std::filesystem::path root = BENCH_SOURCE_DIR;
  const std::array sources = {root / "examples/readme.cpp",
                              root / "benchmarks/compiler/peers/five_headers.cpp"};
  if (!std::filesystem::exists(BENCH_COMPILER) || !std::filesystem::exists(sources[0])) {
    throw Unavailable("it needs the compiler and the sources from which this program was built");
  }
  const auto time_both = [&](const char* level) {
    std::array<std::vector<double>, 2> samples;
    for (int round = 0; round < process_rounds; ++round) {
      for (std::size_t i = 0; i < sources.size(); ++i) {
        samples[i].push_back(seconds_of([&] {
          output_of({BENCH_COMPILER, "-std=c++20", level, "-I", root / "include", "-c", sources[i],
                     "-o", "/dev/null"});
        }));
      }
    }
    return std::pair(median(samples[0]), median(samples[1]));
  };
  const auto [example, headers] = time_both("-O2");
  const auto [plain_example, plain_headers] = time_both("-O0");
  return {.name = "compile-time",
          .seconds = example,
          .peers = {{"five standard headers", headers}},
          .details = {{"time_ratio", example / headers},
                      {"time_ratio_unoptimised", plain_example / plain_headers}}};
}

}  // namespace bench
