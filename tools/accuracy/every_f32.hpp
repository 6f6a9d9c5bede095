// The worst error of a function of one argument, over all 2^32 of them.
#pragma once

#include "conformance/math_error.hpp"

namespace tessel::test {

/// It uses every core of the host.
WorstCase measure_every_f32(Device& device, const MathFunction& function);

}  // namespace tessel::test
