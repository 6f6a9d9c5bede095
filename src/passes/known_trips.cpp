#include "passes/known_trips.hpp"

namespace tessel::passes {

using namespace ir;

std::optional<std::uint64_t> trips_until(const Node& loop, const Node& exit) {
  const Node& test = *exit.operand(0);
  if (test.op != Op::eq || !test.operand(1)->is_constant()) return std::nullopt;
  for (const Node* counter : loop.structure->carried) {
    const Node& first = *loop.operand(counter->attribute);
    const Node& next = *loop.body().yields[counter->attribute];
    const bool counts = first.is_constant() && next.op == Op::add && next.operand(0) == counter &&
                        next.operand(1)->is_constant();
    if (!counts || (test.operand(0) != &next && test.operand(0) != counter)) continue;
    const bool descends = (next.operand(1)->attribute & next.type.sign_bit()) != 0;
    const auto length = [&](std::uint64_t way) {
      return (descends ? 0 - way : way) & next.type.mask();
    };
    const std::uint64_t step = length(next.operand(1)->attribute);
    const std::uint64_t distance = length(test.operand(1)->attribute - first.attribute);
    if (step == 0 || distance % step != 0) continue;
    const std::uint64_t trips = distance / step + (test.operand(0) == counter ? 1 : 0);
    if (trips != 0) return trips;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> known_trips(const Node& loop, unsigned most) {
  const Values breaks = breaks_of(loop);
  if (loop.is_counted_loop() || breaks.size() != 1) return std::nullopt;
  const auto trips = trips_until(loop, *breaks[0]);
  return trips && *trips <= most ? trips : std::nullopt;
}

}  // namespace tessel::passes
