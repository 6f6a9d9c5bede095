#include "targets/source/arrays.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>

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

/// What speaks for each type as that of the elements of some memories that may overlap.
class Election {
 public:
  /// Every address must be that of an element.
  void require_divisor(std::uint64_t bytes) { unit_ = std::gcd(unit_, bytes); }
  void vote(Type type, std::uint64_t weight) { votes_[type.scalar] += weight; }

  Type winner() const {
    std::pair<std::uint64_t, Scalar> best{
        0, integer_of_width(8 * static_cast<unsigned>(unit_)).scalar};
    for (const auto& [scalar, votes] : votes_) {
      if (Type(scalar).bytes() <= unit_) best = std::max(best, {votes, scalar});
    }
    return best.second;
  }

 private:
  std::uint64_t unit_ = i64.bytes();
  std::map<Scalar, std::uint64_t> votes_;
};

/// By alias group. A matrix counts for more than all else, so that its pointer needs no cast.
std::map<std::uint32_t, Election> elections_of(const Function& kernel) {
  std::map<std::uint32_t, Election> elections;
  for (const Memory& memory : kernel.interface.memories)
    elections[memory.alias_group].require_divisor(memory.alignment);
  walk(kernel.body(), [&](const Node& node) {
    if (node.operands.empty() || !node.operand(0)->type.is_address()) return;
    Election& election = elections[kernel.memory_of(*node.operand(0)).alias_group];
    if (node.op == Op::offset) election.require_divisor(node.get<Stride>().bytes);
    if (node.op == Op::displace) election.require_divisor(node.attribute);
    if (accesses_memory(node.op)) election.vote(accessed_type(node), 1);
    if (node.op != Op::native) return;
    election.vote(element_type(kernel.interface.fragments[node.operand(1)->attribute]),
                  kernel.node_count());
  });
  return elections;
}

}  // namespace

Type element_type(const Fragment& fragment) {
  return fragment.format == MatrixFormat::f16    ? f16
         : fragment.format == MatrixFormat::bf16 ? bf16
                                                 : f32;
}

std::vector<Array> arrays_of(const Function& kernel) {
  std::vector<Array> arrays;
  for (const Memory& memory : kernel.interface.memories) arrays.emplace_back().memory = &memory;
  std::vector<bool> used = used_memories(kernel);
  std::set<std::uint32_t> written_groups;
  bool has_wide_fence = false;
  walk(kernel.body(), [&](const Node& node) {
    has_wide_fence |= node.op == Op::fence && node.get<Atomic>().scope != Scope::block;
    const bool stores_matrix = is(node, Instruction::fragment_store);
    if (node.op == Op::load ||
        !(node.op == Op::report || accesses_memory(node.op) || stores_matrix))
      return;
    const std::uint32_t memory =
        node.op == Op::report ? report_memory : node.operand(0)->type.memory;
    used[memory] = true;
    written_groups.insert(arrays[memory].memory->alias_group);
    arrays[memory].is_written = true;
    arrays[memory].is_atomic |= node.op != Op::store && !stores_matrix;
    arrays[memory].has_exchange |= node.op == Op::compare_exchange;
  });
  give_names(arrays, used);
  if (used[report_memory]) arrays[report_memory].name = "report";
  const std::map<std::uint32_t, Election> elections = elections_of(kernel);
  for (Array& array : arrays) {
    const Memory& memory = *array.memory;
    array.may_change = written_groups.contains(memory.alias_group);
    array.is_coherent = has_wide_fence && array.may_change && memory.space == Space::global &&
                        &array != &arrays[report_memory];
    const bool has_cells = memory.cell != none;
    const Type type = has_cells ? memory.cell : elections.at(memory.alias_group).winner();
    // A table may hold floats that have no literal.
    const bool holds_bits = (has_cells && array.is_atomic) || memory.space == Space::constant;
    array.stored = holds_bits ? integer_of_width(type.bits()).with_lanes(type.lanes) : type;
  }
  return arrays;
}

std::vector<bool> barriers_for_buffers(const Function& kernel, std::span<const Array> arrays) {
  // Time counts the nodes, and stands still in a loop.
  std::size_t now = 0;
  std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> spans;
  std::vector<std::pair<const Node*, std::size_t>> barriers;
  const auto note = [&](const Node& node) {
    if (node.op == Op::barrier || node.op == Op::warp_barrier) barriers.emplace_back(&node, now);
    if (!accesses_memory(node.op)) return;
    const std::uint32_t memory = node.operand(0)->type.memory;
    if (memory == report_memory || arrays[memory].memory->space != Space::global) return;
    if (arrays[memory].may_change)
      spans.try_emplace(arrays[memory].memory->alias_group, now, now).first->second.second = now;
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
    for (const auto& [group, span] : spans) {
      if (span.first <= time && time <= span.second) needed[barrier->id] = true;
    }
  }
  return needed;
}

}  // namespace tessel::source
