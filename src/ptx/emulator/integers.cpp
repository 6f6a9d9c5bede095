// Integer arithmetic, with carries and dot products.
#include <algorithm>

#include "ptx/emulator/lanewise.hpp"

namespace tessel::ptx::emulator {
namespace {

__extension__ using Wide = unsigned __int128;

constexpr Scalar s32{32, true};
constexpr Scalar s64{64, true};

enum Half : std::uint32_t { lower, upper, whole };

Word product(const Op& op, Word a, Word b) {
  if (op.mode == lower) return a * b;
  const auto wide = [&](Word value) -> Wide {
    return op.type.is_signed ? static_cast<Wide>(as_signed(op.type.extended(value)))
                             : op.type.extended(value);
  };
  return static_cast<Word>(wide(a) * wide(b) >> (op.mode == upper ? op.type.bits : 0));
}

Word product_24(const Op& op, Word a, Word b) {
  const Scalar narrow{24, op.type.is_signed};
  return narrow.extended(a) * narrow.extended(b) >> (op.mode == upper ? 16 : 0);
}

Word sum(const Op& op, Word a, Word b) {
  return op.saturates ? saturated(s32, s64, s32.extended(a) + s32.extended(b)) : a + b;
}

enum Carrying : std::uint8_t { takes_carry = 1, gives_carry = 2, subtracts = 4 };

/// The hardware subtracts by adding the inverse, so its flag is set if there is no borrow.
void add_with_carry(Warp& warp, const Op& op, Mask lanes) {
  const Lanes& a = warp.read(op.x[1]);
  const Lanes& b = warp.read(op.x[2]);
  const bool is_subtraction = (op.mode & subtracts) != 0;
  const Mask carry = (op.mode & takes_carry) != 0 ? warp.carry : is_subtraction ? all_lanes : 0;
  const Mask carried = lanes_where(lanes, [&](unsigned lane) {
    const Wide total = Wide{a[lane] & op.type.mask()} +
                       ((is_subtraction ? ~b[lane] : b[lane]) & op.type.mask()) +
                       (carry >> lane & 1);
    warp.write(op.x[0])[lane] = static_cast<Word>(total);
    return total >> op.type.bits != 0;
  });
  if ((op.mode & gives_carry) != 0) warp.carry = (warp.carry & ~lanes) | carried;
}

/// Gives whether the instruction takes or gives a carry.
bool take_carry(Decoder& decoder, std::uint32_t more) {
  const std::uint32_t flags = (decoder.mnemonic().ends_with('c') ? takes_carry : 0) |
                              (decoder.modifiers.take("cc") ? gives_carry : 0);
  if (flags == 0) return false;
  if (decoder.op.saturates) throw Unsupported();
  decoder.op.mode = flags | more;
  decoder.op.run = add_with_carry;
  return true;
}

void decode_add(Decoder& decoder) {
  Op& op = decoder.op;
  plain<[](const Op&, Word a, Word b) { return a + b; }>(decoder);
  op.saturates = decoder.modifiers.take("sat");
  if (op.saturates && op.type != s32) throw Unsupported();
  if (op.saturates || op.type.count == 2)
    op.run =
        lanewise<by_element<[](const Op& self, Word a, Word b, Word) { return sum(self, a, b); }>>;
  take_carry(decoder, 0);
}

void decode_sub(Decoder& decoder) {
  plain<[](const Op&, Word a, Word b) { return a - b; }>(decoder);
  if (decoder.op.type.count == 2) throw Unsupported();
  decoder.op.saturates = decoder.modifiers.take("sat");
  if (decoder.op.saturates) {
    decoder.op.run = lanewise<[](const Op&, Word a, Word b) {
      return saturated(s32, s64, s32.extended(a) - s32.extended(b));
    }>;
  }
  take_carry(decoder, subtracts);
}

/// `mul` is `mad` with nothing to add.
void decode_multiply(Decoder& decoder) {
  Op& op = decoder.op;
  op.mode = decoder.modifiers.take_one({"lo", "hi", "wide"}).value_or(lower);
  op.saturates = decoder.modifiers.take("sat");
  if (decoder.mnemonic().ends_with("24")) {
    plain<[](const Op& self, Word a, Word b, Word c) {
      return sum(self, product_24(self, a, b), c);
    }>(decoder);
  } else if (op.mode == lower) {
    plain<[](const Op&, Word a, Word b, Word c) { return a * b + c; }>(decoder);
  } else if (op.mode == whole) {
    plain<[](const Op& self, Word a, Word b, Word c) {
      return self.type.extended(a) * self.type.extended(b) + c;
    }>(decoder);
  } else {
    plain<[](const Op& self, Word a, Word b, Word c) { return sum(self, product(self, a, b), c); }>(
        decoder);
  }
  Op multiplying = op;
  if (!take_carry(decoder, 0)) return;
  multiplying.x[3] = {};
  op.x[1] = decoder.prepare(multiplying);
  op.x[2] = op.x[3];
}

/// The ISA leaves a division by zero open. The hardware gives all ones.
Word quotient(const Op& op, Word a, Word b) {
  a = op.type.extended(a);
  b = op.type.extended(b);
  if (b == 0) return ~Word{0};
  if (!op.type.is_signed) return a / b;
  return as_signed(b) == -1 ? 0 - a : static_cast<Word>(as_signed(a) / as_signed(b));
}

Word remainder(const Op& op, Word a, Word b) {
  return (b & op.type.mask()) == 0 ? ~Word{0} : a - quotient(op, a, b) * b;
}

Word extremum(const Op& op, Word a, Word b, Word /*unused*/) {
  const Word chosen = is_less(op.type, a, b) == (op.mode == 0) ? a : b;
  return op.rectifies && is_less(op.type, chosen, 0) ? 0 : chosen;
}

void decode_extremum(Decoder& decoder) {
  decoder.op.mode = decoder.mnemonic() == "max" ? 1 : 0;
  decoder.op.rectifies = decoder.modifiers.take("relu");
  plain<by_element<extremum>>(decoder);
}

/// `type` is that of an element of the first source. `mode` is where those of the second start.
Word dot_product(const Op& op, Word a, Word b, Word total) {
  for (unsigned i = 0; i < 32U / op.type.bits; ++i) {
    total +=
        op.type.extended(a >> op.type.bits * i) * op.source_type.extended(b >> 8 * (op.mode + i));
  }
  return total;
}

void decode_dot_product(Decoder& decoder) {
  plain<dot_product>(decoder);
  decoder.op.type.bits = decoder.mnemonic() == "dp4a" ? 8 : 16;
  decoder.op.source_type.bits = 8;
  decoder.op.mode = 2 * decoder.modifiers.take_one({"lo", "hi"}).value_or(0);
}

}  // namespace

Word saturated(Scalar to, Scalar from, Word value) {
  value = from.extended(value);
  const Word highest = to.is_signed ? to.mask() >> 1 : to.mask();
  if (!from.is_signed || as_signed(value) >= 0) return std::min(value, highest);
  return to.is_signed ? std::max(value, ~highest) : 0;
}

Op addition(Slot a, Slot b, std::uint64_t scale, bool is_narrow) {
  Op op;
  op.run = lanewise<[](const Op& self, Word x, Word y) {
    return x + self.type.extended(y) * self.offset;
  }>;
  op.x[1] = a;
  op.x[2] = b;
  op.type = is_narrow ? s32 : s64;
  op.offset = scale;
  return op;
}

void add_integers(InstructionTable& table) {
  table["add"] = table["addc"] = decode_add;
  table["sub"] = table["subc"] = decode_sub;
  table["mul"] = table["mad"] = table["madc"] = table["mul24"] = table["mad24"] = decode_multiply;
  table["div"] = plain<quotient>;
  table["rem"] = plain<remainder>;
  table["min"] = table["max"] = decode_extremum;
  table["dp4a"] = table["dp2a"] = decode_dot_product;
  table["neg"] = plain<[](const Op&, Word a) { return 0 - a; }>;
  table["abs"] = plain<[](const Op& op, Word a) { return is_less(op.type, a, 0) ? 0 - a : a; }>;
  table["sad"] = plain<[](const Op& op, Word a, Word b, Word c) {
    return c + (is_less(op.type, a, b) ? b - a : a - b);
  }>;
}

}  // namespace tessel::ptx::emulator
