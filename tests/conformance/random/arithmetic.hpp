// What a random program's operations give, on the bits of host numbers.
#pragma once

#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {

/// Operands that the operation does not take are ignored.
u64 compute(Op op, Type type, u64 a, u64 b = 0, u64 c = 0);
u64 cast_bits(Type to, Type from, u64 bits);
/// What an exclusive scan gives over no lanes.
u64 identity_of(Op op, Type type);
/// As `std::fpclassify`, of the f32 in which smaller floats are computed. Integers are normal.
int class_of(Type type, u64 bits);

}  // namespace tessel::test::fuzz
