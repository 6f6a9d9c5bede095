// A GPU thread waits where it first uses a loaded value: at a check of it, or at a load through it.
// Unrolling lets such waits overlap only in whole groups of iterations, and the lanes of a warp
// rarely have whole groups. So a loop that only reads is run in groups whose iterations may be
// idle. A group makes all the loads that it can, then those that need the first, and so on.
//
// The checks of each round come before its loads. If one fails, the group is dropped, and a plain
// loop goes on from its start, to report the first failure.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/rewriter.hpp"
#include "passes/counting.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

/// Of one group. Each load holds a register until its end.
constexpr unsigned most_iterations = 8;
constexpr unsigned most_loads = 24;
constexpr unsigned most_cost = 256;

/// What a group does in one round, for each of its iterations.
struct Round {
  /// The checks that can be made by now, and what they and the loads need.
  Values nodes;
  Values loads;
};

struct Plan {
  std::vector<Round> rounds;
  /// What no load or check needs.
  Values rest;
  unsigned iterations = 0;
};

bool only_reads(const Node& loop) {
  const auto is_plain = [](const Node* node) {
    return !node->type.is_vector() &&
           (is_pure(node->op) || node->op == Op::load || node->op == Op::check);
  };
  return std::ranges::all_of(loop.body().nodes, is_plain) &&
         std::ranges::none_of(loop.body().yields, [](const Node* value) {
           return value->type.is_address() || value->type.is_vector();
         });
}

/// Unrolling does better if no iteration is left over, or if the loads of neighbours may merge.
bool is_ragged(const Node& loop) {
  const LoopBounds bounds = loop.bounds();
  return bounds.descending->is_constant() && !trip_count(bounds, loop.get<Loop>().is_signed) &&
         !(bounds.stride->is_constant(1) && bounds.begin->zero_bits > 0);
}

std::unordered_set<const Node*> needs_of_loads_and_checks(const Region& body) {
  std::unordered_set<const Node*> needed;
  for (auto next = body.nodes.rbegin(); next != body.nodes.rend(); ++next) {
    const Node& node = **next;
    if (is_pure(node.op) && !needed.contains(&node)) continue;
    needed.insert(&node);
    const Operands used = node.op == Op::check ? Operands(node.operands.first(1)) : node.operands;
    needed.insert(used.begin(), used.end());
  }
  return needed;
}

std::optional<Plan> plan_for(const Node& loop) {
  if (!loop.is_counted_loop() || !only_reads(loop) || !is_ragged(loop)) return std::nullopt;
  const auto needed = needs_of_loads_and_checks(loop.body());
  for (const Node* carried : loop.structure->carried) {
    if (needed.contains(carried)) return std::nullopt;
  }
  Plan plan;
  // The first round in which a value is there, if that is not the first of all.
  std::unordered_map<const Node*, std::size_t> ready;
  std::size_t checked = 0;
  unsigned loads = 0;
  for (Node* node : loop.body().nodes) {
    if (!needed.contains(node)) {
      plan.rest.push_back(node);
      continue;
    }
    std::size_t round = node->op == Op::load ? checked : 0;
    for (const Node* operand : node->operands.first(is_pure(node->op) ? node->operands.size() : 1))
      round = std::max(round, ready[operand]);
    plan.rounds.resize(std::max(plan.rounds.size(), round + 1));
    (node->op == Op::load ? plan.rounds[round].loads : plan.rounds[round].nodes).push_back(node);
    ready[node] = node->op == Op::load ? round + 1 : round;
    if (node->op == Op::check) checked = std::max(checked, round);
    if (node->op == Op::load) ++loads;
  }
  const Summary& body = loop.body().summary;
  if (loads == 0 || (plan.rounds.size() == 1 && !body.has_check)) return std::nullopt;
  plan.iterations = std::min({most_iterations, most_loads / loads, most_cost / body.cost});
  return plan.iterations > 1 ? std::optional(std::move(plan)) : std::nullopt;
}

/// An idle iteration loads zeros. Were a check to fail for those, it would cost only time.
bool is_likely_for_zero(const Node& condition, const Node& loop) {
  return condition.op == Op::ult && condition.operand(0)->op == Op::load &&
         condition.operand(0)->region == &loop.body() &&
         condition.operand(1)->region != &loop.body();
}

class Overlapping final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  struct Iteration {
    void keep(Node* original, Node* copy) {
      originals.push_back(original);
      copies.push_back(copy);
    }

    Node* is_active;
    /// Nodes of the loop, and what stands for them here.
    Values originals;
    Values copies;
  };

  Node* rewrite(const Node& node) override {
    const std::optional<Plan> plan = plan_for(node);
    if (!plan) return Rewriter::rewrite(node);
    Builder& b = builder();
    const Counting counting{b, mapped(node.bounds()), node.get<Loop>().is_signed};
    const auto [begin, end, stride, descending] = counting.bounds;
    Node* zero = b.constant(begin->type, 0);
    // Both loops carry the loop's own values, and then the way that is left to its end.
    Values state = mapped(node.initial_values());
    state.push_back(b.select(counting.before(begin, end), counting.way_left(begin), zero));

    Node* fits = b.binary(Op::ult, stride, stride->type.mask() / plan->iterations);
    const auto groups = [&] {
      return b.loop(state,
                    [&](Node*, const Values& now) { return group(node, *plan, counting, now); });
    };
    Node* starts = b.binary(Op::bit_and, fits, counting.before(begin, end));
    state = b.branch(starts, groups, [&] { return state; });
    if (node.body().summary.has_check || !fits->is_constant(1))
      state = b.loop(state, [&](Node*, const Values& now) { return single(node, counting, now); });
    state.pop_back();
    bind(node.structure->results, state);
    return nullptr;
  }

  Node* index_at(const Node& loop, const Counting& counting, Node* left) {
    Builder& b = builder();
    const LoopBounds& bounds = counting.bounds;
    Node* index = b.binary(bounds.descending->is_constant(1) ? Op::add : Op::sub, bounds.end, left);
    // The loads of one iteration merge only if their alignment can be seen.
    const unsigned zeros = std::min<unsigned>(loop.structure->index->zero_bits, 4);
    return b.binary(Op::bit_and, index, ~std::uint64_t{0} << zeros);
  }

  Node* left_after(Node* left, Node* way) {
    return builder().binary(Op::sub, builder().binary(Op::umax, left, way), way);
  }

  Values single(const Node& loop, const Counting& counting, Values state) {
    Node* left = state.back();
    builder().break_if(builder().binary(Op::eq, left, std::uint64_t{0}), state);
    state.pop_back();
    state = rewrite_iteration(loop, index_at(loop, counting, left), state);
    state.push_back(left_after(left, counting.bounds.stride));
    return state;
  }

  Values group(const Node& loop, const Plan& plan, const Counting& counting, Values state) {
    Builder& b = builder();
    const auto strides = [&](unsigned count) {
      return b.binary(Op::mul, counting.bounds.stride, count);
    };
    Node* left = state.back();
    Node* first = index_at(loop, counting, left);
    std::vector<Iteration> iterations;
    for (unsigned i = 0; i < plan.iterations; ++i) {
      Node* is_active = i == 0 ? b.boolean(true) : b.binary(Op::ult, strides(i), left);
      iterations.push_back(
          {is_active, {loop.structure->index}, {counting.advanced(first, strides(i))}});
    }
    for (const Round& round : plan.rounds) {
      Node* has_failed = b.boolean(false);
      for (Iteration& iteration : iterations)
        has_failed = b.binary(Op::bit_or, has_failed, prepare(loop, round, iteration));
      b.break_if(has_failed, state);
      for (Iteration& iteration : iterations) load(round, iteration);
    }
    state.pop_back();
    for (const Iteration& iteration : iterations) state = finish(loop, plan, iteration, state);
    state.push_back(left_after(left, strides(plan.iterations)));
    b.break_if(b.binary(Op::eq, state.back(), std::uint64_t{0}), state);
    return state;
  }

  /// Gives whether a check fails.
  Node* prepare(const Node& loop, const Round& round, Iteration& iteration) {
    Builder& b = builder();
    bind(iteration.originals, iteration.copies);
    // With a test of activity in each, the assembler runs out of predicates, and delays loads.
    Node* fails = b.boolean(false);
    Node* fails_if_active = fails;
    for (Node* node : round.nodes) {
      if (node->op == Op::check) {
        Node*& kind = is_likely_for_zero(*node->operand(0), loop) ? fails : fails_if_active;
        kind = b.binary(Op::bit_or, kind, b.negation(mapped(node->operand(0))));
        continue;
      }
      iteration.keep(node, Rewriter::rewrite(*node));
      bind(node, iteration.copies.back());
    }
    return b.binary(Op::bit_or, fails, b.binary(Op::bit_and, iteration.is_active, fails_if_active));
  }

  void load(const Round& round, Iteration& iteration) {
    Builder& b = builder();
    bind(iteration.originals, iteration.copies);
    const auto loaded = [&] {
      Values values;
      for (const Node* load : round.loads) values.push_back(Rewriter::rewrite(*load));
      return values;
    };
    const auto zeros = [&] {
      Values values;
      for (const Node* load : round.loads) values.push_back(b.constant(load->type, 0));
      return values;
    };
    const Values values = b.branch(iteration.is_active, loaded, zeros);
    for (std::size_t i = 0; i < values.size(); ++i) iteration.keep(round.loads[i], values[i]);
  }

  /// Gives the carried values after an iteration.
  Values finish(const Node& loop, const Plan& plan, const Iteration& iteration, Values carried) {
    bind(iteration.originals, iteration.copies);
    bind(loop.structure->carried, carried);
    for (const Node* node : plan.rest) bind(node, Rewriter::rewrite(*node));
    const Values next = mapped(loop.body().yields);
    for (std::size_t i = 0; i < carried.size(); ++i)
      carried[i] = builder().select(iteration.is_active, next[i], carried[i]);
    return carried;
  }
};

}  // namespace

Function overlap_iterations(const Function& function) { return rebuild<Overlapping>(function); }

}  // namespace tessel::passes
