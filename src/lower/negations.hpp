// NVIDIA's assembler (CUDA 13.0, driver 580) joins two integer minima or maxima into one
// instruction, and forgets to negate an operand of the first: `max(abs(x), y)` becomes `max(x, y)`.
// So it must find no negation. Each becomes a difference from a zero that only the launch knows.
#pragma once

#include "ir/profile.hpp"

namespace tessel::lower {

/// It changes nothing for another driver. No later rewrite may make a negation.
ir::Function hide_negations(ir::Function kernel, const ir::Profile& profile);

}  // namespace tessel::lower
