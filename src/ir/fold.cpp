#include "ir/fold.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <tessel/support/small_float.hpp>

namespace tessel::ir {
namespace {

using Bits = std::uint64_t;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Bits reversed(Bits value, unsigned width) {
  Bits result = 0;
  for (unsigned bit = 0; bit < width; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

std::optional<Bits> fold_integer(Op op, Type type, Bits a, Bits b) {
  const unsigned width = type.bits();
  const Wide signed_a = type.as_signed(a);
  const Wide signed_b = type.as_signed(b);
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::umul_high: return static_cast<Bits>(UnsignedWide{a} * b >> width);
    case Op::smul_high: return static_cast<Bits>(signed_a * signed_b >> width);
    case Op::udiv: return b == 0 ? 0 : a / b;
    case Op::urem: return b == 0 ? 0 : a % b;
    case Op::sdiv: return b == 0 ? 0 : static_cast<Bits>(signed_a / signed_b);
    case Op::srem: return b == 0 ? 0 : static_cast<Bits>(signed_a % signed_b);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return signed_a < signed_b ? a : b;
    case Op::smax: return signed_a < signed_b ? b : a;
    case Op::shl: return a << b % width;
    case Op::lshr: return a >> b % width;
    case Op::ashr: return static_cast<Bits>(signed_a >> b % width);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::popcount: return std::popcount(a);
    case Op::leading_zeros: return width - static_cast<unsigned>(std::bit_width(a));
    case Op::trailing_zeros: return std::min(static_cast<unsigned>(std::countr_zero(a)), width);
    case Op::bit_reverse: return reversed(a, width);
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::ult: return a < b;
    case Op::ule: return a <= b;
    case Op::slt: return signed_a < signed_b;
    case Op::sle: return signed_a <= signed_b;
    default: return std::nullopt;
  }
}

/// A double has more than twice the digits of the narrower types, so rounding a basic operation
/// twice gives what rounding it once would.
std::optional<Bits> fold_float(Op op, Type type, std::span<const Bits> operands) {
  const double a = float_value(type, operands.front());
  const double b = float_value(type, operands[std::min<std::size_t>(1, operands.size() - 1)]);
  const double c = float_value(type, operands.back());
  const Bits sign = type.sign_bit();
  switch (op) {
    case Op::feq: return a == b;
    case Op::fne: return a != b;
    case Op::flt: return a < b;
    case Op::fle: return a <= b;
    case Op::fadd: return float_bits(type, a + b);
    case Op::fsub: return float_bits(type, a - b);
    case Op::fmul: return float_bits(type, a * b);
    case Op::fdiv: return float_bits(type, a / b);
    case Op::fmin: return operands[std::isnan(b) || a < b ? 0 : 1];
    case Op::fmax: return operands[std::isnan(b) || a > b ? 0 : 1];
    case Op::copysign: return (operands[0] & ~sign) | (operands[1] & sign);
    case Op::fneg: return operands[0] ^ sign;
    case Op::fabs: return operands[0] & ~sign;
    case Op::sqrt: return float_bits(type, std::sqrt(a));
    case Op::floor: return float_bits(type, std::floor(a));
    case Op::ceil: return float_bits(type, std::ceil(a));
    case Op::ftrunc: return float_bits(type, std::trunc(a));
    case Op::rint: return float_bits(type, std::rint(a));
    case Op::round: return float_bits(type, std::round(a));
    case Op::fma:
      if (type == f64) return float_bits(type, std::fma(a, b, c));
      if (type != f32) return std::nullopt;
      return std::bit_cast<std::uint32_t>(
          std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
    default: return std::nullopt;
  }
}

Bits integer_to_float(Type type, Wide value) {
  if (type == f64) return float_bits(type, static_cast<double>(value));
  // Bits that a double cannot hold are kept as one sticky bit, so that only the last step rounds.
  auto magnitude = static_cast<Bits>(value < 0 ? -value : value);
  constexpr Bits sticky = 1 << 11;
  if (magnitude >> 53 != 0 && magnitude % sticky != 0) magnitude = (magnitude & -sticky) | sticky;
  const auto nearly = static_cast<double>(magnitude);
  return float_bits(type, value < 0 ? -nearly : nearly);
}

Bits float_to_integer(double value, Wide lowest, Wide highest) {
  if (std::isnan(value)) return 0;
  return static_cast<Bits>(
      std::clamp(static_cast<Wide>(std::clamp(value, -0x1p100, 0x1p100)), lowest, highest));
}

Bits fold_conversion(Op op, Type to, Type from, Bits a) {
  switch (op) {
    case Op::sext: return static_cast<Bits>(from.as_signed(a));
    case Op::fconvert: return float_bits(to, float_value(from, a));
    case Op::signed_to_float: return integer_to_float(to, from.as_signed(a));
    case Op::unsigned_to_float: return integer_to_float(to, a);
    case Op::float_to_signed:
      return float_to_integer(float_value(from, a), -Wide{to.sign_bit()}, to.mask() >> 1);
    case Op::float_to_unsigned: return float_to_integer(float_value(from, a), 0, to.mask());
    default: return a;
  }
}

}  // namespace

std::optional<Bits> fold(Op op, Type result, Type source, std::span<const Bits> operands) {
  const Signature signature = info(op).signature;
  const bool is_left_to_devices =
      signature == Signature::saturating || signature == Signature::integer3;
  if (is_left_to_devices || signature > Signature::selection || result.lanes != source.lanes)
    return std::nullopt;
  result = result.element();
  source = source.element();
  std::optional<Bits> bits;
  if (op == Op::select) {
    bits = operands[operands[0] != 0 ? 1 : 2];
  } else if (info(op).signature == Signature::conversion) {
    bits = fold_conversion(op, result, source, operands[0]);
  } else if (source.is_float()) {
    bits = fold_float(op, source, operands);
  } else {
    bits = fold_integer(op, source, operands.front(), operands.back());
  }
  if (bits) *bits &= result.mask();
  return bits;
}

Bits float_bits(Type type, double value) {
  type = type.element();
  if (type == f16) return Half(value).bits();
  if (type == bf16) return BFloat16(value).bits();
  if (type == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<Bits>(value);
}

double float_value(Type type, Bits bits) {
  type = type.element();
  if (type == f16) return Half::from_bits(static_cast<std::uint16_t>(bits));
  if (type == bf16) return BFloat16::from_bits(static_cast<std::uint16_t>(bits));
  if (type == f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

Bits identity_of(Op combine, Type type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (combine) {
    case Op::mul: return 1;
    case Op::bit_and:
    case Op::umin: return type.mask();
    case Op::smin: return type.mask() >> 1;
    case Op::smax: return type.sign_bit();
    case Op::fmul: return float_bits(type, 1);
    case Op::fmin: return float_bits(type, infinity);
    case Op::fmax: return float_bits(type, -infinity);
    default: return 0;
  }
}

}  // namespace tessel::ir
