// Exact arithmetic on 64-bit integers, each held as two i32. None of it loops or branches.
#pragma once

#include "ir/builder.hpp"

namespace tessel::lower::shader {

struct Pair {
  ir::Node* low;
  ir::Node* high;
};

/// Its operands have been through `guard_edges`: no divisor is zero, a shift count is under 64,
/// and a float is within the range of its integer.
class Pairs {
 public:
  explicit Pairs(ir::Builder& builder) : b_(builder) {}

  /// An operation that gives a third such integer.
  Pair compute(ir::Op op, Pair x, Pair y);
  /// `eq`, `ult` or `slt`.
  ir::Node* compare(ir::Op op, Pair x, Pair y);
  Pair extended(ir::Node* word, bool is_signed);
  /// The nearest f32, or the even one of two.
  ir::Node* to_float(Pair x, bool is_signed);
  Pair from_float(ir::Node* value, bool is_signed);

 private:
  ir::Node* word(std::uint64_t bits) { return b_.constant(ir::i32, bits); }
  ir::Node* as_word(ir::Node* condition) { return b_.make(ir::Op::zext, ir::i32, {condition}); }
  ir::Node* sign_of(ir::Node* high) { return b_.binary(ir::Op::ashr, high, 31); }
  ir::Node* is_zero(ir::Node* value) { return b_.binary(ir::Op::eq, value, word(0)); }
  ir::Node* leading_zeros(ir::Node* value);

  Pair either(ir::Node* condition, Pair x, Pair y);
  Pair sum(Pair x, Pair y);
  Pair difference(Pair x, Pair y);
  /// `sign` is all ones or zero.
  Pair negated_by(Pair x, ir::Node* sign);
  Pair shifted(ir::Op op, Pair x, ir::Node* count);
  Pair whole_product(ir::Node* x, ir::Node* y);
  Pair product(Pair x, Pair y);
  Pair high_product(Pair x, Pair y, bool is_signed);
  ir::Node* short_quotient(Pair x, ir::Node* divisor);
  Pair quotient(Pair x, Pair y);

  ir::Builder& b_;
};

}  // namespace tessel::lower::shader
