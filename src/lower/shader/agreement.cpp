#include "lower/shader/agreement.hpp"

namespace tessel::lower::shader {

using namespace ir;
using Level = passes::Flow::Level;

Agreement::Agreement(const Function& function, bool has_subgroups)
    : function_(function),
      warp_(has_subgroups ? Group::warp : Group::block),
      groups_(function, static_cast<Level>(Group::thread)) {
  for (const Node* leaf : function.leaves()) {
    if (leaf->op == Op::thread_id || leaf->op == Op::lane_id) narrow(*leaf, Group::thread);
    if (leaf->op == Op::warp_id) narrow(*leaf, Group::warp);
  }
  walk(function.body(), [this](const Node& node) { visit(node); });
}

Group Agreement::needed_by(const Node& node) const {
  const Summary summary = function_.summary(node);
  if (summary.has_barrier) return Group::block;
  return summary.has_warp_operation ? warp_ : Group::thread;
}

void Agreement::narrow(const Node& node, Group group) {
  groups_.raise(node, static_cast<Level>(group));
}

void Agreement::visit(const Node& node) {
  if (node.structure != nullptr) return visit_structure(node);
  if (!is_pure(node.op) && node.op != Op::assume_uniform) return narrow(node, Group::thread);
  for (const Node* operand : node.operands) groups_.link(*operand, node);
}

void Agreement::visit_structure(const Node& node) {
  const Structure& structure = *node.structure;
  const Values breaks = node.op == Op::loop ? breaks_of(node) : Values();
  if (node.op == Op::branch) groups_.link(*node.operand(0), node);
  for (const Node* exit : breaks) groups_.link(*exit->operand(0), node);
  const Group needed = needed_by(node);
  for (std::size_t i = 0; i < structure.results.size(); ++i) {
    const Node& result = *structure.results[i];
    groups_.link(node, result, static_cast<Level>(needed));
    // Idle threads skip a structure that does not need them. Threads that are all idle leave a loop
    // early, with blanks.
    if (needed == Group::thread || node.op == Op::loop) narrow(result, needed);
    for (const Node* exit : breaks) groups_.link(*exit->operand(i + 1), result);
    const Node& yielded_to = node.op == Op::loop ? *structure.carried[i] : result;
    if (node.op == Op::loop) groups_.link(*node.operand(i), yielded_to);
    for (const Region& region : node.regions()) groups_.link(*region.yields[i], yielded_to);
  }
}

}  // namespace tessel::lower::shader
