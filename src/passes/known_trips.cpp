#include "passes/known_trips.hpp"

namespace tessel::passes {

using namespace ir;

std::optional<unsigned> known_trips(const Node& loop, unsigned most) {
  const Values breaks = breaks_of(loop);
  if (loop.is_counted_loop() || breaks.size() != 1) return std::nullopt;
  const Node& test = *breaks[0]->operand(0);
  if (test.op != Op::eq || !test.operand(1)->is_constant()) return std::nullopt;
  for (const Node* counter : loop.structure->carried) {
    const Node& first = *loop.operand(counter->attribute);
    const Node& next = *loop.body().yields[counter->attribute];
    const bool counts = first.is_constant() && next.op == Op::add && next.operand(0) == counter &&
                        next.operand(1)->is_constant();
    if (!counts || (test.operand(0) != &next && test.operand(0) != counter)) continue;
    for (unsigned trips = 1; trips <= most; ++trips) {
      const unsigned steps = test.operand(0) == counter ? trips - 1 : trips;
      const std::uint64_t tested = first.attribute + steps * next.operand(1)->attribute;
      if (test.operand(1)->is_constant(tested & counter->type.mask())) return trips;
    }
  }
  return std::nullopt;
}

}  // namespace tessel::passes
