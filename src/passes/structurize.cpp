// Break, Continue and Return are traced as jumps out of any depth. SIMD masks and graphics targets
// both need regions with one exit, so each jump sets a flag, and the flag skips what follows.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

/// Where control may go from some nodes, other than past their end.
struct Escapes {
  std::set<std::uint32_t> labels;
  /// Whether no thread gets past their end.
  bool always = false;
};

/// Where nodes are being put. Labels are numbered as they open, so one that is at most `loop` takes
/// a thread out of that loop.
struct Destination {
  Region* region;
  unsigned depth;
  /// The label of the loop whose body this is, or 0.
  std::uint32_t loop = 0;
};

class Structurizer {
 public:
  Structurizer(Function& function, unsigned max_depth)
      : function_(function), max_depth_(max_depth) {}

  bool run() {
    convert_in_place(function_.body(), 0, 0);
    return !too_deep_;
  }

 private:
  Node* flag(std::uint32_t label) {
    Node*& variable = flags_[label];
    if (variable == nullptr) variable = function_.new_node(Op::variable, i1, {boolean(false)});
    return variable;
  }

  Node* boolean(bool value) { return function_.constant(i1, value ? 1 : 0); }

  Node* add(Region& region, Op op, Type type, Operands operands) {
    return region.nodes.emplace_back(function_.new_node(op, type, operands));
  }

  Node* any_flag(Region& region, const std::set<std::uint32_t>& labels) {
    Node* any = boolean(false);
    for (const std::uint32_t label : labels) {
      any = add(region, Op::bit_or, i1, {any, add(region, Op::get, i1, {flag(label)})});
    }
    return any;
  }

  Escapes convert_in_place(Region& region, unsigned depth, std::uint32_t loop) {
    const Values nodes = region.nodes;
    region.nodes.clear();
    return convert(nodes, {&region, depth, loop});
  }

  Escapes convert_loop(Node& loop, const Destination& to) {
    const std::uint32_t label = loop.structure->label;
    to.region->nodes.push_back(flag(label));
    to.region->nodes.push_back(&loop);
    Escapes escapes = convert_in_place(loop.body(), to.depth + 1, label);
    // These flags are false whenever an iteration starts. Saying so keeps them from being carried.
    Region resets;
    for (const std::uint32_t target : escapes.labels) {
      add(resets, Op::set, none, {flag(target), boolean(false)});
    }
    loop.body().nodes.insert(loop.body().nodes.begin(), resets.nodes.begin(), resets.nodes.end());
    escapes.labels.erase(label);
    return {escapes.labels, false};
  }

  /// Also finds an arm that is reached by exactly those threads which do not escape.
  Escapes convert_branch(Node& branch, const Destination& to, Region*& surviving_arm) {
    to.region->nodes.push_back(&branch);
    const std::span<Region> arms = branch.regions();
    Escapes first = convert_in_place(arms[0], to.depth + 1, 0);
    const Escapes second = convert_in_place(arms[1], to.depth + 1, 0);
    if (first.always && second.labels.empty()) surviving_arm = &arms[1];
    if (second.always && first.labels.empty()) surviving_arm = &arms[0];
    first.labels.insert(second.labels.begin(), second.labels.end());
    return {first.labels, first.always && second.always};
  }

  Escapes convert_node(Node& node, const Destination& to, Region*& surviving_arm) {
    if (node.op == Op::loop) return convert_loop(node, to);
    if (node.op == Op::branch) return convert_branch(node, to, surviving_arm);
    if (node.op == Op::jump) {
      const auto label = static_cast<std::uint32_t>(node.attribute);
      add(*to.region, Op::set, none, {flag(label), boolean(true)});
      return {{label}, true};
    }
    if (node.op == Op::block) {
      to.region->nodes.push_back(flag(node.structure->label));
      Escapes escapes = convert(node.body().nodes, to);
      if (escapes.labels.erase(node.structure->label) != 0) escapes.always = false;
      return escapes;
    }
    to.region->nodes.push_back(&node);
    return {{}, node.op == Op::exit_if && node.operand(0)->is_constant(1)};
  }

  /// Directly in a loop's body, takes the threads that leave the loop out of `pending` at once.
  void leave_loop(const Destination& to, std::set<std::uint32_t>& pending, Escapes& total) {
    total.labels.insert(pending.begin(), pending.end());
    const std::set<std::uint32_t> leaving(pending.begin(), pending.upper_bound(to.loop));
    if (leaving.empty()) return;
    add(*to.region, Op::break_if, none, {any_flag(*to.region, leaving)});
    pending.erase(pending.begin(), pending.upper_bound(to.loop));
  }

  Escapes convert(Operands nodes, const Destination& to) {
    Escapes total;
    too_deep_ |= to.depth > max_depth_;
    for (std::size_t i = 0; i < nodes.size() && !total.always && !too_deep_; ++i) {
      Region* arm = nullptr;
      Escapes escapes = convert_node(*nodes[i], to, arm);
      total.always = escapes.always;
      leave_loop(to, escapes.labels, total);
      if (escapes.labels.empty() || escapes.always || i + 1 == nodes.size()) continue;

      if (arm == nullptr) {
        Node* guard = add(*to.region, Op::branch, none, {any_flag(*to.region, escapes.labels)});
        guard->structure = function_.new_structure();
        arm = &guard->regions()[1];
      }
      Escapes rest = convert(nodes.subspan(i + 1), {arm, to.depth + 1});
      leave_loop(to, rest.labels, total);
      total.always = rest.always;
      break;
    }
    return total;
  }

  Function& function_;
  unsigned max_depth_;
  bool too_deep_ = false;
  std::unordered_map<std::uint32_t, Node*> flags_;
};

}  // namespace

bool structurize(Function& trace, unsigned max_depth) {
  return Structurizer(trace, max_depth).run();
}

}  // namespace tessel::passes
