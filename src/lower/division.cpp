#include "lower/division.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tessel::lower {
namespace {

using namespace ir;

__extension__ using Wide = unsigned __int128;

/// A multiplier, the final shift, and the first shift or, for a signed divisor, its sign as a mask.
using Factors = std::array<std::uint64_t, 3>;

Factors factors_of(std::uint64_t divisor, Type type, bool is_signed) {
  if (divisor == 0) return {};
  const bool negative = is_signed && divisor >= type.sign_bit();
  const std::uint64_t magnitude = negative ? (0 - divisor) & type.mask() : divisor;
  const auto log = static_cast<unsigned>(std::bit_width(magnitude - 1));
  const unsigned shift = std::max(log, 1U) - 1;
  const Wide scaled = is_signed ? Wide{1} << shift : (Wide{1} << log) - magnitude;
  const auto multiplier = static_cast<std::uint64_t>((scaled << type.bits()) / magnitude + 1);
  return {multiplier & type.mask(), shift, is_signed ? (negative ? type.mask() : 0) : log - shift};
}

Node* quotient(Builder& builder, Node* dividend, bool is_signed, const std::array<Node*, 3>& by) {
  const auto [multiplier, shift, third] = by;
  if (!is_signed) {
    Node* high = builder.binary(Op::umul_high, dividend, multiplier);
    Node* half = builder.binary(Op::lshr, builder.binary(Op::sub, dividend, high), third);
    return builder.binary(Op::lshr, builder.binary(Op::add, high, half), shift);
  }
  Node* high = builder.binary(Op::smul_high, dividend, multiplier);
  Node* floor = builder.binary(Op::ashr, builder.binary(Op::add, dividend, high), shift);
  Node* sign = builder.binary(Op::ashr, dividend, dividend->type.bits() - 1);
  Node* truncated = builder.binary(Op::sub, floor, sign);
  return builder.binary(Op::sub, builder.binary(Op::bit_xor, truncated, third), third);
}

/// One multiplication and one shift, if they are exact for every value that the dividend can have.
Node* short_quotient(Builder& builder, Node* dividend, std::uint64_t divisor) {
  const Type type = dividend->type;
  const auto shift = static_cast<unsigned>(std::bit_width(divisor)) - 1;
  const Wide scale = Wide{1} << (type.bits() + shift);
  const Wide multiplier = scale / divisor + 1;
  if ((multiplier * divisor - scale) * dividend->maximum >= scale) return nullptr;
  Node* high = builder.binary(Op::umul_high, dividend, static_cast<std::uint64_t>(multiplier));
  return builder.binary(Op::lshr, high, shift);
}

Node* by_constant(Builder& builder, Node* dividend, std::uint64_t divisor, bool is_signed) {
  const Type type = dividend->type;
  if (!is_signed && !std::has_single_bit(divisor)) {
    if (Node* result = short_quotient(builder, dividend, divisor)) return result;
  }
  if (is_signed && std::has_single_bit(divisor) && divisor != type.sign_bit()) {
    Node* sign = builder.binary(Op::ashr, dividend, type.bits() - 1);
    Node* bias = builder.binary(Op::bit_and, sign, divisor - 1);
    return builder.binary(Op::ashr, builder.binary(Op::add, dividend, bias),
                          static_cast<unsigned>(std::countr_zero(divisor)));
  }
  std::array<Node*, 3> factors = {};
  std::ranges::transform(factors_of(divisor, type, is_signed), factors.begin(),
                         [&](std::uint64_t bits) { return builder.constant(type, bits); });
  return quotient(builder, dividend, is_signed, factors);
}

std::array<Node*, 3> derived_from(Builder& builder, const Node& argument, bool is_signed) {
  Interface& interface = builder.function().interface;
  const auto slot = static_cast<std::uint32_t>(argument.attribute);
  auto known = std::ranges::find_if(interface.divisors, [&](const Divisor& divisor) {
    return divisor.slot == slot && divisor.is_signed == is_signed;
  });
  std::array<Node*, 3> factors = {};
  if (known == interface.divisors.end()) {
    known = interface.divisors.insert(known, {slot, is_signed, interface.slot_count});
    interface.slot_count += static_cast<std::uint32_t>(factors.size());
  }
  for (std::size_t i = 0; i < factors.size(); ++i) {
    factors[i] = builder.make(Op::parameter, i32, {}, known->first_derived_slot + i);
  }
  return factors;
}

}  // namespace

Node* expand_division(Builder& builder, Op op, Node* dividend, Node* divisor) {
  const bool is_signed = op == Op::sdiv || op == Op::srem;
  Node* result = nullptr;
  if (divisor->is_constant() && divisor->attribute > 1) {
    result = by_constant(builder, dividend, divisor->attribute, is_signed);
  } else if (const Node* each = divisor->op == Op::splat ? divisor->operand(0) : divisor;
             each->op == Op::parameter && each->type == i32) {
    result = quotient(builder, dividend, is_signed, derived_from(builder, *each, is_signed));
  } else {
    return nullptr;
  }
  if (op == Op::urem || op == Op::srem) {
    result = builder.binary(Op::sub, dividend, builder.binary(Op::mul, result, divisor));
  }
  Node* zero = builder.constant(divisor->type, 0);
  return builder.select(builder.binary(Op::eq, divisor, zero), zero, result);
}

void derive_slots(const Divisor& divisor, std::span<std::uint64_t> slots) {
  std::ranges::copy(factors_of(slots[divisor.slot] & i32.mask(), i32, divisor.is_signed),
                    slots.begin() + divisor.first_derived_slot);
}

}  // namespace tessel::lower
