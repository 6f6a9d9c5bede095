#include "ir/rewriter.hpp"

#include <algorithm>

#include "support/failure.hpp"

namespace tessel::ir {

Node* Rewriter::rewrite(const Node& node) {
  adopt_line(node);
  if (node.op == Op::loop) {
    rewrite_loop(node);
    return nullptr;
  }
  if (node.op == Op::branch) {
    const auto arm = [&](std::size_t which) {
      return [this, region = &node.regions()[which]] { return rewrite_region(*region); };
    };
    bind(node.structure->results, builder_.branch(mapped(node.operand(0)), arm(0), arm(1)));
    return nullptr;
  }
  // Nearly every node comes here, and its few operands need no heap.
  std::array<Node*, 4> few = {};
  if (node.operands.size() > few.size()) {
    return builder_.make(node.op, node.type, mapped(node.operands), node.attribute);
  }
  std::ranges::transform(node.operands, few.begin(),
                         [this](const Node* operand) { return mapped(operand); });
  return builder_.make(node.op, node.type, Operands(few.data(), node.operands.size()),
                       node.attribute);
}

Values Rewriter::rewrite_region(const Region& region) {
  for (const Node* node : region.nodes) {
    adopt_line(*node);
    bind(node, rewrite(*node));
  }
  return mapped(region.yields);
}

Node* Rewriter::mapped(const Node* node) {
  if (mapped_[node->id] == nullptr) {
    if (!is_leaf(node->op)) internal_error("a value is used before it is defined");
    bind(node, rewrite(*node));
  }
  return builder_.refined(mapped_[node->id]);
}

Values Rewriter::mapped(Operands nodes) {
  Values values;
  values.reserve(nodes.size());
  for (const Node* node : nodes) values.push_back(mapped(node));
  return values;
}

LoopBounds Rewriter::mapped(const LoopBounds& bounds) {
  return {mapped(bounds.begin), mapped(bounds.end), mapped(bounds.stride),
          mapped(bounds.descending)};
}

void Rewriter::bind(Operands nodes, Operands values) {
  for (std::size_t i = 0; i < nodes.size(); ++i) bind(nodes[i], values[i]);
}

Values Rewriter::rewrite_iteration(const Node& loop, Node* index, const Values& carried) {
  if (index != nullptr) bind(loop.structure->index, index);
  bind(loop.structure->carried, carried);
  return rewrite_region(loop.body());
}

Values Rewriter::loop_like(const Node& loop, const Values& initial, const Builder::Body& body) {
  if (!loop.is_counted_loop()) return builder_.loop(initial, body);
  return builder_.counted_loop(mapped(loop.bounds()), loop.get<Loop>().is_signed, initial, body);
}

/// A carried value that never changes is replaced by its initial value.
void Rewriter::rewrite_loop(const Node& loop) {
  const Held& old_carried = loop.structure->carried;
  const Values initial = mapped(loop.initial_values());
  const auto is_unchanged = [&](std::size_t i, const Node* value) {
    return value == old_carried[i] || value == loop.operand(i);
  };
  const auto is_invariant = [&](std::size_t i) { return is_unchanged(i, loop.body().yields[i]); };

  Values results = loop_like(loop, initial, [&](Node* index, Values carried) {
    for (std::size_t i = 0; i < carried.size(); ++i) {
      if (is_invariant(i)) carried[i] = initial[i];
    }
    return rewrite_iteration(loop, index, carried);
  });
  const Values breaks = breaks_of(loop);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto keeps = [&](const Node* exit) { return is_unchanged(i, exit->operand(i + 1)); };
    if (is_invariant(i) && std::ranges::all_of(breaks, keeps)) results[i] = initial[i];
  }
  bind(loop.structure->results, results);
}

}  // namespace tessel::ir
