// Each core runs one cluster after another, in order. If all that it has are waiting on memory, it
// starts another beside them, so clusters may wait for each other.
#include "ptx/emulator/run.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "ptx/emulator/cluster.hpp"
#include "ptx/signature.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"

namespace tessel::ptx::emulator {
namespace {

/// As many threads as an H100 holds at once.
constexpr std::size_t max_resident_threads = std::size_t{132} * 2048;
/// For the registers, stacks and shared memory of all the blocks in progress.
constexpr std::uint64_t max_claimed_bytes = std::uint64_t{8} << 30;

void check_claim(std::uint64_t bytes) {
  if (bytes <= max_claimed_bytes) return;
  fail<OutOfMemory>({},
                    "the threads in progress need more than the emulator's {} bytes for registers, "
                    "local and shared memory; use fewer threads",
                    grouped(max_claimed_bytes));
}

void check_launch(const Program& program, const Launch& launch) {
  const auto require = [](const char* what, std::uint64_t value, std::uint64_t least,
                          std::uint64_t most) {
    if (value >= least && value <= most) return;
    fail<ArgumentError>({}, "{} is {}, but must be from {} to {}", what, grouped(value), least,
                        grouped(most));
  };
  require("the step limit", launch.step_limit, 1, ~std::uint64_t{0});
  require("the block's x", launch.block.x, 1, 1024);
  require("the block's y", launch.block.y, 1, 1024);
  require("the block's z", launch.block.z, 1, 64);
  require("the number of threads in a block", launch.block.x * launch.block.y * launch.block.z, 1,
          1024);
  require("the grid's x", launch.grid.x, 0, 0x7fffffff);
  require("the grid's y", launch.grid.y, 0, 0xffff);
  require("the grid's z", launch.grid.z, 0, 0xffff);
  require("the number of bytes of shared memory", program.shared.used_bytes() + launch.shared_bytes,
          0, max_shared_bytes);
  const Dim3 cluster = program.cluster.value_or(Dim3());
  require("the number of blocks in a cluster", volume(cluster), 1, max_cluster_size);
  const Dim3 grid = launch.grid;
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    fail<ArgumentError>({}, "a grid of {} x {} x {} is not whole clusters of {} x {} x {}", grid.x,
                        grid.y, grid.z, cluster.x, cluster.y, cluster.z);
  }
}

class Scheduler {
 public:
  explicit Scheduler(Run& run) : run_(run), cluster_count_(volume(run.cluster_count())) {}

  void run_all() {
    const unsigned wanted =
        run_.launch.cores != 0 ? run_.launch.cores : std::thread::hardware_concurrency();
    cores_ = run_.launch.check
                 ? 1
                 : std::max<std::uint64_t>(std::min<std::uint64_t>(wanted, cluster_count_), 1);
    {
      std::vector<std::jthread> helpers;
      while (helpers.size() + 1 < cores_) helpers.emplace_back([this] { work_or_fail(); });
      work_or_fail();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work_or_fail() {
    try {
      work();
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void work() {
    const StandardFloatEnvironment environment;
    // Those that are running come first.
    std::vector<std::unique_ptr<Cluster>> clusters;
    std::size_t running = 0;
    std::uint64_t steps = 0;
    for (bool all_wait = true; !has_failed_;) {
      if (all_wait &&
          running * cores_ * run_.block_size() * run_.cluster_size() < max_resident_threads) {
        // Doubling keeps the work linear if every cluster waits for the last.
        for (std::size_t more = running / 2 + 1; more > 0 && start_next(clusters, running); --more)
          ++running;
      }
      if (running == 0) return;
      all_wait = true;
      for (std::size_t i = 0; i < running;) {
        steps += clusters[i]->run_round(run_.launch.step_limit - steps);
        if (clusters[i]->is_finished()) {
          std::swap(clusters[i], clusters[--running]);
          steps = 0;
          continue;
        }
        if (steps == run_.launch.step_limit) clusters[i]->report_step_limit();
        all_wait = clusters[i++]->is_waiting() && all_wait;
      }
      if (all_wait && running > 0 && cores_ > 1) std::this_thread::yield();
    }
  }

  bool start_next(std::vector<std::unique_ptr<Cluster>>& clusters, std::size_t position) {
    const std::uint64_t number = next_cluster_++;
    if (number >= cluster_count_) return false;
    if (position == clusters.size()) clusters.push_back(std::make_unique<Cluster>(run_));
    clusters[position]->start(number);
    return true;
  }

  Run& run_;
  std::uint64_t cluster_count_;
  std::uint64_t cores_ = 1;
  std::atomic<std::uint64_t> next_cluster_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Dim3 position_in(Dim3 extent, std::uint64_t number) {
  return {static_cast<std::uint32_t>(number % extent.x),
          static_cast<std::uint32_t>(number / extent.x % extent.y),
          static_cast<std::uint32_t>(number / extent.x / extent.y)};
}

void Run::claim(std::uint64_t bytes) { check_claim(claimed_bytes += bytes); }

Dim3 Run::cluster_count() const {
  return {launch.grid.x / cluster().x, launch.grid.y / cluster().y, launch.grid.z / cluster().z};
}

Dim3 Run::block_id(std::uint64_t number) const {
  const Dim3 outer = position_in(cluster_count(), number / cluster_size());
  const Dim3 inner = position_in(cluster(), number % cluster_size());
  return {outer.x * cluster().x + inner.x, outer.y * cluster().y + inner.y,
          outer.z * cluster().z + inner.z};
}

void run_kernel(LoadedModule& module, const Function& kernel, const Launch& launch,
                std::vector<std::byte> parameters) try {
  const StandardFloatEnvironment environment;
  const Program& program = module.program(kernel, launch.check);
  check_launch(program, launch);
  check_block(kernel, launch.block);
  if (stated_extents(kernel, "blocksareclusters"))
    throw Fault(Fault::Kind::unsupported, "the emulator lacks .blocksareclusters");
  if (stated_extents(kernel, "explicitcluster") && !program.cluster) {
    throw Fault(Fault::Kind::unsupported,
                "the emulator lacks clusters whose size the launch gives; state it with "
                ".reqnctapercluster");
  }
  Run run{module, program, launch, std::move(parameters), program.shared};
  run.shared.add("dynamic shared memory", launch.shared_bytes, program.dynamic_alignment);
  run.starting_registers = starting_registers(program);
  if (launch.check) run.shadows.resize(module.memory().window_count());
  for (unsigned i = 0; i < run.block_size(); ++i)
    run.thread_ids.push_back(position_in(launch.block, i));
  // What one cluster needs is known, so it is refused before it has filled the host's memory. A
  // frame that is too large by itself is a fault of its thread.
  const Routine& entry = program.routines[program.kernel];
  check_claim((entry.frame_size * sizeof(Lanes::value_type) +
               (entry.local_bytes <= Warp::max_local_bytes ? entry.local_bytes : 0)) *
              run.block_size() * run.cluster_size());
  Scheduler(run).run_all();
} catch (const std::bad_alloc&) {
  fail<OutOfMemory>({}, "the host has too little memory to emulate {}", kernel.name.view());
}

}  // namespace tessel::ptx::emulator
