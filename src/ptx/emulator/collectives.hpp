#pragma once

#include "ptx/emulator/lanewise.hpp"

namespace tessel::ptx::emulator {

/// The operation is to wait for the lanes that `members` names, and then call `inner` for them all.
/// Each may have come by an instruction of its own, so `inner` takes a lane's operands from
/// `Warp::op_of`. It uses `x[4]`.
void make_collective(Decoder& decoder, Handler inner, Slot members);

}  // namespace tessel::ptx::emulator
