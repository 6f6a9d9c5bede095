// How many times a loop runs.
#pragma once

#include "msl/induction.hpp"

namespace tessel::msl {

/// Unrolling more trips than this would cost more instruction cache than it saves arithmetic.
inline constexpr unsigned max_trips = 8;

/// From 1 to `max_trips`, and every trip runs to the end of the body. Refuses any other loop.
unsigned count_trips(Induction& induction);

}  // namespace tessel::msl
