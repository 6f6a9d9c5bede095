// The functions that the driver gives to kernels.
#pragma once

#include "ptx/emulator/warp.hpp"

namespace tessel::ptx::emulator {

/// Takes the bytes of the arguments, and gives those of the result. Faults if it has no such
/// function.
std::string call_system(Warp& warp, const Op& op, unsigned lane, std::string_view name,
                        const std::vector<std::string>& arguments);

}  // namespace tessel::ptx::emulator
