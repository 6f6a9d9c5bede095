// Mesa 22's llvmpipe has two faults on a processor without AVX-512.
//
// It gives the result of an atomic operation on integers the type in which the operand was
// computed, and if that is a float its compiler ends the process. And it rounds an f64 to a whole
// number as if it were an f32: large ones stay as they are, and a zero loses its sign.
#include "ir/fold.hpp"
#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

/// Clears the bits of the fraction.
Node* truncated(Builder& b, Node* value) {
  constexpr std::uint64_t fraction_bits = 52;
  constexpr std::uint64_t field_of_one = 1023;
  Node* bits = b.make(Op::bitcast, i64, {value});
  Node* field = b.binary(Op::bit_and, b.binary(Op::lshr, bits, fraction_bits), 0x7ff);
  Node* exponent = b.binary(Op::umin, b.binary(Op::sub, field, field_of_one), fraction_bits);
  Node* fraction =
      b.select(b.binary(Op::ult, field, field_of_one), b.constant(i64, i64.sign_bit() - 1),
               b.binary(Op::lshr, b.constant(i64, i64.mask() >> (64 - fraction_bits)), exponent));
  Node* kept = b.binary(Op::bit_xor, fraction, i64.mask());
  return b.make(Op::bitcast, f64, {b.binary(Op::bit_and, bits, kept)});
}

Node* rounded(Builder& b, Op op, Node* value) {
  const auto number = [&](double x) { return b.constant(f64, float_bits(f64, x)); };
  Node* whole = truncated(b, value);
  if (op == Op::ftrunc) return whole;
  Node* moves = op == Op::floor ? b.binary(Op::flt, value, whole) : b.binary(Op::flt, whole, value);
  if (op == Op::rint) {
    Node* rest = b.make(Op::fabs, f64, {b.binary(Op::fsub, value, whole)});
    Node* half = b.binary(Op::fmul, whole, number(0.5));
    Node* is_even = b.binary(Op::feq, truncated(b, half), half);
    moves = b.select(is_even, b.binary(Op::flt, number(0.5), rest),
                     b.binary(Op::fle, number(0.5), rest));
  }
  Node* away = b.binary(Op::fadd, whole, b.binary(Op::copysign, number(1), value));
  return b.select(moves, away, whole);
}

class Llvmpipe final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* with_integer_operands(const Node& atomic) {
    Values operands = mapped(atomic.operands);
    for (Node*& operand : operands) {
      const bool was_float = operand->op == Op::bitcast && operand->operand(0)->type.is_float();
      if (was_float && operand->type.is_integer()) operand = hidden(builder(), operand);
    }
    return builder().make(atomic.op, atomic.type, operands, atomic.attribute);
  }

  Node* rewrite(const Node& node) override {
    const Op op = node.op;
    const bool rounds = op == Op::floor || op == Op::ceil || op == Op::ftrunc || op == Op::rint;
    if (rounds && node.type == f64) return rounded(builder(), op, mapped(node.operand(0)));
    const bool is_atomic = node.structure == nullptr && source().summary(node).has_atomic;
    return is_atomic ? with_integer_operands(node) : Rewriter::rewrite(node);
  }
};

}  // namespace

Function avoid_faults_of_llvmpipe(const Function& kernel) { return rebuild<Llvmpipe>(kernel); }

}  // namespace tessel::lower::shader
