#include "lower/shader/pairs.hpp"

#include <bit>

#include "support/failure.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

constexpr std::uint64_t fraction_bits = 23;
/// The exponent fields of the floats 1 and 2^63.
constexpr std::uint64_t field_of_one = 127;
constexpr std::uint64_t field_of_top_bit = field_of_one + 63;

}  // namespace

Node* Pairs::leading_zeros(Node* value) { return b_.make(Op::leading_zeros, i32, {value}); }

Pair Pairs::extended(Node* value, bool is_signed) {
  return {value, is_signed ? sign_of(value) : word(0)};
}

Pair Pairs::either(Node* condition, Pair x, Pair y) {
  return {b_.select(condition, x.low, y.low), b_.select(condition, x.high, y.high)};
}

Pair Pairs::sum(Pair x, Pair y) {
  Node* low = b_.binary(Op::add, x.low, y.low);
  const bool may_carry = x.low->maximum + y.low->maximum > i32.mask();
  Node* carry = may_carry ? as_word(b_.binary(Op::ult, low, x.low)) : word(0);
  return {low, b_.binary(Op::add, b_.binary(Op::add, x.high, y.high), carry)};
}

Pair Pairs::difference(Pair x, Pair y) {
  Node* borrow = as_word(b_.binary(Op::ult, x.low, y.low));
  return {b_.binary(Op::sub, x.low, y.low),
          b_.binary(Op::sub, b_.binary(Op::sub, x.high, y.high), borrow)};
}

Pair Pairs::negated_by(Pair x, Node* sign) {
  return difference(compute(Op::bit_xor, x, {sign, sign}), {sign, sign});
}

Pair Pairs::shifted(Op op, Pair x, Node* count) {
  Node* near = b_.binary(Op::bit_and, count, 31);
  const bool goes_up = op == Op::shl;
  Node* giver = goes_up ? x.low : x.high;
  // In two steps, since a word cannot be shifted by 32.
  const Op back = goes_up ? Op::lshr : Op::shl;
  Node* spilled = b_.binary(back, b_.binary(back, giver, 1), b_.binary(Op::bit_xor, near, 31));
  Node* taker = goes_up ? b_.binary(Op::shl, x.high, near) : b_.binary(Op::lshr, x.low, near);
  taker = b_.binary(Op::bit_or, taker, spilled);
  giver = b_.binary(op, giver, near);
  Node* is_near = b_.binary(Op::ult, count, 32);
  if (goes_up) return either(is_near, {giver, taker}, {word(0), giver});
  return either(is_near, {taker, giver}, extended(giver, op == Op::ashr));
}

Pair Pairs::whole_product(Node* x, Node* y) {
  Node* low = b_.binary(Op::mul, x, y);
  if (x->maximum * y->maximum <= i32.mask()) return {low, word(0)};
  if (y->is_constant() && std::has_single_bit(y->attribute)) {
    const auto zeros = static_cast<unsigned>(std::countr_zero(y->attribute));
    return {low, b_.binary(Op::lshr, x, 32 - zeros)};
  }
  return {low, b_.binary(Op::umul_high, x, y)};
}

Pair Pairs::product(Pair x, Pair y) {
  const Pair first = whole_product(x.low, y.low);
  Node* crossed =
      b_.binary(Op::add, b_.binary(Op::mul, x.low, y.high), b_.binary(Op::mul, x.high, y.low));
  return {first.low, b_.binary(Op::add, first.high, crossed)};
}

Pair Pairs::high_product(Pair x, Pair y, bool is_signed) {
  const auto plus = [&](Pair total, Node* more) { return sum(total, extended(more, false)); };
  const Pair first = plus(whole_product(x.high, y.low), whole_product(x.low, y.low).high);
  const Pair second = plus(whole_product(x.low, y.high), first.low);
  Pair high = plus(plus(whole_product(x.high, y.high), first.high), second.high);
  if (!is_signed) return high;
  for (const auto& [one, other] : {std::pair(x, y), std::pair(y, x)}) {
    Node* sign = sign_of(one.high);
    high = difference(high, compute(Op::bit_and, other, {sign, sign}));
  }
  return high;
}

/// A quotient that fits a word, by Knuth's algorithm D on digits of 16 bits. With the divisor's top
/// bit set, the guess from its first digit is at most 2 too high.
Node* Pairs::short_quotient(Pair x, Node* divisor) {
  Node* gap = b_.binary(Op::bit_and, leading_zeros(divisor), 31);
  divisor = b_.binary(Op::shl, divisor, gap);
  x = shifted(Op::shl, x, gap);
  Node* first = b_.binary(Op::lshr, divisor, 16);
  Node* second = b_.binary(Op::bit_and, divisor, 0xffff);
  const auto appended = [&](Node* number, Node* digit) {
    return b_.binary(Op::add, b_.binary(Op::shl, number, 16), digit);
  };
  Node* rest = x.high;
  Node* result = word(0);
  for (Node* digit : {b_.binary(Op::lshr, x.low, 16), b_.binary(Op::bit_and, x.low, 0xffff)}) {
    Node* guess = b_.binary(Op::udiv, rest, first);
    Node* left = appended(b_.binary(Op::sub, rest, b_.binary(Op::mul, guess, first)), digit);
    Node* owed = b_.binary(Op::mul, guess, second);
    Node* is_far = b_.binary(Op::ult, divisor, b_.binary(Op::sub, owed, left));
    Node* excess = b_.binary(Op::add, as_word(is_far), 1);
    guess = b_.binary(Op::sub, guess, b_.select(b_.binary(Op::ult, left, owed), excess, word(0)));
    rest = b_.binary(Op::sub, appended(rest, digit), b_.binary(Op::mul, guess, divisor));
    result = appended(result, guess);
  }
  return result;
}

/// A divisor of one word takes two steps of long division. For a longer one, half the dividend is
/// divided by its leading 32 bits, which comes within 1 of the quotient.
Pair Pairs::quotient(Pair x, Pair y) {
  Node* is_short = is_zero(y.high);
  Node* gap = b_.binary(Op::bit_and, leading_zeros(y.high), 31);
  Node* divisor = b_.select(is_short, y.low, shifted(Op::shl, y, gap).high);
  const Pair dividend = either(is_short, x, shifted(Op::lshr, x, word(1)));
  Node* high = b_.binary(Op::udiv, dividend.high, divisor);
  Node* rest = b_.binary(Op::sub, dividend.high, b_.binary(Op::mul, high, divisor));
  Node* low = short_quotient({dividend.low, rest}, divisor);

  Node* near = b_.binary(Op::lshr, low, b_.binary(Op::bit_xor, gap, 31));
  near = b_.binary(Op::sub, b_.binary(Op::umax, near, 1), 1);
  Node* is_enough = compare(Op::ult, difference(x, product(y, extended(near, false))), y);
  near = b_.binary(Op::add, near, as_word(b_.negation(is_enough)));
  return {b_.select(is_short, low, near), high};
}

Node* Pairs::compare(Op op, Pair x, Pair y) {
  Node* is_level = b_.binary(Op::eq, x.high, y.high);
  Node* by_low =
      b_.binary(Op::bit_and, is_level, b_.binary(op == Op::eq ? Op::eq : Op::ult, x.low, y.low));
  return op == Op::eq ? by_low : b_.binary(Op::bit_or, b_.binary(op, x.high, y.high), by_low);
}

Pair Pairs::compute(Op op, Pair x, Pair y) {
  switch (op) {
    case Op::add: return sum(x, y);
    case Op::sub: return difference(x, y);
    case Op::mul: return product(x, y);
    case Op::umul_high:
    case Op::smul_high: return high_product(x, y, op == Op::smul_high);
    case Op::udiv: return quotient(x, y);
    case Op::urem: return difference(x, product(quotient(x, y), y));
    case Op::sdiv: {
      const Pair dividend = negated_by(x, sign_of(x.high));
      const Pair magnitude = quotient(dividend, negated_by(y, sign_of(y.high)));
      return negated_by(magnitude, sign_of(b_.binary(Op::bit_xor, x.high, y.high)));
    }
    case Op::umin: return either(compare(Op::ult, x, y), x, y);
    case Op::umax: return either(compare(Op::ult, x, y), y, x);
    case Op::smin: return either(compare(Op::slt, x, y), x, y);
    case Op::smax: return either(compare(Op::slt, x, y), y, x);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return shifted(op, x, y.low);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return {b_.binary(op, x.low, y.low), b_.binary(op, x.high, y.high)};
    default: internal_error(fmt::format("a pair of words has no {}", info(op).name));
  }
}

Node* Pairs::to_float(Pair x, bool is_signed) {
  Node* sign = is_signed ? sign_of(x.high) : word(0);
  x = negated_by(x, sign);
  Node* gap = b_.select(is_zero(x.high), b_.binary(Op::add, leading_zeros(x.low), 32),
                        leading_zeros(x.high));
  const Pair full = shifted(Op::shl, x, gap);
  Node* kept = b_.binary(Op::lshr, full.high, 8);
  // A last digit that is odd, or any bit of the low word, breaks a tie upwards.
  Node* tips =
      b_.binary(Op::umin, b_.binary(Op::bit_or, b_.binary(Op::bit_and, kept, 1), full.low), 1);
  Node* dropped = b_.binary(Op::bit_or, b_.binary(Op::bit_and, full.high, 0xff), tips);
  kept = b_.binary(Op::add, kept, as_word(b_.binary(Op::ult, word(0x80), dropped)));
  // The leading digit adds 1 to the exponent's field.
  Node* field = b_.binary(Op::sub, word(field_of_top_bit - 1), gap);
  Node* bits = b_.binary(Op::add, b_.binary(Op::shl, field, fraction_bits), kept);
  bits = b_.binary(Op::bit_or, bits, b_.binary(Op::bit_and, sign, i32.sign_bit()));
  return b_.make(Op::bitcast, f32, {b_.select(is_zero(full.high), word(0), bits)});
}

Pair Pairs::from_float(Node* value, bool is_signed) {
  Node* bits = b_.make(Op::bitcast, i32, {value});
  Node* field = b_.binary(Op::bit_and, b_.binary(Op::lshr, bits, fraction_bits), 0xff);
  Node* digits = b_.binary(Op::bit_or, b_.binary(Op::shl, bits, 8), i32.sign_bit());
  digits = b_.select(b_.binary(Op::ult, field, field_of_one), word(0), digits);
  const Pair magnitude =
      shifted(Op::lshr, {word(0), digits}, b_.binary(Op::sub, word(field_of_top_bit), field));
  return is_signed ? negated_by(magnitude, sign_of(bits)) : magnitude;
}

}  // namespace tessel::lower::shader
