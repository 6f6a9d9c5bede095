// The pure operations, on scalars and on vectors.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// Defines a pure node.
void write_pure(Gang& gang, const ir::Node& node);
/// The operation of an Atomic or a Collective.
Value combine(const Code& code, ir::Op op, Value a, Value b);

}  // namespace tessel::llvm
