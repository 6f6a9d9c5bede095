// How often a loop runs that is no longer a counted one.
#pragma once

#include <optional>

#include "ir/function.hpp"

namespace tessel::passes {

/// Nothing unless its one break tests a counter that has a constant start and step, as
/// `expand_counted_loops` leaves it, and the loop ends within `most` trips.
std::optional<unsigned> known_trips(const ir::Node& loop, unsigned most);

}  // namespace tessel::passes
