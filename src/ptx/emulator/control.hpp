#pragma once

#include "ptx/emulator/program.hpp"

namespace tessel::ptx::emulator {

/// Whether control can pass from one operation to another within one function.
bool leads_to(const Program& program, const Op& from, const Op& to);

}  // namespace tessel::ptx::emulator
