#include "ptx/emulator/idioms.hpp"

#include <algorithm>
#include <set>

#include "ptx/emulator/control.hpp"

namespace tessel::ptx::emulator {
namespace {

bool is_one_of(const Program& program, std::size_t position,
               std::initializer_list<std::string_view> mnemonics) {
  const Instruction* instruction = program.origins[position].instruction;
  return instruction != nullptr &&
         std::ranges::find(mnemonics, instruction->mnemonic()) != mnemonics.end();
}

std::vector<bool> jump_targets(const Program& program) {
  std::vector<bool> is_target(program.code.size());
  for (const Op& op : program.code) {
    for (const std::uint32_t target : targets_of(op)) is_target[target] = true;
  }
  return is_target;
}

/// The operations that control can pass to from this one, within its function.
std::vector<bool> reached_from(const Program& program, std::size_t first) {
  std::vector<bool> seen(program.code.size());
  std::vector<std::size_t> waiting = {first};
  const auto visit = [&](std::size_t position) {
    if (!seen[position]) waiting.push_back(position);
    seen[position] = true;
  };
  while (!waiting.empty()) {
    const std::size_t position = waiting.back();
    waiting.pop_back();
    std::ranges::for_each(targets_of(program.code[position]), visit);
    if (falls_through(program.code[position])) visit(position + 1);
  }
  return seen;
}

/// The join before this operation, and the end of its function. They are equal if there is a branch
/// between them.
std::pair<std::size_t, std::size_t> tail_around(const Program& program, std::size_t position) {
  const std::vector<bool> is_target = jump_targets(program);
  std::size_t first = position;
  while (first > 0 && !is_target[first]) --first;
  for (std::size_t last = first; targets_of(program.code[last]).empty(); ++last) {
    if (!falls_through(program.code[last])) return {first, last < position ? first : last};
  }
  return {};
}

/// From `first` to `end` is one statement with no branch. It copies a struct if it stores several
/// values just as it loaded them. Where the compiler names the padding, no guess is needed.
void mark_copy(Program& program, std::size_t first, std::size_t end, bool is_loop) {
  std::set<std::uint32_t> loaded;
  std::vector<std::size_t> stores;
  std::vector<Slot> pieces;
  const auto was_loaded = [&](Slot slot) {
    return slot.is_constant == 0 && loaded.contains(slot.index);
  };
  for (std::size_t i = first; i < end; ++i) {
    const std::vector<Slot>& registers = program.code[i].list;
    if (program.flows[i].used_bytes) return;
    if (is_one_of(program, i, {"ld"}) && !program.flows[i].reads_argument) {
      for (const Slot slot : registers) loaded.insert(slot.index);
    } else if (program.flows[i].kind == Flow::Kind::store &&
               std::ranges::all_of(registers, was_loaded)) {
      stores.push_back(i);
      pieces.insert(pieces.end(), registers.begin(), registers.end());
    }
  }
  const auto all_pieces = std::make_shared<const std::vector<Slot>>(std::move(pieces));
  for (const std::size_t store : stores) {
    program.flows[store].pieces = all_pieces;
    program.flows[store].copies_in_loop = is_loop;
  }
}

}  // namespace

void mark_copies(Program& program) {
  const std::vector<bool> is_target = jump_targets(program);
  const auto point_of = [&](std::size_t position) {
    const SourcePoint point = program.origins[position].point;
    return std::array{point.file, point.line, point.column};
  };
  for (std::size_t first = 0, end = 1; end <= program.code.size(); ++end) {
    const Op& last = program.code[end - 1];
    const std::span<const std::uint32_t> targets = targets_of(last);
    if (targets.empty() && falls_through(last) && !is_target[end] &&
        point_of(end) == point_of(first))
      continue;
    mark_copy(program, first, end, !targets.empty() && targets[0] == first);
    first = end;
  }
}

/// An optimiser gives an early return and the end of the kernel one tail, if both end in a store.
/// That is told from a skipped barrier by the accesses that the barrier guards: they are not in the
/// tail.
bool skips_barrier(const Program& program, const Op& barrier, const Op& store) {
  const auto at_barrier = static_cast<std::size_t>(&barrier - program.code.data());
  const auto at_store = static_cast<std::size_t>(&store - program.code.data());
  const std::vector<bool> after = reached_from(program, at_barrier);
  if (!after[at_store] || reached_from(program, at_store)[at_barrier]) return false;
  const auto [first, end] = tail_around(program, at_store);
  if (program.is_for_debugging || first == end) return true;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const bool is_access =
        is_one_of(program, i, {"ld", "st", "atom", "red", "ldmatrix", "wmma", "call"}) &&
        !program.flows[i].reads_argument;
    if (is_access && after[i] && (i < first || i > end)) return false;
  }
  return true;
}

}  // namespace tessel::ptx::emulator
