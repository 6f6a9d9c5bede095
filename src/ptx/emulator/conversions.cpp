// `cvt`.
#include <cmath>

#include "ptx/emulator/arithmetic.hpp"

namespace tessel::ptx::emulator {
namespace {

enum Flag : std::uint8_t { to_whole = 1, stays_finite = 2 };

double whole(double value, Rounding rounding) {
  if (rounding == Rounding::nearest) return std::nearbyint(value);
  return rounding == Rounding::zero   ? std::trunc(value)
         : rounding == Rounding::down ? std::floor(value)
                                      : std::ceil(value);
}

/// `.ftz` is about f32 alone, and a conversion to f16 ignores it.
double source_of(const Op& op, Word bits) {
  return op.source_type.format == Format::f32 && op.type.format != Format::f16
             ? number_of(op, op.source_type, bits)
             : decode(op.source_type.format, bits);
}

Word integer_to_integer(const Op& op, Word a) {
  return op.type.extended(op.source_type.extended(a));
}
Word integer_to_nearest_integer(const Op& op, Word a) {
  return saturated(op.type, op.source_type, a);
}

Word integer_to_float(const Op& op, Word a) {
  a = op.saturates ? Word{is_less(op.source_type, 0, a)} : op.source_type.extended(a);
  const bool is_negative = op.source_type.is_signed && as_signed(a) < 0;
  return encode(op.type.format, is_negative, is_negative ? 0 - a : a, 0, op.rounding);
}

Word float_to_integer(const Op& op, Word a) {
  const double value = whole(source_of(op, a), op.rounding);
  const Word sign = Word{1} << (op.type.bits - 1);
  if (std::isnan(value))
    return op.type.bits == 64 || op.source_type.bits == 64 ? op.type.extended(sign) : 0;
  if (value >= 0)
    return saturated(op.type, {64}, value >= 0x1p64 ? ~Word{0} : static_cast<Word>(value));
  return saturated(op.type, {64, true},
                   static_cast<Word>(static_cast<std::int64_t>(std::max(value, -0x1p63))));
}

/// To or from f64, a NaN keeps its sign and the top of its payload.
Word converted_nan(Format to, Format from, Word bits) {
  const FormatInfo& source = info(from);
  const FormatInfo& target = info(to);
  const Word fraction = bits << (64 - source.fraction_bits) | Word{1} << 63;
  const Word sign = (bits & source.sign_bit()) != 0 ? target.sign_bit() : 0;
  return sign | (target.sign_bit() - (Word{1} << target.fraction_bits)) |
         fraction >> (64 - target.fraction_bits);
}

Word float_to_float(const Op& op, Word a) {
  const Format from = op.source_type.format;
  const Format to = op.type.format;
  const double value = source_of(op, a);
  if (from == Format::bf16 && to == Format::f32 && !op.flushes && !op.saturates) return a << 16;
  if (std::isnan(value) && !op.saturates && (from == Format::f64 || to == Format::f64))
    return converted_nan(to, from, op.flushes && from == Format::f32 ? 0x7fffffff : a);
  const double exact = (op.mode & to_whole) != 0 ? whole(value, op.rounding) : value;
  if (!op.flushes || to == Format::f32) return result_of(op, exact, (op.mode & stays_finite) != 0);
  return encode(to, op.saturates ? (exact > 0 ? std::min(exact, 1.0) : 0) : exact, op.rounding);
}

/// The hardware rounds the encoding, and takes a NaN as it comes.
Word to_tf32_away(const Op& op, Word a) {
  constexpr Word unit = 0x2000;
  const auto is_finite = [](Word bits) { return std::isfinite(decode(Format::f32, bits)); };
  const Word bits = (is_finite(a) ? a + unit / 2 : a) & ~(unit - 1);
  return (op.mode & stays_finite) != 0 && !is_finite(bits) ? bits - unit : bits;
}

/// From two sources, of which the first gives the upper half, or from one packed pair.
Word to_pair(const Op& op, Word a, Word b) {
  const bool is_packed = op.source_type.count == 2;
  return float_to_float(op, is_packed ? a >> op.source_type.bits : a) << op.type.bits |
         (float_to_float(op, is_packed ? a : b) & op.type.mask());
}

Word packed(const Op& op, Word a, Word b, Word rest) {
  const auto narrow = [&](Word value) {
    return saturated(op.type, op.source_type, value) & op.type.mask();
  };
  return (rest << op.type.bits | narrow(a)) << op.type.bits | narrow(b);
}

void decode_cvt(Decoder& decoder) {
  Op& op = decoder.op;
  Modifiers& modifiers = decoder.modifiers;
  const Scalar from = modifiers.type(1);
  take_float_modifiers(decoder);
  if (const auto rounding = modifiers.take_one({"rni", "rzi", "rmi", "rpi"})) {
    op.rounding = static_cast<Rounding>(*rounding);
    op.mode = to_whole;
  }
  if (modifiers.take("satfinite")) op.mode |= stays_finite;
  Handler run = op.saturates ? lanewise<integer_to_nearest_integer> : lanewise<integer_to_integer>;
  if (from.is_float())
    run = op.type.is_float() ? lanewise<float_to_float> : lanewise<float_to_integer>;
  if (!from.is_float() && op.type.is_float()) run = lanewise<integer_to_float>;
  if (op.rounding == Rounding::away) run = lanewise<to_tf32_away>;
  if (op.type.count == 2) run = lanewise<to_pair>;
  decoder.take_operands(modifiers.take("pack") ? lanewise<packed> : run, from);
}

}  // namespace

void add_conversions(InstructionTable& table) { table["cvt"] = decode_cvt; }

}  // namespace tessel::ptx::emulator
