// One launch of a kernel.
#pragma once

#include <atomic>
#include <mutex>

#include "ptx/emulator/checker.hpp"
#include "ptx/emulator/module.hpp"

namespace tessel::ptx::emulator {

/// The most shared memory in a block, as on an H100.
inline constexpr std::uint32_t max_shared_bytes = 227 << 10;

/// What the blocks of a launch share.
struct Run {
  LoadedModule& module;
  const Program& program;
  const Launch& launch;
  std::vector<std::byte> parameters;
  Layout shared;
  std::vector<Dim3> thread_ids = {};
  /// By the number of its window, for each allocation, if the launch is checked.
  std::vector<Shadow> shadows = {};
  Offers offers = {};
  /// For each asynchronous agent, the block that it works for.
  std::vector<std::uint32_t> agent_blocks = {};
  /// What each thread has at first, or 0 if `setmaxnreg` has no effect.
  unsigned starting_registers = 0;
  std::mutex printing = {};
  std::atomic<std::uint64_t> claimed_bytes = 0;

  /// Before registers, stacks or shared memory grow by so much. Throws OutOfMemory past a limit.
  void claim(std::uint64_t bytes);
  unsigned block_size() const { return launch.block.x * launch.block.y * launch.block.z; }
  Dim3 cluster() const { return program.cluster.value_or(Dim3()); }
  unsigned cluster_size() const { return cluster().x * cluster().y * cluster().z; }
  Dim3 cluster_count() const;
  /// Blocks are numbered one cluster after another.
  Dim3 block_id(std::uint64_t number) const;
};

/// The position that has this number, with x running fastest.
Dim3 position_in(Dim3 extent, std::uint64_t number);

/// For `Run::starting_registers`.
unsigned starting_registers(const Program& program);

/// Throws a Fault, OutOfMemory, or an ArgumentError if the launch is not possible.
void run_kernel(LoadedModule& module, const Function& kernel, const Launch& launch,
                std::vector<std::byte> parameters);

}  // namespace tessel::ptx::emulator
