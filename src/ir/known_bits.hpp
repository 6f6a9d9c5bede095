// The two facts that every integer node carries: an upper bound, and its low zero bits.
#pragma once

#include "ir/function.hpp"

namespace tessel::ir {

/// Sets `maximum` and `zero_bits` from the node's operands.
void infer_known_bits(Node& node, const Interface& interface);
/// Sets them for the index of a counted loop.
void infer_known_bits(Node& index, const LoopBounds& bounds, bool is_signed);

/// The greatest power of two that is known to divide an address.
std::uint32_t known_alignment(const Node& address, const Interface& interface);

}  // namespace tessel::ir
