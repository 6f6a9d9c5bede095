// Turns mutable cells into SSA values: first a trace's variables, and later the elements of private
// arrays whose indices have all become constants.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

constexpr std::uint32_t no_cell = ~0U;

struct Cells {
  /// By node id: the cell that the node declares, reads or writes.
  std::vector<std::uint32_t> of_node;
  /// A cell with no declaration exists from the start, and holds zero.
  std::vector<Type> types;

  std::uint32_t add(Type type) {
    types.push_back(type);
    return static_cast<std::uint32_t>(types.size() - 1);
  }
};

class Promotion : public Rewriter {
 public:
  Promotion(const Function& source, Builder& builder, const Cells& cells)
      : Rewriter(source, builder),
        cells_(cells),
        current_(cells.types.size()),
        declared_depth_(cells.types.size()) {
    std::vector<std::uint32_t> ignored;
    find_writes(source.body(), 0, ignored);
  }

 private:
  static bool is_write(const Node& node) { return node.op == Op::set || node.op == Op::store; }

  /// Adds the cells that are written in the region and declared outside it.
  void find_writes(const Region& region, unsigned depth, std::vector<std::uint32_t>& outer) {
    const auto note = [&](std::uint32_t cell) {
      if (declared_depth_[cell] < depth) outer.push_back(cell);
    };
    for (const Node* node : region.nodes) {
      const std::uint32_t cell = cells_.of_node[node->id];
      if (cell != no_cell && node->op == Op::variable) declared_depth_[cell] = depth;
      if (cell != no_cell && is_write(*node)) note(cell);
      if (node->structure == nullptr) continue;
      std::vector<std::uint32_t> written;
      for (const Region& inner : node->regions()) find_writes(inner, depth + 1, written);
      std::ranges::sort(written);
      written.erase(std::unique(written.begin(), written.end()), written.end());
      std::ranges::for_each(written, note);
      written_[node] = std::move(written);
    }
  }

  Node* value_of(std::uint32_t cell) {
    Node* value = current_[cell];
    return value != nullptr ? builder().refined(value) : builder().constant(cells_.types[cell], 0);
  }

  /// `values`, followed by those of the cells that a structure writes.
  Values with_cells(Values values, const Node& structure) {
    for (const std::uint32_t cell : written_[&structure]) values.push_back(value_of(cell));
    return values;
  }

  /// Undoes `with_cells`.
  Values take_cells(Values values, const Node& structure) {
    const std::vector<std::uint32_t>& cells = written_[&structure];
    for (std::size_t i = cells.size(); i-- > 0; values.pop_back())
      current_[cells[i]] = values.back();
    return values;
  }

  Values rewrite_branch(const Node& branch) {
    const Values before = with_cells({}, branch);
    const auto arm = [&](std::size_t which) {
      return [&, which] {
        take_cells(before, branch);
        return with_cells(rewrite_region(branch.regions()[which]), branch);
      };
    };
    return builder().branch(mapped(branch.operand(0)), arm(0), arm(1));
  }

  Values rewrite_loop(const Node& loop) {
    const Node* outer = std::exchange(loop_, &loop);
    Values results = loop_like(
        loop, with_cells(mapped(loop.initial_values()), loop), [&](Node* index, const Values& all) {
          return with_cells(rewrite_iteration(loop, index, take_cells(all, loop)), loop);
        });
    loop_ = outer;
    return results;
  }

  Node* rewrite(const Node& node) override {
    if (node.structure != nullptr) {
      Values results = node.op == Op::loop ? rewrite_loop(node) : rewrite_branch(node);
      bind(node.structure->results, take_cells(std::move(results), node));
      return nullptr;
    }
    if (node.op == Op::break_if) {
      return builder().make(node.op, none, with_cells(mapped(node.operands), *loop_));
    }
    const std::uint32_t cell = cells_.of_node[node.id];
    if (cell == no_cell) return Rewriter::rewrite(node);
    if (node.op == Op::get || node.op == Op::load) return value_of(cell);
    current_[cell] = mapped(node.operands.back());
    return nullptr;
  }

  const Cells& cells_;
  Values current_;
  std::vector<unsigned> declared_depth_;
  std::unordered_map<const Node*, std::vector<std::uint32_t>> written_;
  const Node* loop_ = nullptr;
};

std::optional<std::uint64_t> constant_offset(const Node& address) {
  if (address.op == Op::base) return 0;
  if (address.op == Op::displace && address.operand(0)->op == Op::base) return address.attribute;
  return std::nullopt;
}

}  // namespace

Function promote_variables(const Function& trace) {
  Cells cells{std::vector(trace.node_count(), no_cell), {}};
  walk(trace.body(), [&](const Node& node) {
    if (node.op == Op::variable) cells.of_node[node.id] = cells.add(node.type);
    if (node.op == Op::get || node.op == Op::set) {
      cells.of_node[node.id] = cells.of_node[node.operand(0)->id];
    }
  });
  return rebuild<Promotion>(trace, cells);
}

Function promote_arrays(const Function& function) {
  // By memory and offset, the type that every access there has.
  std::vector<std::map<std::uint64_t, Type>> elements(function.interface.memories.size());
  std::vector<bool> refused(elements.size());
  std::vector<std::pair<const Node*, std::uint64_t>> accesses;
  walk(function.body(), [&](const Node& node) {
    if (!accesses_memory(node.op)) return;
    const Node& address = *node.operand(0);
    if (function.memory_of(address).space != Space::local) return;
    const std::optional<std::uint64_t> offset = constant_offset(address);
    const Type type = accessed_type(node);
    if (offset && !is_masked_access(node.op) &&
        elements[address.type.memory].try_emplace(*offset, type).first->second == type) {
      accesses.emplace_back(&node, *offset);
    } else {
      refused[address.type.memory] = true;
    }
  });
  for (std::size_t memory = 0; memory < elements.size(); ++memory) {
    const auto overlap = [](const auto& a, const auto& b) {
      return b.first - a.first < a.second.bytes();
    };
    if (std::ranges::adjacent_find(elements[memory], overlap) != elements[memory].end())
      refused[memory] = true;
  }

  Cells cells{std::vector(function.node_count(), no_cell), {}};
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> cell_at;
  for (const auto& [access, offset] : accesses) {
    const std::uint32_t memory = access->operand(0)->type.memory;
    if (refused[memory]) continue;
    const auto [entry, is_new] = cell_at.try_emplace({memory, offset});
    if (is_new) entry->second = cells.add(accessed_type(*access));
    cells.of_node[access->id] = entry->second;
  }
  return rebuild<Promotion>(function, cells);
}

}  // namespace tessel::passes
