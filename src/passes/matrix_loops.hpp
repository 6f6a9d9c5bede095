// The inner loop of a matrix product. Most compilers want it unrolled. Apple's folds its addresses
// only if it is still a loop, advances pointers, and says how far to unroll.
#pragma once

#include <algorithm>

#include "ir/native.hpp"
#include "passes/counting.hpp"

namespace tessel::passes {

inline constexpr std::uint64_t most_matrix_trips = 8;

/// Whether it is an innermost loop of a few known trips, each of which has this instruction.
inline bool is_short_loop_of(const ir::Node& loop, ir::Instruction instruction) {
  if (!loop.is_counted_loop() || !breaks_of(loop).empty()) return false;
  const ir::Region& body = loop.body();
  const auto trips = trip_count(loop.bounds(), loop.get<ir::Loop>().is_signed);
  return trips && *trips <= most_matrix_trips && !body.summary.has_loop &&
         !body.summary.has_barrier && std::ranges::any_of(body.nodes, [&](const ir::Node* node) {
           return is(*node, instruction);
         });
}

}  // namespace tessel::passes
