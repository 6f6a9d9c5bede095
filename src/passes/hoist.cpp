// Moves what a loop does not change out of it.
#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

class Hoisting : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  struct OpenLoop {
    const Node* node;
    /// The builder's level in its body.
    int level;
    /// Whether each thread that reaches the loop gets as far as the current node.
    bool always_reached;
  };

  static int level_of(const Values& values) {
    int level = 0;
    for (const Node* value : values) {
      if (value->region != nullptr) level = std::max(level, value->region->level);
    }
    return level;
  }

  /// A costly operation stays under its branch, which may rarely be taken.
  int level_for_pure(Op op, int lowest) const {
    int level = builder().level();
    for (auto loop = loops_.rbegin(); loop != loops_.rend() && loop->level > lowest; ++loop) {
      if (loop->level != level && cost(op) > 1) break;
      level = loop->level - 1;
    }
    return level;
  }

  int level_for_load(const Node& load, int lowest) const {
    const int level = builder().level();
    const OpenLoop& loop = loops_.back();
    if (loop.level != level || lowest == level || !loop.always_reached) return level;
    const Summary& body = loop.node->body().summary;
    const Memory& memory = source().memory_of(*load.operand(0));
    const bool others_may_write = body.synchronizes && source().body().summary.may_write(memory);
    return body.may_write(memory) || others_may_write ? level : level - 1;
  }

  Node* rewrite_movable(const Node& node) {
    const Values operands = mapped(node.operands);
    const int lowest = level_of(operands);
    const int level =
        node.op == Op::load ? level_for_load(node, lowest) : level_for_pure(node.op, lowest);
    return builder().at_level(
        level, [&] { return builder().make(node.op, node.type, operands, node.attribute); });
  }

  Node* rewrite(const Node& node) override {
    if (!loops_.empty() && !is_leaf(node.op) && (is_pure(node.op) || node.op == Op::load)) {
      return rewrite_movable(node);
    }
    if (node.op == Op::loop)
      loops_.push_back({&node, builder().level() + 1, !node.is_counted_loop()});
    Node* copy = Rewriter::rewrite(node);
    if (node.op == Op::loop) loops_.pop_back();
    if (!loops_.empty() && (node.op == Op::break_if || source().summary(node).may_exit)) {
      loops_.back().always_reached = false;
    }
    return copy;
  }

  std::vector<OpenLoop> loops_;
};

}  // namespace

Function hoist_invariants(const Function& function) { return rebuild<Hoisting>(function); }

}  // namespace tessel::passes
