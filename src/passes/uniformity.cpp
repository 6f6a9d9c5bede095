#include "passes/uniformity.hpp"

namespace tessel::passes {

using namespace ir;

Uniformity::Uniformity(const Function& function, Among among)
    : function_(function), among_(among), divergence_(function, 1) {
  for (const Node* leaf : function.leaves()) {
    const bool is_position =
        leaf->op == Op::thread_id || leaf->op == Op::lane_id || leaf->op == Op::warp_id;
    if (is_position && !is_agreed(*leaf)) divergence_.raise(*leaf, 1);
  }
  walk(function.body(), [this](const Node& node) { visit(node); });
}

/// Whether a node is uniform whatever its operands are.
bool Uniformity::is_agreed(const Node& node) const {
  if (among_ == Among::block) return node.op == Op::assume_uniform;
  const Interface& interface = function_.interface;
  switch (node.op) {
    case Op::assume_uniform:
    case Op::warp_id:
    case Op::ballot: return true;
    case Op::warp_reduce: return node.get<Collective>().width == interface.warp_size;
    case Op::thread_id: return node.attribute > 0 && interface.block[0] % interface.warp_size == 0;
    default: return false;
  }
}

void Uniformity::diverges_with(Operands causes, const Node& node) {
  for (const Node* cause : causes) divergence_.link(*cause, node);
}

void Uniformity::visit_loop(const Node& loop) {
  const Structure& structure = *loop.structure;
  const Values breaks = breaks_of(loop);
  if (loop.is_counted_loop()) {
    const LoopBounds bounds = loop.bounds();
    diverges_with({bounds.begin, bounds.stride, bounds.descending}, *structure.index);
    diverges_with(loop.operands.last(4), loop);
  }
  for (const Node* exit : breaks) diverges_with({exit->operand(0)}, loop);
  for (std::size_t i = 0; i < structure.carried.size(); ++i) {
    const Node& result = *structure.results[i];
    diverges_with({loop.operand(i), loop.body().yields[i]}, *structure.carried[i]);
    divergence_.link(loop, result);
    diverges_with({structure.carried[i]}, result);
    for (const Node* exit : breaks) diverges_with({exit->operand(i + 1)}, result);
  }
}

void Uniformity::visit(const Node& node) {
  if (is_agreed(node)) return;
  if (node.op == Op::loop) return visit_loop(node);
  // Threads that load from one address see different values only if the kernel has a data race.
  const Effect effect = info(node.op).effect;
  const bool own =
      effect == Effect::reads && function_.memory_of(*node.operand(0)).space == Space::local;
  if (node.op == Op::shuffle && among_ == Among::warp)
    return diverges_with({node.operand(1)}, node);
  if (own || node.op == Op::native || effect == Effect::synchronizes ||
      effect == Effect::convergent) {
    return divergence_.raise(node, 1);
  }
  diverges_with(node.operands, node);
  if (node.op != Op::branch) return;
  for (const Node* result : node.structure->results) {
    const auto from = [&](std::size_t arm) {
      return node.regions()[arm].yields[result->attribute];
    };
    diverges_with({node.operand(0), from(0), from(1)}, *result);
  }
}

const Node* Uniformity::find_divergent_barrier(const Region& region) const {
  const Node* found = nullptr;
  for (const Node* node : region.nodes) {
    for (const Region& inner : node->regions()) {
      if (!inner.summary.has_barrier) continue;
      if (is_uniform(*node)) {
        found = find_divergent_barrier(inner);
      } else {
        walk(inner, [&](const Node& held) {
          if (found == nullptr && held.op == Op::barrier) found = &held;
        });
      }
      if (found != nullptr) return found;
    }
  }
  return nullptr;
}

}  // namespace tessel::passes
