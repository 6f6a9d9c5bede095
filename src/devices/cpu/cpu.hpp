// The host's processor as a device.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::cpu {

const runtime::Driver& driver();

}  // namespace tessel::cpu
