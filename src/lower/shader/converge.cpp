// A graphics API defines a barrier only if the whole block reaches it, and does not promise that
// the lanes of a warp meet again once they have parted. So no thread leaves the way to a barrier or
// a warp operation: one that exits, breaks or takes the other arm goes along, idle.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/halves.hpp"
#include "ir/only_if.hpp"
#include "ir/rewriter.hpp"
#include "lower/shader/agreement.hpp"
#include "lower/shader/shader.hpp"
#include "lower/shader/warps.hpp"
#include "passes/known_trips.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

/// A loop that all threads leave together asks this often whether any of them is still active.
constexpr unsigned iterations_between_votes = 64;

Values joined(Values values, Operands more) {
  values.insert(values.end(), more.begin(), more.end());
  return values;
}

Node* take_last(Values& values) {
  Node* last = values.back();
  values.pop_back();
  return last;
}

class Convergence final : public Rewriter {
 public:
  Convergence(const Function& source, Builder& builder, const ShaderProfile& profile,
              KnownDriver driver, bool is_padded)
      : Rewriter(source, builder),
        agreement_(source, profile.has_subgroups),
        warps_(builder, profile, driver),
        uses_(count_uses(source)),
        active_(is_padded ? builder.binary(Op::ult, warps_.thread(), source.interface.block_size())
                          : builder.boolean(true)) {}

 private:
  /// What a `break_if` does in the loop around it, given its condition and its results.
  using Break = std::function<void(Node* condition, const Values& results)>;

  /// After the last node that needs the others, a thread may really end.
  Values rewrite_region(const Region& region) override {
    if (&region != &source().body()) return Rewriter::rewrite_region(region);
    const Operands nodes = region.nodes;
    std::size_t count = nodes.size();
    while (count > 0 && agreement_.needed_by(*nodes[count - 1]) == Group::thread) --count;
    rewrite_together(nodes.first(count));
    builder().make(Op::exit_if, none, {builder().negation(active_)});
    for (const Node* node : nodes.subspan(count)) bind(node, rewrite(*node));
    return {};
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::assume_uniform) return mapped(node.operand(0));
    if (node.op != Op::check) return Rewriter::rewrite(node);
    report_if(builder().negation(mapped(node.operand(0))), node, true);
    return nullptr;
  }

  void report_if(Node* failed, const Node& check, bool exits) {
    Builder& b = builder();
    only_if(b, failed, [&] {
      Values halves;
      for (Node* detail : mapped(check.operands.subspan(1))) {
        halves.push_back(b.make(Op::trunc, i32, {detail}));
        halves.push_back(detail->type == i64 ? high_half(b, detail) : b.constant(i32, 0));
      }
      b.make(Op::report, none, halves, check.attribute);
      if (exits) b.make(Op::exit_if, none, {b.boolean(true)});
    });
  }

  Node* active_and(Node* condition) { return builder().binary(Op::bit_and, active_, condition); }
  Node* active_unless(Node* condition) { return active_and(builder().negation(condition)); }

  /// What idle threads get in place of these values.
  Values blanks(Operands like) {
    Values values;
    for (const Node* node : like) {
      const Type type = node->type;
      values.push_back(type.is_address() ? builder().base(type.memory)
                                         : builder().constant(type, 0));
    }
    return values;
  }

  Node* is_any_active(Group group) {
    Node* votes = group == Group::block ? builder().make(Op::block_any, i32, {active_})
                                        : warps_.ballot(active_);
    return builder().binary(Op::ne, votes, std::uint64_t{0});
  }

  /// Rewrites nodes that idle threads reach too.
  void rewrite_together(Operands nodes, const Break& on_break = {}) {
    std::size_t first = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = *nodes[i];
      const bool is_plain = node.op != Op::break_if && !source().summary(node).may_exit &&
                            agreement_.needed_by(node) == Group::thread;
      if (is_plain) continue;
      rewrite_plain(nodes.subspan(first, i - first));
      if (node.op == Op::native) {
        i += rewrite_matrix_run(nodes.subspan(i)) - 1;
      } else if (node.op == Op::break_if) {
        on_break(mapped(node.operand(0)), mapped(node.operands.subspan(1)));
      } else {
        rewrite_parting(node);
      }
      first = i + 1;
    }
    rewrite_plain(nodes.subspan(first));
  }

  /// A warp reaches matrix instructions whole or not at all, so one vote serves all that have only
  /// arithmetic between them. Gives how many nodes it has taken.
  std::size_t rewrite_matrix_run(Operands nodes) {
    std::size_t count = 0;
    for (std::size_t i = 0;
         i < nodes.size() && (nodes[i]->op == Op::native || is_pure(nodes[i]->op)); ++i) {
      if (nodes[i]->op == Op::native) count = i + 1;
    }
    const auto rewrite_all = [&](bool are_pure) {
      for (const Node* node : nodes.first(count)) {
        if (is_pure(node->op) == are_pure) bind(node, rewrite(*node));
      }
    };
    rewrite_all(true);
    Node* is_reached = active_->is_constant() ? active_ : is_any_active(Group::warp);
    only_if(builder(), is_reached, [&] { rewrite_all(false); });
    return count;
  }

  /// Puts a run of nodes under one branch, but for the arithmetic that needs nothing from it.
  void rewrite_plain(Operands nodes) {
    // The values that are defined under the branch, with their uses that lie under it.
    std::unordered_map<const Node*, std::uint32_t> inner_uses;
    Values guarded;
    Values defined;
    const auto is_inner = [&](const Node* value) { return inner_uses.contains(value); };
    const auto count = [&](Operands values) {
      for (const Node* value : values) {
        if (is_inner(value)) ++inner_uses[value];
      }
    };
    const auto count_operands = [&](const Node& user) {
      count(user.operands);
      for (const Region& region : user.regions()) count(region.yields);
    };
    for (Node* node : nodes) {
      const bool is_free = is_pure(node->op) && cost(node->op) == 1 &&
                           std::ranges::none_of(node->operands, is_inner);
      if (active_->is_constant(1) || is_free ||
          (node->structure == nullptr && agreement_.among(*node) != Group::thread)) {
        bind(node, rewrite(*node));
        continue;
      }
      guarded.push_back(node);
      count_operands(*node);
      for (const Region& region : node->regions()) walk(region, count_operands);
      for (Node* value : node->structure != nullptr ? node->structure->results : Values{node}) {
        inner_uses[defined.emplace_back(value)] = 0;
      }
    }
    if (guarded.empty()) return;
    std::erase_if(defined, [&](Node* value) { return inner_uses[value] == uses_[value->id]; });
    const auto if_active = [&] {
      for (const Node* node : guarded) bind(node, rewrite(*node));
      return mapped(defined);
    };
    bind(defined, builder().branch(active_, if_active, [&] { return blanks(defined); }));
  }

  void rewrite_parting(const Node& node) {
    if (node.structure != nullptr) return rewrite_structure(node);
    if (node.op == Op::barrier) {
      builder().make(node.op, none, {});
    } else if (node.op == Op::exit_if) {
      active_ = active_unless(mapped(node.operand(0)));
    } else if (node.op == Op::check) {
      report_if(active_unless(mapped(node.operand(0))), node, false);
      active_ = active_and(mapped(node.operand(0)));
    } else {
      bind(&node, warps_.build(node, mapped(node.operands), active_));
    }
  }

  /// Each way of building a structure gives its results, and last whether the thread is active.
  void rewrite_structure(const Node& node) {
    Node* before = active_;
    const Group needed = agreement_.needed_by(node);
    const bool is_loop = node.op == Op::loop;
    Values results;
    if (needed == Group::thread) {
      const auto if_active = [&] {
        active_ = builder().boolean(true);
        return is_loop ? own_loop(node) : real_branch(node);
      };
      results = builder().branch(before, if_active, [&] { return idle(node.structure->results); });
    } else if (agreement_.among(node) <= needed) {
      results = is_loop ? agreed_loop(node, needed) : real_branch(node);
    } else {
      results = is_loop ? voting_loop(node, needed) : both_arms(node, needed);
    }
    Node* after = take_last(results);
    active_ = source().summary(node).may_exit ? after : before;
    bind(node.structure->results, results);
  }

  Values idle(Operands like) { return joined(blanks(like), {builder().boolean(false)}); }

  Values rewrite_arm(const Region& arm, Node* active) {
    active_ = builder().refined(active);
    rewrite_together(arm.nodes);
    return joined(mapped(arm.yields), {active_});
  }

  Values real_branch(const Node& branch) {
    Node* before = active_;
    return builder().branch(
        mapped(branch.operand(0)), [&] { return rewrite_arm(branch.regions()[0], before); },
        [&] { return rewrite_arm(branch.regions()[1], before); });
  }

  Values both_arms(const Node& branch, Group needed) {
    Node* condition = mapped(branch.operand(0));
    const std::array takers = {active_and(condition), active_unless(condition)};
    std::array<Values, 2> arms;
    for (const std::size_t i : {0U, 1U}) {
      const Region& arm = branch.regions()[i];
      const auto run = [&] { return rewrite_arm(arm, takers[i]); };
      active_ = takers[i];
      // An arm that no thread takes is skipped, if the vote is cheap or the arm may be long.
      const bool is_skipped =
          needed == Group::warp ? arm.summary.has_warp_operation : arm.summary.has_loop;
      arms[i] = is_skipped
                    ? builder().branch(is_any_active(needed), run, [&] { return idle(arm.yields); })
                    : run();
    }
    return selected(condition, arms[0], arms[1]);
  }

  Values selected(Node* condition, Values if_true, const Values& if_false) {
    for (std::size_t i = 0; i < if_true.size(); ++i) {
      if_true[i] = builder().select(condition, if_true[i], if_false[i]);
    }
    return if_true;
  }

  /// Gives the next carried values.
  Values rewrite_body(const Node& loop, Operands carried, const Break& on_break) {
    bind(loop.structure->carried, carried);
    rewrite_together(loop.body().nodes, on_break);
    return mapped(loop.body().yields);
  }

  /// A loop that needs no other thread, but in which this one may exit.
  Values own_loop(const Node& loop) {
    Builder& b = builder();
    const Values initial = joined(mapped(loop.initial_values()), {active_});
    return b.loop(initial, [&](Node*, const Values& carried) {
      const Values next = rewrite_body(loop, carried, [&](Node* condition, const Values& results) {
        b.break_if(b.binary(Op::bit_or, b.negation(active_), condition),
                   joined(results, {active_}));
        active_ = b.boolean(true);
      });
      b.break_if(b.negation(active_), idle(loop.structure->results));
      return joined(next, {b.boolean(true)});
    });
  }

  /// A loop that all threads leave together. Idle ones cannot be trusted ever to reach its end.
  Values agreed_loop(const Node& loop, Group needed) {
    Builder& b = builder();
    Node* before = active_;
    const bool may_exit = loop.body().summary.may_exit;
    const Values initial = joined(mapped(loop.initial_values()), {before, b.constant(i32, 0)});
    Values results = b.loop(initial, [&](Node*, Values carried) {
      Node* count = b.binary(Op::add, take_last(carried), 1);
      active_ = may_exit ? carried.back() : before;
      const Values next = rewrite_body(loop, carried, [&](Node* condition, const Values& values) {
        b.break_if(condition, joined(values, {active_, count}));
      });
      if (!active_->is_constant(1) && !passes::known_trips(loop, iterations_between_votes)) {
        Node* phase = b.binary(Op::bit_and, count, iterations_between_votes - 1);
        const Values goes_on = b.branch(
            b.binary(Op::eq, phase, std::uint64_t{0}),
            [&] { return Values{is_any_active(needed)}; }, [&] { return Values{b.boolean(true)}; });
        b.break_if(b.negation(goes_on[0]), joined(idle(loop.structure->results), {count}));
      }
      return joined(next, {active_, count});
    });
    results.pop_back();
    return results;
  }

  /// A loop that goes on while any thread is in it. Those that have left carry their results.
  Values voting_loop(const Node& loop, Group needed) {
    Builder& b = builder();
    const auto count = static_cast<std::ptrdiff_t>(loop.structure->results.size());
    const Values initial =
        joined(idle(loop.structure->results), joined(mapped(loop.initial_values()), {active_}));
    Values results = b.loop(initial, [&](Node*, const Values& carried) {
      Values kept(carried.begin(), carried.begin() + count + 1);
      active_ = carried.back();
      const Values next = rewrite_body(
          loop, Operands(carried).subspan(kept.size()), [&](Node* condition, const Values& values) {
            kept = selected(active_and(condition), joined(values, {b.boolean(true)}), kept);
            active_ = active_unless(condition);
          });
      Values state = joined(kept, joined(next, {active_}));
      b.break_if(b.negation(is_any_active(needed)), state);
      return state;
    });
    results.erase(results.begin() + count + 1, results.end());
    return results;
  }

  Agreement agreement_;
  Warps warps_;
  std::vector<std::uint32_t> uses_;
  /// Whether the thread would be here in the source.
  Node* active_;
};

}  // namespace

Function converge(const Function& kernel, const ShaderProfile& profile, KnownDriver driver,
                  bool is_padded) {
  return rebuild<Convergence>(kernel, profile, driver, is_padded);
}

}  // namespace tessel::lower::shader
