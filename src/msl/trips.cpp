#include "msl/trips.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "msl/types.hpp"

namespace tessel::msl {
namespace {

/// The loop goes on while `condition` has the value `goes_on`.
struct Test {
  const Node* condition = nullptr;
  bool goes_on = true;
  /// The `break` that it leads to, unless it is in the loop's header.
  const Node* exit = nullptr;
};

[[noreturn]] void refuse_unknown(const Node& where, std::string_view why) {
  refuse(where, fmt::format("the trip count is unknown: {}", why));
}

/// The one statement that is left without braces and empty statements, or null for none.
const Node* essence(const Node& statement) {
  if (statement.kind != Kind::block) return statement.kind == Kind::empty ? nullptr : &statement;
  const Node* only = nullptr;
  for (const Node* child : statement.children) {
    const Node* inner = essence(*child);
    if (inner != nullptr && std::exchange(only, inner) != nullptr) return &statement;
  }
  return only;
}

Test find_test(const Node& loop) {
  const Node& header = loop[1];
  const bool is_endless =
      header.kind == Kind::empty || (header.constant && header.constant->value != 0);
  if (!is_endless) return {&header};
  const std::span statements = loop[3].children;
  const auto first =
      std::ranges::find_if(statements, [](const Node* each) { return essence(*each); });
  if (first != statements.end() && (*first)->kind == Kind::branch) {
    const Node& branch = **first;
    const Node* then = essence(branch[1]);
    const Node* otherwise = essence(branch[2]);
    const Node* exit = then != nullptr ? then : otherwise;
    if ((then == nullptr) != (otherwise == nullptr) && exit->is(Kind::jump, "break")) {
      return {&branch[0], then == nullptr, exit};
    }
  }
  refuse_unknown(loop, "the loop does not begin with a test that leaves it");
}

void refuse_other_exits(const Node& loop, const Test& test) {
  for_each_node(loop[3], [&](const Node& jump) {
    if (jump.kind != Kind::jump || &jump == test.exit) return;
    const bool is_inner = enclosing(jump, Kind::loop) != &loop ||
                          (jump.text == "break" && enclosing(jump, Kind::selection) != nullptr);
    if (jump.text == "return" || !is_inner) {
      refuse_unknown(jump, fmt::format("this '{}' can cut a trip short", jump.text));
    }
  });
}

/// Nothing if it is not a comparison.
std::optional<bool> compare(std::string_view operation, std::int64_t a, std::int64_t b) {
  if (operation == "<" || operation == ">=") return (a < b) == (operation == "<");
  if (operation == ">" || operation == "<=") return (a > b) == (operation == ">");
  if (operation == "==" || operation == "!=") return (a == b) == (operation == "==");
  return {};
}

/// The value that the counter has whenever the loop is reached.
std::int64_t start_of(const Node& loop, const Node& counter, const Node* seed) {
  if (seed == nullptr) refuse_unknown(counter, "the counter has no first value");
  const Node* statement = statement_of(*seed);
  const Node* holder = statement != nullptr ? statement->parent : nullptr;
  const bool always_runs =
      holder == &loop ||
      (holder != nullptr && holder->kind == Kind::block && holder->contains(loop) &&
       enclosing(*seed, Kind::loop) == enclosing(loop, Kind::loop));
  const std::optional<Constant>& start = seed->children.back()->constant;
  if (!always_runs || !start) refuse_unknown(*seed, "the counter does not start from a constant");
  return start->value;
}

}  // namespace

unsigned count_trips(Induction& induction) {
  const Node& loop = induction.loop();
  Test test = find_test(loop);
  refuse_other_exits(loop, test);
  const Node* condition = &bare(*test.condition);
  for (; condition->is(Kind::prefix, "!"); condition = &bare((*condition)[0])) {
    test.goes_on = !test.goes_on;
  }
  const bool compares =
      condition->kind == Kind::binary && compare(condition->text, 0, 0).has_value();
  const std::size_t side = compares && (*condition)[0].constant ? 1 : 0;
  const Symbol* counter = compares ? variable_of((*condition)[side]) : nullptr;
  const std::optional<Constant> bound = compares ? (*condition)[1 - side].constant : std::nullopt;
  if (counter == nullptr || !bound) {
    refuse_unknown(*condition, quote(*condition) + " does not compare a counter with a constant");
  }
  const std::optional<Step> step = induction.step_of(*counter);
  if (!step) refuse_unknown(*condition, "the loop does not step its counter");

  // Within this range, no type of the counter or the bound makes a difference.
  const bool may_be_negative = !is_unsigned(counter->type) && !bound->is_unsigned;
  std::int64_t value = start_of(loop, *condition, step->seed);
  for (unsigned trips = 0; trips <= max_trips; ++trips, value += step->amount) {
    if (!std::in_range<std::int32_t>(value) ||
        (std::min(value, bound->value) < 0 && !may_be_negative)) {
      refuse_unknown(*condition, "the counter wraps around");
    }
    const std::array operands = {value, bound->value};
    if (compare(condition->text, operands[side], operands[1 - side]) == test.goes_on) continue;
    if (trips == 0) refuse(*condition, "the trip count is 0");
    return trips;
  }
  refuse(*condition, fmt::format("the trip count is over {}, which is too many to unroll; use a "
                                 "shallower tile",
                                 max_trips));
}

}  // namespace tessel::msl
