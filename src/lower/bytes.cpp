#include "lower/bytes.hpp"

namespace tessel::lower {

using namespace ir;

Node* expand_saturating(Builder& builder, Op op, Node* a, Node* b) {
  const Type type = a->type;
  const bool is_signed = op == Op::sadd_saturate || op == Op::ssub_saturate;
  const Op plain = op == Op::uadd_saturate || op == Op::sadd_saturate ? Op::add : Op::sub;
  if (type.bits() < 32) {
    const auto wide = [&](Node* x) {
      return builder.make(is_signed ? Op::sext : Op::zext, i32, {x});
    };
    const std::uint64_t lowest = is_signed ? 0 - type.sign_bit() : 0;
    Node* raised = builder.binary(Op::smax, builder.binary(plain, wide(a), wide(b)), lowest);
    return builder.make(Op::trunc, type, {builder.binary(Op::smin, raised, lowest + type.mask())});
  }
  if (!is_signed) {
    Node* room = plain == Op::add ? builder.binary(Op::bit_xor, a, type.mask()) : a;
    return builder.binary(plain, a, builder.binary(Op::umin, b, room));
  }
  // Without overflow, the result is below `a` exactly if `b` takes it down.
  Node* zero = builder.constant(type, 0);
  Node* wrapped = builder.binary(plain, a, b);
  Node* goes_down =
      plain == Op::add ? builder.binary(Op::slt, b, zero) : builder.binary(Op::slt, zero, b);
  Node* overflows = builder.binary(Op::bit_xor, goes_down, builder.binary(Op::slt, wrapped, a));
  Node* limit = builder.select(goes_down, builder.constant(type, type.sign_bit()),
                               builder.constant(type, type.sign_bit() - 1));
  return builder.select(overflows, limit, wrapped);
}

Node* expand_dot4(Builder& builder, Operands operands, ByteSigns signs) {
  Node* sum = operands[2];
  for (std::uint64_t above = 0; above < 32; above += 8) {
    const auto byte = [&](Node* word, bool is_signed) {
      return builder.binary(is_signed ? Op::ashr : Op::lshr, builder.binary(Op::shl, word, above),
                            24);
    };
    Node* first = byte(operands[0], signs.first);
    sum = builder.binary(Op::add, sum,
                         builder.binary(Op::mul, first, byte(operands[1], signs.second)));
  }
  return sum;
}

}  // namespace tessel::lower
