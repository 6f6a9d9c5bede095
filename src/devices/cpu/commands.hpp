// The work that a queue can hold. Each command is a number of items that may run in any order.
#pragma once

#include <chrono>
#include <variant>

#include "devices/cpu/jit.hpp"

namespace tessel::cpu {

/// Its items are blocks.
struct Launch {
  const Program* program;
  ir::Extents blocks;
};

/// Its items are elements.
struct Fill {
  std::byte* target;
  std::uint64_t pattern;
  unsigned pattern_bytes;
  std::size_t count;
};

/// Its items are bytes.
struct Copy {
  std::byte* target;
  const std::byte* source;
  std::size_t bytes;
};

struct Timestamp {
  using Time = std::chrono::steady_clock::time_point;

  std::shared_ptr<Time> time;
};

using Command = std::variant<Launch, Fill, Copy, Timestamp>;

struct Workload {
  std::uint64_t items;
  /// So few items take less time than waking another core would. 0 if even one may take long.
  std::uint64_t trifle;
};

Workload workload_of(const Command& command);
/// Runs the items from `first` up to `end`. A launch takes its arguments from `slots`.
void run_items(const Command& command, const std::uint64_t* slots, std::uint64_t first,
               std::uint64_t end);

}  // namespace tessel::cpu
