#include "lower/shader/agreement.hpp"

namespace tessel::lower::shader {

using namespace ir;

Agreement::Agreement(const Function& function, bool has_subgroups)
    : function_(function),
      warp_(has_subgroups ? Group::warp : Group::block),
      groups_(function.node_count(), Group::block) {
  for (const Node* leaf : function.leaves()) {
    if (leaf->op == Op::thread_id || leaf->op == Op::lane_id) narrow(*leaf, Group::thread);
    if (leaf->op == Op::warp_id) narrow(*leaf, Group::warp);
  }
  do {
    changed_ = false;
    walk(function.body(), [this](const Node& node) { visit(node); });
  } while (changed_);
}

Group Agreement::needed_by(const Node& node) const {
  const Summary summary = function_.summary(node);
  if (summary.has_barrier) return Group::block;
  return summary.has_warp_operation ? warp_ : Group::thread;
}

void Agreement::narrow(const Node& node, Group group) {
  if (group <= groups_[node.id]) return;
  groups_[node.id] = group;
  changed_ = true;
}

void Agreement::visit(const Node& node) {
  if (node.structure != nullptr) return visit_structure(node);
  if (!is_pure(node.op) && node.op != Op::assume_uniform) return narrow(node, Group::thread);
  for (const Node* operand : node.operands) narrow(node, among(*operand));
}

void Agreement::visit_structure(const Node& node) {
  const Structure& structure = *node.structure;
  const Values breaks = node.op == Op::loop ? breaks_of(node) : Values();
  if (node.op == Op::branch) narrow(node, among(*node.operand(0)));
  for (const Node* exit : breaks) narrow(node, among(*exit->operand(0)));
  // Idle threads skip a structure that does not need them.
  const bool is_skipped = needed_by(node) == Group::thread;
  for (std::size_t i = 0; i < structure.results.size(); ++i) {
    const Node& result = *structure.results[i];
    narrow(result, is_skipped || among(node) > needed_by(node) ? Group::thread : among(node));
    // Threads that are all idle leave a loop early, with blanks.
    if (node.op == Op::loop) narrow(result, needed_by(node));
    for (const Node* exit : breaks) narrow(result, among(*exit->operand(i + 1)));
    const Node& yielded_to = node.op == Op::loop ? *structure.carried[i] : result;
    if (node.op == Op::loop) narrow(yielded_to, among(*node.operand(i)));
    for (const Region& region : node.regions()) narrow(yielded_to, among(*region.yields[i]));
  }
}

}  // namespace tessel::lower::shader
