// How often a loop runs that is no longer a counted one.
#pragma once

#include <optional>

#include "ir/function.hpp"

namespace tessel::passes {

/// The trip in which a break is taken, from 1 on, if it tests a counter that has a constant start
/// and step, as `expand_counted_loops` leaves it.
std::optional<std::uint64_t> trips_until(const ir::Node& loop, const ir::Node& exit);

/// Nothing unless the loop has one such break, and ends within `most` trips.
std::optional<std::uint64_t> known_trips(const ir::Node& loop, unsigned most);

}  // namespace tessel::passes
