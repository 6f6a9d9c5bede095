// NVIDIA's assembler (CUDA 13.0, driver 580) is behind CUDA and the graphics APIs alike.
//
// - It joins two integer minima or maxima into one instruction, and forgets to negate an operand of
//   the first: `max(abs(x), y)` becomes `max(x, y)`.
// - It unrolls a loop whose counter has a constant step, and presumes that several steps together
//   do not overflow.
// - For a test of a word whose bits were made from conditions it goes back to those, and may join
//   them wrongly with another.
//
// So it must find no negation, no long step and no such word. Each is mixed with a zero that only
// the launch knows.
#pragma once

#include "ir/profile.hpp"

namespace tessel::lower {

/// It changes nothing for another driver. No later rewrite may make a negation.
ir::Function avoid_faults_of_assembler(ir::Function kernel, const ir::Profile& profile);

}  // namespace tessel::lower
