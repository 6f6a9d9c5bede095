// `&&`, `||` and `cond` get their operands already traced. They move what those did into a branch.
#include <algorithm>
#include <array>

#include <tessel/lang/operators.hpp>

#include "lang/values.hpp"

namespace tessel::detail {
namespace {

using namespace lang;

/// The nodes of the current region from `begin` up to `end`.
struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Choice {
  Operand value;
  Segment traced;
};

/// The entities from `first_inside` on are made in the arms, or on the way to them.
Handle branch_over(Tracer& tracer, Kind kind, Handle condition, const std::array<Choice, 2>& arms,
                   std::uint32_t first_inside) {
  ir::Held& nodes = tracer.region().nodes;
  const auto at = [&](std::size_t position) {
    return nodes.begin() + static_cast<std::ptrdiff_t>(position);
  };
  std::array<ir::Values, 2> moved;
  const bool second_is_later = arms[1].traced.begin > arms[0].traced.begin;
  for (const bool which : {second_is_later, !second_is_later}) {
    const auto [begin, end] = arms[which ? 1 : 0].traced;
    moved[which ? 1 : 0].assign(at(begin), at(end));
    nodes.erase(at(begin), at(end));
  }

  const ir::Type type = register_type(kind);
  Node* result = tracer.emit(Op::variable, type, {tracer.constant(type, 0)});
  Node* branch =
      tracer.emit_structure(Op::branch, {read(tracer, {Kind::boolean, condition}, Kind::boolean)});
  for (std::size_t i = 0; i < arms.size(); ++i) {
    ir::Region& region = branch->regions()[i];
    region.nodes = moved[i];
    const std::uint32_t depth = tracer.open(lang::Scope::Role::arm, tracer.line(), &region);
    tracer.emit(Op::set, ir::none, {result, read(tracer, arms[i].value, kind)});
    tracer.close(depth);
  }
  tracer.end_entities(first_inside, tracer.line());
  return tracer.add({kind, Variable{result}});
}

}  // namespace

Handle mark() { return Tracer::current().add({Kind::boolean, {}}); }

Handle short_circuit(Handle left, const Operand& right, bool deciding) {
  Tracer& tracer = Tracer::current();
  const Choice decided{deciding, {}};
  const Choice undecided{right, {tracer.find(left).position, tracer.region().nodes.size()}};
  return branch_over(tracer, Kind::boolean, left,
                     {deciding ? decided : undecided, deciding ? undecided : decided},
                     left.slot + 1);
}

Handle choose(Kind kind, Handle condition, const Operand& a, const Operand& b, Handle mark) {
  Tracer& tracer = Tracer::current();
  // An argument begins where the one that the compiler evaluated before it ends.
  std::vector<Handle> ends = {condition, mark};
  for (const Operand* arm : {&a, &b}) {
    if (!arm->on_host) ends.push_back(arm->handle);
  }
  std::ranges::sort(ends, {}, &Handle::slot);
  const auto choice = [&](const Operand& arm) -> Choice {
    if (arm.on_host) return {arm, {}};
    const auto own = std::ranges::find(ends, arm.handle.slot, &Handle::slot);
    if (own == ends.begin()) internal_error("the arguments of cond came in an unknown order");
    return {arm, {tracer.find(*(own - 1)).position, tracer.find(*own).position}};
  };
  return branch_over(tracer, kind, condition, {choice(a), choice(b)}, ends.front().slot + 1);
}

}  // namespace tessel::detail
