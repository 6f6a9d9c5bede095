#include "targets/source/arrays.hpp"

#include <fmt/core.h>

#include <map>

namespace tessel::source {
namespace {

using namespace ir;

void give_names(std::vector<Array>& arrays, const std::vector<bool>& used) {
  constexpr const char* stems[] = {"buffer", "shared", "local", "table"};
  std::array<unsigned, std::size(stems)> counts{};
  for (std::size_t i = report_memory + 1; i < arrays.size(); ++i) {
    const auto space = static_cast<std::size_t>(arrays[i].memory->space);
    if (used[i]) arrays[i].name = fmt::format("{}{}", stems[space], counts.at(space)++);
  }
}

}  // namespace

std::vector<Array> arrays_of(const Function& kernel) {
  std::vector<Array> arrays;
  for (const Memory& memory : kernel.interface.memories) arrays.emplace_back().memory = &memory;
  std::vector<bool> used(arrays.size());
  walk(kernel.body(), [&](const Node& node) {
    if (node.op != Op::report && !accesses_memory(node.op)) return;
    const std::uint32_t memory =
        node.op == Op::report ? report_memory : node.operand(0)->type.memory;
    used[memory] = true;
    arrays[memory].is_written |= node.op != Op::load;
    arrays[memory].is_atomic |= node.op != Op::load && node.op != Op::store;
    arrays[memory].has_exchange |= node.op == Op::compare_exchange;
  });
  give_names(arrays, used);
  if (used[report_memory]) arrays[report_memory].name = "report";
  for (Array& array : arrays) {
    // A table may hold floats that have no literal.
    const Type cell = array.memory->cell;
    const bool holds_bits = array.is_atomic || array.memory->space == Space::constant;
    array.stored = holds_bits ? integer_of_width(cell.bits()).with_lanes(cell.lanes) : cell;
  }
  return arrays;
}

std::vector<bool> barriers_for_buffers(const Function& kernel, std::span<const Array> arrays) {
  // Time counts the nodes, and stands still in a loop.
  std::size_t now = 0;
  std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> spans;
  std::vector<std::pair<const Node*, std::size_t>> barriers;
  const auto note = [&](const Node& node) {
    if (node.op == Op::barrier) barriers.emplace_back(&node, now);
    if (!accesses_memory(node.op)) return;
    const std::uint32_t memory = node.operand(0)->type.memory;
    if (memory == report_memory || arrays[memory].memory->space != Space::global) return;
    if (arrays[memory].is_written) spans.try_emplace(memory, now, now).first->second.second = now;
  };
  const auto visit = [&](const auto& self, const Region& region) -> void {
    for (const Node* node : region.nodes) {
      ++now;
      note(*node);
      for (const Region& inner : node->regions()) {
        node->op == Op::loop ? walk(inner, note) : self(self, inner);
      }
    }
  };
  visit(visit, kernel.body());

  std::vector<bool> needed(kernel.node_count());
  for (const auto& [barrier, time] : barriers) {
    for (const auto& [memory, span] : spans) {
      if (span.first <= time && time <= span.second) needed[barrier->id] = true;
    }
  }
  return needed;
}

}  // namespace tessel::source
