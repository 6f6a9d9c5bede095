// Keeps only what an effect depends on. Tracing leaves much else: every variable that a loop or a
// branch assigns becomes one of its results, whether or not it is read again.
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/owners.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

class Liveness {
 public:
  explicit Liveness(const Function& function)
      : owners_(find_owners(function)), live_(function.node_count()) {
    walk(function.body(), [&](const Node& node) {
      const Effect effect = info(node.op).effect;
      if (node.op == Op::break_if) breaks_[owners_[node.id]].push_back(&node);
      if (effect == Effect::writes || effect == Effect::synchronizes ||
          (effect == Effect::controls && info(node.op).signature != Signature::structure)) {
        mark(&node);
      }
    });
    for (const Node* result : function.body().yields) mark(result);
    // Most needs have lower ids, so one sweep from the end meets them, in the order of memory.
    while (sweep_ > 0) {
      if (const Node* node = live_[--sweep_]) mark_needs(*node);
      while (!passed_.empty()) {
        const Node* node = passed_.back();
        passed_.pop_back();
        mark_needs(*node);
      }
    }
  }

  bool operator()(const Node* node) const { return live_[node->id] != nullptr; }

 private:
  void mark(const Node* node) {
    if (node == nullptr || (*this)(node)) return;
    live_[node->id] = node;
    if (node->id >= sweep_) passed_.push_back(node);
  }

  void mark_needs(const Node& node) {
    const Node* owner = owners_[node.id];
    const std::size_t position = node.attribute;
    mark(owner);
    if (node.op == Op::loop) {
      for (const Node* bound : node.operands.subspan(node.structure->carried.size())) mark(bound);
      for (const Node* exit : breaks_[&node]) mark(exit);
    } else if (node.op == Op::break_if) {
      mark(node.operand(0));
    } else if (node.op == Op::carried) {
      mark(owner->operand(position));
      mark(owner->body().yields[position]);
    } else if (node.op == Op::result && owner->op == Op::branch) {
      for (const Region& arm : owner->regions()) mark(arm.yields[position]);
    } else if (node.op == Op::result) {
      for (const Node* exit : breaks_[owner]) mark(exit->operand(position + 1));
      if (owner->is_counted_loop()) mark(owner->structure->carried[position]);
    } else {
      for (const Node* operand : node.operands) mark(operand);
    }
  }

  std::vector<const Node*> owners_;
  std::unordered_map<const Node*, std::vector<const Node*>> breaks_;
  /// By id, the node if it is live.
  std::vector<const Node*> live_;
  std::size_t sweep_ = live_.size();
  /// Nodes that were found live after the sweep had passed them.
  std::vector<const Node*> passed_;
};

class DeadCodeRemoval : public Rewriter {
 public:
  DeadCodeRemoval(const Function& source, Builder& builder)
      : Rewriter(source, builder), live_(source) {}

 private:
  /// Those of `nodes`, one for each result of the structure, whose position is kept.
  Values kept(const Node& owner, Operands nodes) const {
    const Structure& structure = *owner.structure;
    Values chosen;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (live_(structure.results[i]) || (owner.op == Op::loop && live_(structure.carried[i]))) {
        chosen.push_back(nodes[i]);
      }
    }
    return chosen;
  }

  /// The copies of `kept(owner, nodes)`, with zero wherever the one that would receive it is dead.
  Values passed_to(Operands receivers, const Node& owner, Operands nodes) {
    Values values = kept(owner, nodes);
    const Values targets = kept(owner, receivers);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = live_(targets[i]) ? mapped(values[i]) : builder().constant(values[i]->type, 0);
    }
    return values;
  }

  void rewrite_live(const Region& region) {
    for (const Node* node : region.nodes) {
      if (live_(node)) bind(node, rewrite(*node));
    }
  }

  Values rewrite_region(const Region& region) override {
    rewrite_live(region);
    return mapped(region.yields);
  }

  Values rewrite_branch(const Node& branch) {
    const auto arm = [&](const Region& region) {
      return [&] {
        rewrite_live(region);
        return mapped(kept(branch, region.yields));
      };
    };
    return builder().branch(mapped(branch.operand(0)), arm(branch.regions()[0]),
                            arm(branch.regions()[1]));
  }

  Values rewrite_loop(const Node& loop) {
    const Held& carried = loop.structure->carried;
    const Node* outer = std::exchange(loop_, &loop);
    Values results = loop_like(loop, passed_to(carried, loop, loop.initial_values()),
                               [&](Node* index, const Values& values) {
                                 if (index != nullptr) bind(loop.structure->index, index);
                                 bind(kept(loop, carried), values);
                                 rewrite_live(loop.body());
                                 return passed_to(carried, loop, loop.body().yields);
                               });
    loop_ = outer;
    return results;
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::break_if) {
      builder().break_if(mapped(node.operand(0)),
                         passed_to(loop_->structure->results, *loop_, node.operands.subspan(1)));
    } else if (node.structure != nullptr) {
      bind(kept(node, node.structure->results),
           node.op == Op::loop ? rewrite_loop(node) : rewrite_branch(node));
    } else {
      return Rewriter::rewrite(node);
    }
    return nullptr;
  }

  Liveness live_;
  const Node* loop_ = nullptr;
};

}  // namespace

Function remove_dead_code(const Function& function) { return rebuild<DeadCodeRemoval>(function); }

}  // namespace tessel::passes
