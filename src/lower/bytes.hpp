// Saturating sums and dot products of bytes, in ordinary arithmetic.
#pragma once

#include "ir/builder.hpp"

namespace tessel::lower {

ir::Node* expand_saturating(ir::Builder& builder, ir::Op op, ir::Node* a, ir::Node* b);
ir::Node* expand_dot4(ir::Builder& builder, ir::Operands operands, ir::ByteSigns signs);

}  // namespace tessel::lower
