// A block as phases: from one barrier to the next, each gang runs in turn.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// Writes the code of the block whose position the gang holds.
void write_block(Gang& gang);

}  // namespace tessel::llvm
