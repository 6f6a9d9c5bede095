// The IR defines every operation for all operands, and graphics APIs do not. Here the operands at
// the edges are kept from the operations, and those that neither API has are spelled out. Values
// that drivers are known to reason wrongly about are hidden from them.
#include <cmath>

#include "ir/fold.hpp"
#include "ir/halves.hpp"
#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

constexpr std::uint64_t zero = 0;

Node* divide(Builder& b, Op op, Node* dividend, Node* divisor) {
  const Type type = divisor->type;
  Node* is_zero = b.binary(Op::eq, divisor, zero);
  Node* is_spared = is_zero;
  if (op == Op::sdiv || op == Op::srem) {
    Node* overflows = b.binary(Op::bit_and, b.binary(Op::eq, dividend, type.sign_bit()),
                               b.binary(Op::eq, divisor, type.mask()));
    is_spared = b.binary(Op::bit_or, is_zero, overflows);
  }
  divisor = b.select(is_spared, b.constant(type, 1), divisor);
  if (op == Op::urem) return b.binary(op, dividend, divisor);
  Node* quotient = b.binary(op == Op::srem ? Op::sdiv : op, dividend, divisor);
  // Vulkan leaves the remainder of a negative number open.
  if (op == Op::srem) return b.binary(Op::sub, dividend, b.binary(Op::mul, quotient, divisor));
  return b.select(is_zero, b.constant(type, 0), quotient);
}

Node* saturate(Builder& b, Op op, Type type, Node* value, bool distrusts_driver) {
  if (value->type.is_small_float()) value = b.make(Op::fconvert, f32, {value});
  const bool is_signed = op == Op::float_to_signed;
  const auto number = [&](double x) { return b.constant(value->type, float_bits(value->type, x)); };
  const double limit = std::ldexp(1.0, static_cast<int>(type.bits()) - (is_signed ? 1 : 0));
  Node* lowest = number(is_signed ? -limit : 0);
  Node* is_low = b.binary(Op::flt, value, lowest);
  Node* is_high = b.binary(Op::fle, number(limit), value);
  Node* is_spared =
      b.binary(Op::bit_or, b.binary(Op::fne, value, value), b.binary(Op::bit_or, is_low, is_high));
  Node* whole = b.make(op, type, {b.select(is_spared, number(0), value)});
  // NVIDIA's driver would make a 32-bit conversion of one whose high half is dropped.
  if (type == i64 && distrusts_driver)
    whole = b.binary(Op::lshr, whole, hidden(b, b.constant(i64, 0)));
  if (is_signed) whole = b.select(is_low, b.constant(type, type.sign_bit()), whole);
  return b.select(is_high, b.constant(type, is_signed ? type.sign_bit() - 1 : type.mask()), whole);
}

Node* copy_sign(Builder& b, Node* magnitude, Node* sign) {
  const Type type = magnitude->type;
  const auto masked = [&](Node* value, std::uint64_t mask) {
    Node* bits = b.make(Op::bitcast, integer_of_width(type.bits()), {value});
    return b.binary(Op::bit_and, bits, mask);
  };
  Node* rest = masked(magnitude, type.sign_bit() - 1);
  return b.make(Op::bitcast, type, {b.binary(Op::bit_or, rest, masked(sign, type.sign_bit()))});
}

/// An operation that counts or reverses the bits of an i64, on its halves.
Node* on_halves(Builder& b, Op op, Node* value) {
  Node* low = b.make(op, i32, {low_half(b, value)});
  Node* high = b.make(op, i32, {high_half(b, value)});
  const auto wide = [&](Node* half) { return b.make(Op::zext, i64, {half}); };
  if (op == Op::bit_reverse) return join_halves(b, /*low=*/high, /*high=*/low);
  Node* sum = b.binary(Op::add, low, high);
  if (op == Op::popcount) return wide(sum);
  Node* first = op == Op::leading_zeros ? high : low;
  return wide(b.select(b.binary(Op::eq, first, 32), sum, first));
}

/// NVIDIA's driver miscompiles some extensions of 16 bits, and Mesa 22 comparisons of those to 64.
Node* extend(Builder& b, Type type, Node* value) {
  const unsigned spare = 32 - value->type.bits();
  Node* word = b.binary(Op::ashr, b.binary(Op::shl, b.make(Op::zext, i32, {value}), spare), spare);
  return type == i64 ? hidden(b, b.make(Op::sext, i64, {word})) : b.make(Op::trunc, type, {word});
}

bool is_from_integer(const Node& node) {
  return node.op == Op::signed_to_float || node.op == Op::unsigned_to_float;
}

bool may_round_to_word(const Node& node) {
  if (node.op == Op::fconvert) return node.operand(0)->type == f64;
  return is_from_integer(node) && node.operand(0)->maximum >> (node.type == f32 ? 24 : 53) != 0;
}

bool is_large(Type type, std::uint64_t bits) {
  return ((bits + type.sign_bit() / 2) & type.sign_bit()) != 0;
}

class Edges final : public Rewriter {
 public:
  /// Mesa 22 takes x + 0 for x, and x * 0 for 0, whatever it is told.
  Edges(const Function& source, Builder& builder, const ShaderProfile& profile, KnownDriver driver)
      : Rewriter(source, builder),
        distrusts_driver_(!profile.has_pointers),
        drops_added_zeros_(profile.reorders_floats || driver == KnownDriver::llvmpipe) {
    if (!distrusts_driver_) return;
    for (const Node* leaf : source.leaves()) {
      const bool is_zero = leaf->is_constant(0) || leaf->is_constant(leaf->type.sign_bit());
      if (is_zero && (leaf->type == f32 || leaf->type == f64))
        bind(leaf, hidden(builder, Rewriter::rewrite(*leaf)));
    }
  }

 private:
  /// Null for a node that no driver is known to get wrong.
  Node* disguised(const Node& node, Node* first, Node* last) {
    Builder& b = builder();
    const Op op = node.op;
    // Mesa 22 also presumes that a sum with a constant does not wrap, and large ones mostly do.
    if (op == Op::add && last->is_constant() && is_large(node.type, last->attribute)) {
      return b.binary(op, first, hidden(b, last));
    }
    if (op == Op::sext && first->type != i1) return extend(b, node.type, first);
    // NVIDIA's driver drops a conversion that rounds, if it is followed by the opposite one.
    if (may_round_to_word(node) || (drops_added_zeros_ && is_from_integer(node)))
      return hidden(b, Rewriter::rewrite(node));
    if (op == Op::fconvert && node.type == f16) {
      Node* bits = b.make(Op::zext, i32, {b.make(Op::bitcast, i16, {Rewriter::rewrite(node)})});
      return b.make(Op::bitcast, f16, {b.make(Op::trunc, i16, {hidden(b, bits)})});
    }
    return nullptr;
  }

  Node* rewrite(const Node& node) override {
    if (!is_pure(node.op) || is_leaf(node.op)) return Rewriter::rewrite(node);
    Builder& b = builder();
    const Op op = node.op;
    Node* first = mapped(node.operands.front());
    Node* last = mapped(node.operands.back());
    if (Node* value = distrusts_driver_ ? disguised(node, first, last) : nullptr) return value;
    if (op >= Op::udiv && op <= Op::srem) return divide(b, op, first, last);
    if (op >= Op::shl && op <= Op::ashr) {
      return b.binary(op, first, b.binary(Op::bit_and, last, node.type.bits() - 1));
    }
    if (op >= Op::popcount && op <= Op::bit_reverse && node.type == i64)
      return on_halves(b, op, first);
    if (op == Op::float_to_signed || op == Op::float_to_unsigned)
      return saturate(b, op, node.type, first, distrusts_driver_);
    return op == Op::copysign ? copy_sign(b, first, last) : Rewriter::rewrite(node);
  }

  bool distrusts_driver_;
  /// Whether the driver leaves -0 as it is, if it finds that a converted integer beside it is zero.
  bool drops_added_zeros_;
};

}  // namespace

Function guard_edges(const Function& kernel, const ShaderProfile& profile, KnownDriver driver) {
  return rebuild<Edges>(kernel, profile, driver);
}

}  // namespace tessel::lower::shader
