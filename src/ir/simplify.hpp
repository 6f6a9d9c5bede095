// The identities that the builder applies to pure operations. All of them keep every bit of a
// result, but for the payload of a NaN.
#pragma once

#include "ir/builder.hpp"

namespace tessel::ir {

/// A simpler node with the operation's value, or null. A commutative operation has any constant on
/// the right.
Node* simplify(Builder& builder, Op op, Type type, Operands operands, std::uint64_t attribute);

}  // namespace tessel::ir
