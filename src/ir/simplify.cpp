#include "ir/simplify.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/float_bounds.hpp"
#include "ir/fold.hpp"
#include "ir/known_bits.hpp"

namespace tessel::ir {
namespace {

bool has_constant(const Node* node, Op op) {
  return node->op == op && node->operand(1)->is_constant();
}

std::uint64_t constant_of(const Node* node) { return node->operand(1)->attribute; }

Node* fold_constants(Builder& builder, Op op, Type type, Operands operands) {
  if (!std::ranges::all_of(operands, [](Node* n) { return n->is_constant(); })) {
    return nullptr;
  }
  std::uint64_t bits[3] = {};
  std::ranges::transform(operands, bits, &Node::attribute);
  const auto result = fold(op, type, operands[0]->type, {bits, operands.size()});
  return result ? builder.constant(type, *result) : nullptr;
}

/// Constant terms move outwards, where neighbouring addresses can share the rest.
Node* simplify_sum(Builder& builder, Op op, Node* a, Node* b) {
  if (b->is_constant(0)) return a;
  if (op == Op::sub && a == b) return builder.constant(a->type, 0);
  if (op == Op::sub && b->is_constant()) return builder.binary(Op::add, a, 0 - b->attribute);
  if (has_constant(a, Op::add)) {
    if (b->is_constant()) return builder.binary(op, a->operand(0), constant_of(a) + b->attribute);
    return builder.binary(Op::add, builder.binary(op, a->operand(0), b), a->operand(1));
  }
  if (has_constant(b, Op::add)) {
    return builder.binary(op, builder.binary(op, a, b->operand(0)), b->operand(1));
  }
  if (op == Op::sub && a->op == Op::add) {
    if (a->operand(0) == b) return a->operand(1);
    if (a->operand(1) == b) return a->operand(0);
  }
  return nullptr;
}

Node* simplify_product(Builder& builder, Node* a, Node* b) {
  if (!b->is_constant()) return nullptr;
  if (b->attribute <= 1) return b->attribute == 0 ? b : a;
  if (has_constant(a, Op::mul)) {
    return builder.binary(Op::mul, a->operand(0), constant_of(a) * b->attribute);
  }
  if (!has_constant(a, Op::add)) return nullptr;
  return builder.binary(Op::add, builder.binary(Op::mul, a->operand(0), b),
                        constant_of(a) * b->attribute);
}

Node* simplify_division(Builder& builder, Op op, Node* a, Node* b) {
  const bool is_quotient = op == Op::udiv || op == Op::sdiv;
  if (b->is_constant(0)) return b;
  if (b->is_constant(1)) return is_quotient ? a : builder.constant(a->type, 0);
  if (op == Op::sdiv || op == Op::srem || !b->is_constant()) return nullptr;
  if (a->maximum < b->attribute) return is_quotient ? builder.constant(a->type, 0) : a;
  if (!std::has_single_bit(b->attribute)) return nullptr;
  const auto shift = static_cast<std::uint64_t>(std::countr_zero(b->attribute));
  return is_quotient ? builder.binary(Op::lshr, a, shift)
                     : builder.binary(Op::bit_and, a, b->attribute - 1);
}

/// Whether a sum with a constant carries nothing out of so many low bits.
bool carries_nothing(const Node* sum, std::uint64_t bits) {
  const std::uint64_t low = (std::uint64_t{1} << bits) - 1;
  const Node& variable = *sum->operand(0);
  const std::uint64_t most = variable.zero_bits >= bits ? 0 : std::min(variable.maximum, low);
  return most + (constant_of(sum) & low) <= low;
}

Node* simplify_shift(Builder& builder, Op op, Node* a, Node* b) {
  if (op == Op::ashr && a->is_non_negative()) return builder.binary(Op::lshr, a, b);
  if (!b->is_constant()) return nullptr;
  const std::uint64_t count = b->attribute % a->type.bits();
  if (count == 0) return a;
  if (op == Op::shl) return builder.binary(Op::mul, a, std::uint64_t{1} << count);
  if (count != b->attribute) return builder.binary(op, a, count);
  if (op == Op::lshr && a->maximum >> count == 0) return builder.constant(a->type, 0);
  // A constant term that carries nothing into the bits that stay moves outwards.
  const bool splits = op == Op::lshr && has_constant(a, Op::add) && carries_nothing(a, count) &&
                      a->operand(0)->maximum <= a->type.mask() - constant_of(a);
  if (!splits) return nullptr;
  return builder.binary(Op::add, builder.binary(op, a->operand(0), b), constant_of(a) >> count);
}

Node* simplify_bitwise(Builder& builder, Op op, Node* a, Node* b) {
  const Type type = a->type;
  if (a == b) return op == Op::bit_xor ? builder.constant(type, 0) : a;
  if (!b->is_constant()) return nullptr;
  const std::uint64_t bits = b->attribute;
  if (bits == 0) return op == Op::bit_and ? b : a;
  if (op == Op::bit_or && bits == type.mask()) return b;
  if (op == Op::bit_and && (bits & (bits + 1)) == 0 && a->maximum <= bits) return a;
  if (has_constant(a, op)) {
    return builder.binary(op, a->operand(0), builder.binary(op, a->operand(1), b));
  }
  for (std::size_t side = 0; op == Op::bit_and && a->op == Op::add && side < 2; ++side) {
    if (std::cmp_less_equal(std::bit_width(bits), +a->operand(side)->zero_bits))
      return builder.binary(op, a->operand(1 - side), b);
  }
  const auto width = static_cast<std::uint64_t>(std::bit_width(bits));
  if (op == Op::bit_and && (bits & (bits + 1)) == 0 && width < type.bits() &&
      has_constant(a, Op::add) && carries_nothing(a, width)) {
    return builder.binary(Op::add, builder.binary(op, a->operand(0), b), constant_of(a) & bits);
  }
  const bool disjoint = std::cmp_less_equal(std::bit_width(bits), +a->zero_bits);
  return op != Op::bit_and && disjoint && type.element() != i1 ? builder.binary(Op::add, a, b)
                                                               : nullptr;
}

Node* simplify_extremum(Op op, Node* a, Node* b) {
  if (a == b) return a;
  if (op == Op::smin || op == Op::smax || !b->is_constant()) return nullptr;
  if (a->maximum <= b->attribute) return op == Op::umin ? a : b;
  return op == Op::umax && b->attribute == 0 ? a : nullptr;
}

Node* simplify_comparison(Builder& builder, Op op, Node* a, Node* b) {
  if (op == Op::ne) return builder.negation(builder.binary(Op::eq, a, b));
  if (op == Op::ule) return builder.negation(builder.binary(Op::ult, b, a));
  if (op == Op::sle) return builder.negation(builder.binary(Op::slt, b, a));
  if (a == b) return builder.boolean(op == Op::eq);
  if (op == Op::slt) {
    return b->is_constant(0) && a->is_non_negative() ? builder.boolean(false) : nullptr;
  }
  if (op == Op::ult && a->is_constant() && a->attribute >= b->maximum)
    return builder.boolean(false);
  if (!b->is_constant()) return nullptr;
  if (a->maximum < b->attribute) return builder.boolean(op == Op::ult);
  if (op == Op::ult) return b->attribute == 0 ? builder.boolean(false) : nullptr;
  if (a->op != Op::zext || a->operand(0)->type != i1) return nullptr;
  return b->attribute == 0 ? builder.negation(a->operand(0)) : a->operand(0);
}

std::optional<Op> unsigned_form(Op op) {
  switch (op) {
    case Op::sdiv: return Op::udiv;
    case Op::srem: return Op::urem;
    case Op::smin: return Op::umin;
    case Op::smax: return Op::umax;
    case Op::slt: return Op::ult;
    default: return std::nullopt;
  }
}

Node* simplify_integer(Builder& builder, Op op, Node* a, Node* b) {
  if (const auto plain = unsigned_form(op); plain && a->is_non_negative() && b->is_non_negative()) {
    return builder.binary(*plain, a, b);
  }
  if (op == Op::add || op == Op::sub) return simplify_sum(builder, op, a, b);
  if (op == Op::mul) return simplify_product(builder, a, b);
  if (op >= Op::udiv && op <= Op::srem) return simplify_division(builder, op, a, b);
  if (op >= Op::umin && op <= Op::smax) return simplify_extremum(op, a, b);
  if (op >= Op::shl && op <= Op::ashr) return simplify_shift(builder, op, a, b);
  if (info(op).signature == Signature::bitwise) return simplify_bitwise(builder, op, a, b);
  return is_comparison(op) ? simplify_comparison(builder, op, a, b) : nullptr;
}

Node* simplify_float(Builder& builder, Op op, Node* a, Node* b) {
  const Type type = a->type;
  if (op == Op::fne) return builder.negation(builder.binary(Op::feq, a, b));
  if (op == Op::fadd && b->op == Op::fneg) return builder.binary(Op::fsub, a, b->operand(0));
  if (op == Op::fadd && a->op == Op::fneg) return builder.binary(Op::fsub, b, a->operand(0));
  if (op == Op::fsub && b->op == Op::fneg) return builder.binary(Op::fadd, a, b->operand(0));
  if (!b->is_constant()) return nullptr;
  const double value = float_value(type, b->attribute);
  if (op == Op::flt && lower_bound(*a) >= value) return builder.boolean(false);
  if (op == Op::fadd && b->attribute == type.sign_bit()) return a;
  if (op == Op::fsub && b->attribute == 0) return a;
  if (op == Op::fmul && value == 1) return a;
  if (op == Op::pow && value == 2) return builder.binary(Op::fmul, a, a);
  if (int exponent = 0; op == Op::fdiv && std::abs(std::frexp(value, &exponent)) == 0.5) {
    const std::uint64_t reciprocal = float_bits(type, 1 / value);
    if (float_value(type, reciprocal) * value == 1) return builder.binary(Op::fmul, a, reciprocal);
  }
  return nullptr;
}

Node* simplify_conversion(Builder& builder, Op op, Type type, Node* a) {
  if (a->type == type) return a;
  if (op == Op::sext && a->is_non_negative()) return builder.make(Op::zext, type, {a});
  if (op == Op::unsigned_to_float && a->is_non_negative()) {
    return builder.make(Op::signed_to_float, type, {a});
  }
  if (a->operands.size() != 1) return nullptr;
  Node* source = a->operand(0);
  if (op == a->op && (op == Op::zext || op == Op::sext || op == Op::trunc || op == Op::bitcast)) {
    return builder.make(op, type, {source});
  }
  if (op == Op::trunc && (a->op == Op::zext || a->op == Op::sext)) {
    return builder.make(source->type.bits() < type.bits() ? a->op : op, type, {source});
  }
  if (op == Op::zext && a->op == Op::trunc && source->type == type && type.bits() >= 32) {
    return builder.binary(Op::bit_and, source, a->type.mask());
  }
  const bool widened = a->op == Op::fconvert && source->type.bits() < a->type.bits();
  return op == Op::fconvert && widened && source->type == type ? source : nullptr;
}

Node* simplify_select(Builder& builder, Node* condition, Node* a, Node* b) {
  condition = builder.refined(condition);
  if (condition->is_constant()) return condition->attribute != 0 ? a : b;
  if (a == b) return a;
  if (condition->is_not()) return builder.select(condition->operand(0), b, a);
  if (a->type != i1) return nullptr;
  if (a->is_constant(1)) return builder.binary(Op::bit_or, condition, b);
  if (b->is_constant(0)) return builder.binary(Op::bit_and, condition, a);
  if (a->is_constant(0)) return builder.binary(Op::bit_and, builder.negation(condition), b);
  if (b->is_constant(1)) return builder.binary(Op::bit_or, builder.negation(condition), a);
  return nullptr;
}

/// A vector of one lane is a scalar, so nothing on whole vectors is left for it.
Node* simplify_vector(Builder& builder, Op op, Type type, Operands operands, std::uint64_t lane) {
  Node* a = operands[0];
  Node* b = operands.back();
  const bool from_scalar = !a->type.is_vector();
  switch (op) {
    case Op::pack:
      if (std::ranges::count(operands, a) == type.lanes) return builder.splat(a, type.lanes);
      return nullptr;
    case Op::splat: return a->is_constant() ? builder.constant(type, a->attribute) : nullptr;
    case Op::extract:
      if (a->is_constant()) return builder.constant(type, a->attribute);
      if (a->op == Op::pack || a->op == Op::splat) return a->operand(a->op == Op::pack ? lane : 0);
      return from_scalar ? a : nullptr;
    case Op::permute:
      if (b->is_constant()) {
        return builder.splat(builder.make(Op::extract, type.element(), {a}, b->attribute),
                             type.lanes);
      }
      if (a->is_constant()) return builder.constant(type, a->attribute);
      return from_scalar ? builder.splat(a, type.lanes) : nullptr;
    case Op::compress:
      return from_scalar ? builder.select(b, a, builder.constant(type, 0)) : nullptr;
    case Op::mask_to_bits:
      if (a->is_constant())
        return builder.constant(i64, (0 - a->attribute) >> (64 - a->type.lanes));
      return from_scalar ? builder.make(Op::zext, i64, {a}) : nullptr;
    case Op::bits_to_mask:
      if (type.is_vector()) return nullptr;
      return builder.binary(Op::eq, builder.binary(Op::bit_and, a, 1), 1);
    default: return nullptr;
  }
}

Node* simplify_address(Builder& builder, Op op, Operands operands, std::uint64_t attribute) {
  Node* address = operands[0];
  if (op == Op::misalignment) {
    const bool aligned = known_alignment(*address, builder.function().interface) >= attribute;
    return aligned ? builder.constant(i32, 0) : nullptr;
  }
  if (op == Op::displace) {
    if (attribute == 0) return address;
    if (address->op != Op::displace) return nullptr;
    return builder.make(op, address->type, address->operands, attribute + address->attribute);
  }
  const Node* index = operands[1];
  if (!index->is_constant()) return nullptr;
  const auto stride = decode<Stride>(attribute);
  const std::uint64_t count =
      stride.is_signed != 0 ? static_cast<std::uint64_t>(index->type.as_signed(index->attribute))
                            : index->attribute;
  return builder.make(Op::displace, address->type, {address}, count * stride.bytes);
}

}  // namespace

Node* simplify(Builder& builder, Op op, Type type, Operands operands, std::uint64_t attribute) {
  if (op >= Op::pack && op <= Op::bits_to_mask)
    return simplify_vector(builder, op, type, operands, attribute);
  if (Node* folded = fold_constants(builder, op, type, operands)) return folded;
  Node* a = operands[0];
  if (op == Op::select) return simplify_select(builder, a, operands[1], operands[2]);
  if (a->type.is_address()) return simplify_address(builder, op, operands, attribute);
  if (info(op).signature == Signature::conversion) return simplify_conversion(builder, op, type, a);
  if (op == Op::fneg && a->op == Op::fneg) return a->operand(0);
  if (op == Op::fabs && (a->op == Op::fneg || a->op == Op::fabs)) {
    return builder.make(op, type, a->operands);
  }
  if (operands.size() != 2) return nullptr;
  return a->type.is_float() ? simplify_float(builder, op, a, operands[1])
                            : simplify_integer(builder, op, a, operands[1]);
}

}  // namespace tessel::ir
