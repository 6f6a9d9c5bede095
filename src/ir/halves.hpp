// An i64 as two words.
#pragma once

#include "ir/builder.hpp"

namespace tessel::ir {

inline Node* low_half(Builder& b, Node* value) { return b.make(Op::trunc, i32, {value}); }
inline Node* high_half(Builder& b, Node* value) {
  return low_half(b, b.binary(Op::lshr, value, 32));
}

inline Node* join_halves(Builder& b, Node* low, Node* high) {
  Node* wide = b.make(Op::zext, i64, {low});
  return b.binary(Op::bit_or, wide, b.binary(Op::shl, b.make(Op::zext, i64, {high}), 32));
}

}  // namespace tessel::ir
