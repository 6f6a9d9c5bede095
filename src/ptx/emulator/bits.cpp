// Logic, shifts and bit fields.
#include <algorithm>

#include "ptx/emulator/lanewise.hpp"

namespace tessel::ptx::emulator {
namespace {

Word ones(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

template <auto Function>
void on_predicates(Warp& warp, const Op& op, Mask lanes) {
  warp.write(op.p[0], low_word(Function(op, warp.read(op.p[1]), warp.read(op.p[2]))), lanes);
}

template <auto Function>
void decode_logic(Decoder& decoder) {
  if (decoder.op.type.bits > 1) return plain<Function>(decoder);
  for (std::size_t i = 0; i < decoder.operand_count(); ++i)
    decoder.op.p.at(i) = decoder.predicate(decoder.operand(i));
  decoder.op.run = on_predicates<Function>;
}

Word by_table(const Op& /*op*/, Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

void decode_lop3(Decoder& decoder) {
  const std::optional<std::uint32_t> joining = decoder.modifiers.take_one({"or", "and"});
  if (!joining) return plain<by_table>(decoder);
  Op& op = decoder.op;
  const auto [value, flag] = Decoder::split(decoder.operand(0));
  op.x[0] = decoder.target(*value);
  for (std::size_t i = 1; i < 5; ++i) op.x[i] = decoder.source(decoder.operand(i), op.type);
  op.p = {flag != nullptr ? decoder.predicate(*flag) : Predicate(),
          {},
          decoder.predicate(decoder.operand(5))};
  op.mode = *joining;
  op.run = [](Warp& warp, const Op& self, Mask lanes) {
    lanewise<by_table>(warp, self, lanes);
    const Mask set = lanes_where(
        lanes, [&](unsigned lane) { return low_word(warp.read(self.x[0])[lane]) != 0; });
    warp.write(self.p[0], self.mode == 0 ? set | warp.read(self.p[2]) : set & warp.read(self.p[2]),
               lanes);
  };
}

Word shifted_left(const Op& /*op*/, Word a, Word count) {
  return low_word(count) < 64 ? a << low_word(count) : 0;
}

Word shifted_right(const Op& op, Word a, Word count) {
  a = op.type.extended(a);
  if (op.type.is_signed) return static_cast<Word>(as_signed(a) >> std::min(low_word(count), 63U));
  return low_word(count) < 64 ? a >> low_word(count) : 0;
}

/// `saturates` stands for `.clamp`.
unsigned limited(const Op& op, Word count) {
  return op.saturates ? std::min(low_word(count), 32U) : count & 31;
}

template <auto Function>
void decode_limited(Decoder& decoder) {
  decoder.op.saturates = decoder.modifiers.take_one({"wrap", "clamp"}) == 1;
  decoder.op.mode = decoder.modifiers.take_one({"l", "r"}).value_or(0);
  plain<Function>(decoder);
}

Word funnel_shifted(const Op& op, Word low, Word high, Word count) {
  return (high << 32 | low_word(low)) >>
         (op.mode == 0 ? 32 - limited(op, count) : limited(op, count));
}

Word extended_from(const Op& op, Word a, Word count) {
  const auto bits = static_cast<std::uint8_t>(limited(op, count));
  return bits == 0 ? 0 : Scalar{bits, op.type.is_signed}.extended(a);
}

Word field_mask(const Op& op, Word start, Word count) {
  return ones(limited(op, count)) << limited(op, start);
}

/// The ISA takes the low byte of a field's start and length. For 64 bits, the hardware takes
/// all 32.
Word field_number(const Op& op, Word number) {
  return op.type.bits == 64 ? low_word(number) : number & 0xff;
}

Word extracted(const Op& op, Word a, Word start, Word count) {
  const Word moved = shifted_right(op, a, field_number(op, start));
  const auto bits = static_cast<std::uint8_t>(std::min<Word>(field_number(op, count), 64));
  return bits == 0 ? 0 : Scalar{bits, op.type.is_signed}.extended(moved);
}

Word inserted(const Op& op, Word a, Word b, Word start, Word count) {
  const Word field = shifted_left(op, ones(field_number(op, count)), field_number(op, start));
  return (b & ~field) | (shifted_left(op, a, field_number(op, start)) & field);
}

Word reversed(const Op& op, Word a) {
  Word result = 0;
  for (unsigned i = 0; i < op.type.bits; ++i) result = result << 1 | (a >> i & 1);
  return result;
}

Word highest_bit(const Op& op, Word a) {
  const auto width =
      static_cast<Word>(std::bit_width((is_less(op.type, a, 0) ? ~a : a) & op.type.mask()));
  return op.mode != 0 && width != 0 ? op.type.bits - width : width - 1;
}

Word nth_set_bit(const Op& /*op*/, Word mask, Word base, Word offset) {
  const std::int64_t wanted = static_cast<std::int32_t>(offset);
  std::int64_t left = std::max<std::int64_t>(std::abs(wanted), 1);
  for (std::uint32_t bit = low_word(base); bit < 32; bit += wanted > 0 ? 1 : ~0U) {
    if ((mask >> bit & 1) != 0 && --left == 0) return bit;
    if (wanted == 0) break;
  }
  return ~Word{0};
}

/// For each mode of `prmt`, the selectors that its last operand's low two bits choose from.
constexpr std::array<std::array<std::uint16_t, 4>, 6> byte_modes = {
    {{0x3210, 0x4321, 0x5432, 0x6543},
     {0x5670, 0x6701, 0x7012, 0x0123},
     {0x0000, 0x1111, 0x2222, 0x3333},
     {0x3210, 0x3211, 0x3222, 0x3333},
     {0x0000, 0x1110, 0x2210, 0x3210},
     {0x1010, 0x3232, 0x1010, 0x3232}}};

Word permuted(const Op& op, Word a, Word b, Word selectors) {
  if (op.mode < byte_modes.size()) selectors = byte_modes[op.mode][selectors & 3];
  Word result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const Word byte = (b << 32 | low_word(a)) >> 8 * (selectors & 7) & 0xff;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

}  // namespace

void add_bits(InstructionTable& table) {
  table["and"] = decode_logic<[](const Op&, Word a, Word b) { return a & b; }>;
  table["or"] = decode_logic<[](const Op&, Word a, Word b) { return a | b; }>;
  table["xor"] = decode_logic<[](const Op&, Word a, Word b) { return a ^ b; }>;
  table["not"] = decode_logic<[](const Op&, Word a, Word) { return ~a; }>;
  table["cnot"] = plain<[](const Op& op, Word a) { return Word{(a & op.type.mask()) == 0}; }>;
  table["lop3"] = decode_lop3;
  table["shl"] = plain<shifted_left>;
  table["shr"] = plain<shifted_right>;
  table["shf"] = decode_limited<funnel_shifted>;
  table["szext"] = decode_limited<extended_from>;
  table["bmsk"] = decode_limited<field_mask>;
  table["bfe"] = plain<extracted>;
  table["bfi"] = plain<inserted>;
  table["brev"] = plain<reversed>;
  table["fns"] = plain<nth_set_bit>;
  table["popc"] = plain<[](const Op& op, Word a) {
    return static_cast<Word>(std::popcount(a & op.type.mask()));
  }>;
  table["clz"] = plain<[](const Op& op, Word a) {
    return op.type.bits - static_cast<Word>(std::bit_width(a & op.type.mask()));
  }>;
  table["bfind"] = [](Decoder& decoder) {
    decoder.op.mode = decoder.modifiers.take("shiftamt") ? 1 : 0;
    plain<highest_bit>(decoder);
  };
  table["prmt"] = [](Decoder& decoder) {
    decoder.op.mode = decoder.modifiers.take_one({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})
                          .value_or(byte_modes.size());
    plain<permuted>(decoder);
  };
}

}  // namespace tessel::ptx::emulator
