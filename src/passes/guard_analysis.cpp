#include "passes/guard_analysis.hpp"

#include <xxhash.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "passes/owners.hpp"

namespace tessel::passes {
namespace {

using namespace ir;
using Step = GuardAnalysis::Step;
using Kind = Step::Kind;
using Register = std::uint32_t;

/// How many nodes one question may look at, which keeps the analysis linear.
constexpr int query_budget = 160;
/// A longer chain of operations is cut at the same nodes for every question, so they share steps.
constexpr std::uint8_t max_chain = 64;

/// The most launches that are remembered, and the room that they may take.
constexpr std::size_t max_results = 32;
constexpr std::size_t max_result_bytes = 4096;

/// By node id, the operations between it and a cut or a value that is not computed.
std::vector<std::uint8_t> find_chain_lengths(const Function& kernel) {
  std::vector<std::uint8_t> lengths(kernel.node_count());
  walk(kernel.body(), [&](const Node& node) {
    if (!has_transfer(node.op)) return;
    for (const Node* operand : node.operands) {
      const auto through = static_cast<std::uint8_t>(lengths[operand->id] % max_chain + 1);
      lengths[node.id] = std::max(lengths[node.id], through);
    }
  });
  return lengths;
}

struct StepHash {
  std::size_t operator()(const Step& step) const {
    return XXH3_64bits_withSeed(step.inputs.data(), sizeof step.inputs,
                                step.argument << 4 ^ static_cast<std::uint64_t>(step.kind));
  }
};

/// Writes the steps. A value's range is worked out anew wherever it is asked for, since a guard may
/// have narrowed the values that it was computed from.
class StepWriter {
 public:
  explicit StepWriter(const Function& kernel)
      : kernel_(kernel), owners_(find_owners(kernel)), chain_lengths_(find_chain_lengths(kernel)) {
    add({Kind::constant, Scalar::i32});  // What unused inputs refer to.
    visit(kernel.body());
  }

  std::vector<Step> steps;
  std::vector<const Node*> guards;
  std::vector<Register> conditions;
  std::vector<Register> indices;

 private:
  Register add(const Step& step) {
    const auto [entry, is_new] = registers_.try_emplace(step, static_cast<Register>(steps.size()));
    if (is_new) steps.push_back(step);
    return entry->second;
  }

  Register operation(Op op, Type result, Type source, Register a, Register b) {
    const auto code =
        static_cast<std::uint64_t>(op) << 8 | static_cast<std::uint64_t>(source.scalar);
    return add({Kind::operation, result.scalar, code, {a, b}});
  }

  void start_query() {
    budget_ = query_budget;
    memo_.clear();
  }

  void visit(const Region& region) {
    const std::size_t outer = undo_.size();
    for (const Node* node : region.nodes) {
      if (node->op == Op::check || (node->op == Op::exit_if && &region == &kernel_.body())) {
        start_query();
        guards.push_back(node);
        conditions.push_back(range(node->operand(0)));
      }
      if (node->op == Op::exit_if || node->op == Op::break_if) {
        start_query();
        assume(node->operand(0), false);
      }
      if (node->op == Op::loop && node->get<Loop>().counted) {
        start_query();
        indices.push_back(index_of(*node));
      }
      for (const Region& inner : node->regions()) {
        if (!inner.summary.has_check && !inner.summary.has_loop) continue;
        const std::size_t before = undo_.size();
        start_query();
        if (node->op == Op::branch) assume(node->operand(0), &inner == &node->body());
        visit(inner);
        retract(before);
      }
    }
    retract(outer);
  }

  void retract(std::size_t size) {
    for (; undo_.size() > size; undo_.pop_back()) facts_[undo_.back().first] = undo_.back().second;
    memo_.clear();
  }

  void narrow(const Node* value, Register narrowed) {
    if (value->is_constant()) return;
    undo_.emplace_back(value, std::exchange(facts_[value], narrowed));
    memo_.clear();
    if (value->op == Op::add && value->operand(1)->is_constant()) {
      const Type type = value->type;
      const Register rest = operation(Op::sub, type, type, narrowed, range(value->operand(1)));
      narrow(value->operand(0),
             add({Kind::meet, type.scalar, 0, {rest, range(value->operand(0))}}));
    }
  }

  void assume(const Node* condition, bool holds) {
    if (--budget_ < 0) return;
    if (condition->is_not()) return assume(condition->operand(0), !holds);
    if (condition->op == (holds ? Op::bit_and : Op::bit_or)) {
      for (const Node* part : condition->operands) assume(part, holds);
    }
    if (info(condition->op).signature != Signature::integer_test) return;
    const Node* sides[2] = {condition->operand(0), condition->operand(1)};
    const Register ranges[2] = {range(sides[0]), range(sides[1])};
    using enum Relation;
    const Relation relations[2] = {holds ? less : at_least, holds ? greater : at_most};
    for (std::size_t side = 0; side < 2; ++side) {
      const bool equality = condition->op == Op::eq;
      narrow(sides[side], add({equality && holds ? Kind::meet : Kind::restriction,
                               sides[side]->type.scalar,
                               static_cast<std::uint64_t>(equality ? unequal : relations[side]),
                               {ranges[side], ranges[1 - side]},
                               condition->op == Op::slt}));
    }
  }

  Register choice(const Node* condition, const Node* if_true, const Node* if_false) {
    Register arms[2];
    for (const bool holds : {true, false}) {
      const std::size_t before = undo_.size();
      assume(condition, holds);
      arms[holds ? 0 : 1] = range(holds ? if_true : if_false);
      retract(before);
    }
    return add({Kind::join, if_true->type.scalar, 0, {arms[0], arms[1]}});
  }

  /// A carried value that only ever shrinks stays between zero and where it began.
  std::optional<Register> shrinking(const Node& carried) {
    const Node& loop = *owners_[carried.id];
    const Node* next = loop.body().yields[carried.attribute];
    const bool shrinks = next->op == Op::lshr || next->op == Op::udiv || next->op == Op::bit_and;
    if (!shrinks || next->operand(0) != &carried) return std::nullopt;
    const Type type = carried.type;
    return operation(Op::umin, type, type, range(loop.operand(carried.attribute)),
                     add({Kind::up_to, type.scalar, type.mask()}));
  }

  Register index_of(const Node& loop) {
    const auto [begin, end, stride, descending] = loop.bounds();
    return add({Kind::index,
                begin->type.scalar,
                0,
                {range(begin), range(end), range(stride), range(descending)},
                loop.get<Loop>().is_signed});
  }

  std::optional<Register> derive(const Node& node) {
    const Scalar type = node.type.scalar;
    const Node* owner = owners_[node.id];
    switch (node.op) {
      case Op::constant: return add({Kind::constant, type, node.attribute});
      case Op::parameter: return add({Kind::parameter, type, node.attribute});
      case Op::block_id: return add({Kind::block_id, type, node.attribute});
      case Op::block_count: return add({Kind::block_count, type, node.attribute});
      default: break;
    }
    if (--budget_ < 0) return std::nullopt;
    if (node.op == Op::assume_uniform) return range(node.operand(0));
    if (node.op == Op::carried) return shrinking(node);
    if (node.op == Op::select) return choice(node.operand(0), node.operand(1), node.operand(2));
    if (node.op == Op::result && owner->op == Op::branch) {
      return choice(owner->operand(0), owner->regions()[0].yields[node.attribute],
                    owner->regions()[1].yields[node.attribute]);
    }
    if (node.op == Op::index) return index_of(*owner);
    if (!has_transfer(node.op) || chain_lengths_[node.id] == max_chain) return std::nullopt;
    const Register first = range(node.operands.front());
    return operation(node.op, node.type, node.operand(0)->type, first, range(node.operands.back()));
  }

  Register range(const Node* node) {
    if (const auto known = memo_.find(node); known != memo_.end()) return known->second;
    const std::optional<Register> derived = derive(*node);
    Register result = derived ? *derived : add({Kind::up_to, node->type.scalar, node->maximum});
    if (const auto fact = facts_.find(node); fact != facts_.end() && fact->second) {
      result = add({Kind::meet, node->type.scalar, 0, {result, *fact->second}});
    }
    return memo_[node] = result;
  }

  const Function& kernel_;
  std::vector<const Node*> owners_;
  std::vector<std::uint8_t> chain_lengths_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Step, Register, StepHash> registers_{&arena_};
  std::unordered_map<const Node*, std::optional<Register>> facts_;
  std::vector<std::pair<const Node*, std::optional<Register>>> undo_;
  std::unordered_map<const Node*, Register> memo_;
  int budget_ = 0;
};

bool reads_launch(const Step& step) {
  return step.kind >= Kind::parameter && step.kind <= Kind::block_count;
}

std::uint64_t input_of(const Step& step, const GuardAnalysis::Launch& launch) {
  return step.kind == Kind::parameter ? launch.slots[step.argument] & Type(step.type).mask()
                                      : launch.blocks[step.argument];
}

}  // namespace

GuardAnalysis::GuardAnalysis(const Function& kernel) {
  StepWriter writer(kernel);
  std::vector<bool> needed(writer.steps.size());
  for (const Register condition : writer.conditions) needed[condition] = true;
  for (const Register index : writer.indices) needed[index] = true;
  for (std::size_t i = needed.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (const Register input : writer.steps[i].inputs) needed[input] = true;
  }

  std::vector<Register> position(needed.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    position[i] = static_cast<Register>(steps_.size());
    Step& step = steps_.emplace_back(writer.steps[i]);
    for (Register& input : step.inputs) input = position[input];
    if (reads_launch(step)) inputs_.push_back(position[i]);
  }
  for (const Register condition : writer.conditions) conditions_.push_back(position[condition]);
  for (const Register index : writer.indices) indices_.push_back(position[index]);
  guards_ = std::move(writer.guards);
  registers_.resize(steps_.size());
  values_.resize(inputs_.size());
  const std::size_t bytes = 1 + guards_.size() + sizeof(std::uint64_t) * inputs_.size();
  results_.assign(std::clamp<std::size_t>(max_result_bytes / bytes, 1, max_results),
                  {values_, std::vector<std::uint8_t>(guards_.size())});
}

bool GuardAnalysis::find_result(const Launch& launch) {
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    values_[i] = input_of(steps_[inputs_[i]], launch);
  for (std::size_t tried = 0; tried < results_.size(); ++tried) {
    if (results_[latest_].has_launch && results_[latest_].inputs == values_) return true;
    if (++latest_ == results_.size()) latest_ = 0;
  }
  return false;
}

Interval GuardAnalysis::run(const Step& step, const std::optional<Launch>& launch) const {
  const Type type = step.type;
  const auto input = [&](std::size_t i) -> const Interval& { return registers_[step.inputs[i]]; };
  if (reads_launch(step)) {
    if (!launch) return Interval::up_to(type.mask());
    const std::uint64_t value = input_of(step, *launch);
    return step.kind == Kind::block_id ? Interval::up_to(value - 1) : Interval::exactly(value);
  }
  switch (step.kind) {
    case Kind::constant: return Interval::exactly(step.argument);
    case Kind::up_to: return Interval::up_to(step.argument);
    case Kind::join: return join(type, input(0), input(1));
    case Kind::meet: return meet(type, input(0), input(1));
    case Kind::restriction:
      return restrict_to(static_cast<Relation>(step.argument), step.is_signed, type, input(0),
                         input(1));
    case Kind::index:
      return index_range(step.is_signed, type, input(0), input(1), input(2), input(3));
    default:
      return transfer(static_cast<Op>(step.argument >> 8), type,
                      static_cast<Scalar>(step.argument & 0xff), input(0), input(1));
  }
}

const std::vector<std::uint8_t>& GuardAnalysis::may_fire(const std::optional<Launch>& launch) {
  if (launch && find_result(*launch)) return results_[latest_].may_fire;
  latest_ = std::exchange(oldest_, (oldest_ + 1) % results_.size());
  Result& result = results_[latest_];
  result.inputs = values_;
  result.has_launch = launch.has_value();
  for (std::size_t i = 0; i < steps_.size(); ++i) registers_[i] = run(steps_[i], launch);
  for (std::size_t i = 0; i < guards_.size(); ++i) {
    const Interval condition = registers_[conditions_[i]].as(i1, false);
    result.may_fire[i] =
        !condition.is_empty() && !condition.is_only(guards_[i]->op == Op::check ? 1 : 0);
  }
  result.longest_loop = find_longest_loop();
  return result.may_fire;
}

double GuardAnalysis::find_longest_loop() const {
  Interval::Wide longest = 0;
  for (const Register index : indices_) {
    const Type type = steps_[index].type;
    const Interval::Wide span = registers_[index].high - registers_[index].low;
    if (span > type.mask() / 4) continue;
    const Interval stride = registers_[steps_[index].inputs[2]].as(type, false);
    longest = std::max(longest, span / std::max<Interval::Wide>(stride.low, 1) + 1);
  }
  return static_cast<double>(longest);
}

}  // namespace tessel::passes
