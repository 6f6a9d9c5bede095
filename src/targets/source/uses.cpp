#include "targets/source/uses.hpp"

namespace tessel::source {

using namespace ir;

Uses::Uses(const Function& kernel) : counts_(kernel.node_count()), is_far_(kernel.node_count()) {
  for (const std::uint32_t uses : count_uses(kernel)) is_read_.push_back(uses != 0);
  count_region(kernel.body(), nullptr);
}

const Node* Uses::closing_break(const Node& loop) const {
  const Region& body = loop.body();
  if (body.nodes.empty() || body.nodes.back()->op != Op::break_if) return nullptr;
  const Node* exit = body.nodes.back();
  for (std::size_t i = 0; i < body.yields.size(); ++i) {
    if (is_read(*loop.structure->results[i]) && exit->operand(i + 1) != body.yields[i])
      return nullptr;
  }
  return exit;
}

void Uses::count(Operands values, const Region& where) {
  for (const Node* value : values) {
    ++counts_[value->id];
    if (value->region != &where) is_far_[value->id] = true;
  }
}

void Uses::count_region(const Region& region, const Node* loop) {
  for (const Node* node : region.nodes) {
    for (const Region& inner : node->regions()) count_region(inner, node);
    count(node->op == Op::break_if ? Operands(node->operands.first(1)) : node->operands, region);
    if (node->op != Op::break_if || node == closing_break(*loop)) continue;
    for (const Node* result : loop->structure->results) {
      if (is_read(*result)) count({node->operand(result->attribute + 1)}, region);
    }
  }
  count(region.yields, region);
}

}  // namespace tessel::source
