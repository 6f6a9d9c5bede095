#include "devices/cpu/commands.hpp"

#include <algorithm>
#include <cstring>

#include "support/float_environment.hpp"

namespace tessel::cpu {
namespace {

/// Each is a few microseconds of work.
constexpr std::uint64_t trifling_instructions = 16384;
constexpr std::uint64_t trifling_bytes = 131072;

std::byte* scratch_of_this_thread(std::size_t bytes) {
  struct alignas(llvm::scratch_alignment) Line {
    std::byte bytes[llvm::scratch_alignment];
  };
  thread_local std::vector<Line> lines;
  if (lines.size() * sizeof(Line) < bytes) lines.resize(bytes / sizeof(Line));
  return reinterpret_cast<std::byte*>(lines.data());
}

void run_blocks(const Launch& launch, const std::uint64_t* slots, std::uint64_t first,
                std::uint64_t end) {
  const StandardFloatEnvironment environment;
  std::byte* scratch = scratch_of_this_thread(launch.program->scratch_bytes);
  const ir::Extents& grid = launch.blocks;
  while (first < end) {
    const std::uint64_t line = first / grid[0];
    const auto x = static_cast<std::uint32_t>(first % grid[0]);
    const auto count =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(grid[0] - x, end - first));
    const llvm::BlockRow row{
        grid,
        {x, static_cast<std::uint32_t>(line % grid[1]), static_cast<std::uint32_t>(line / grid[1])},
        x + count};
    launch.program->entry(slots, &row, scratch);
    first += count;
  }
}

template <std::unsigned_integral T>
void fill_as(const Fill& fill, std::uint64_t first, std::uint64_t end) {
  std::fill_n(reinterpret_cast<T*>(fill.target) + first, end - first, static_cast<T>(fill.pattern));
}

void fill_elements(const Fill& fill, std::uint64_t first, std::uint64_t end) {
  if (fill.pattern == 0 || fill.pattern_bytes == 1) {
    std::memset(fill.target + first * fill.pattern_bytes, static_cast<int>(fill.pattern & 0xff),
                (end - first) * fill.pattern_bytes);
  } else if (fill.pattern_bytes == 2) {
    fill_as<std::uint16_t>(fill, first, end);
  } else {
    (fill.pattern_bytes == 4 ? fill_as<std::uint32_t> : fill_as<std::uint64_t>)(fill, first, end);
  }
}

}  // namespace

Workload workload_of(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    const std::optional<std::uint64_t>& cost = launch->program->block_cost;
    return {std::uint64_t{launch->blocks[0]} * launch->blocks[1] * launch->blocks[2],
            cost ? trifling_instructions / *cost : 0};
  }
  if (const auto* fill = std::get_if<Fill>(&command)) {
    return {fill->count, trifling_bytes / fill->pattern_bytes};
  }
  const auto* copy = std::get_if<Copy>(&command);
  return {copy != nullptr ? copy->bytes : 1, trifling_bytes};
}

void run_items(const Command& command, const std::uint64_t* slots, std::uint64_t first,
               std::uint64_t end) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    run_blocks(*launch, slots, first, end);
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    fill_elements(*fill, first, end);
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    std::memcpy(copy->target + first, copy->source + first, end - first);
  } else {
    *std::get<Timestamp>(command).time = std::chrono::steady_clock::now();
  }
}

}  // namespace tessel::cpu
