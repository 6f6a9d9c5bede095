// Graphics APIs do not say whether a device fuses `fma`, or how well it divides. So it is tried.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::runtime {

/// Runs the device's own `fma`, division and square root, and sets `fuses` and `divides_exactly` in
/// its profile by whether every result was the correctly rounded one.
void calibrate(Backend& backend, ir::Profile& profile);

}  // namespace tessel::runtime
