// The device that runs Tessel's PTX on the host, with every check on.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::emulator {

const runtime::Driver& driver();

}  // namespace tessel::emulator
