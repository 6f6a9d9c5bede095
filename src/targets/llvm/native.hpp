// Operations that each instruction set spells in its own way, one whole register at a time.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// An estimate, `scale`, `dot4` or `compress`, on scalars or on vectors of any length.
Value write_native(const Gang& gang, const ir::Node& node, const Parts& operands);

}  // namespace tessel::llvm
