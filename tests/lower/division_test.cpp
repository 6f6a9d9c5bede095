// Multiplications that stand for divisions, evaluated on the host against the division itself.
#include "lower/division.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/fold.hpp"

namespace tessel::lower {
namespace {

using namespace ir;
using Numbers = std::vector<std::uint64_t>;

constexpr Op divisions[] = {Op::udiv, Op::sdiv, Op::urem, Op::srem};

std::uint64_t evaluate(const Node& node, const Numbers& slots) {
  if (is_leaf(node.op)) return node.is_constant() ? node.attribute : slots.at(node.attribute);
  EXPECT_LT(cost(node.op), cost(Op::udiv));
  Numbers operands;
  for (const Node* operand : node.operands) operands.push_back(evaluate(*operand, slots));
  return fold(node.op, node.type, node.operand(0)->type, operands).value();
}

/// Small numbers, the neighbours of the powers of two, some at random, and all their negations.
Numbers divisors(Type type) {
  std::mt19937_64 dice(1);
  Numbers all = {5, 6, 10, 11, 14, 19, 25, 641, 1000};
  for (unsigned bit = 1; bit < type.bits(); ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    all.insert(all.end(), {power - 1, power, power + 1, power + dice() % power});
  }
  for (const std::uint64_t divisor : Numbers(all)) all.push_back((0 - divisor) & type.mask());
  return all;
}

/// An error in a multiplier shows first beside the multiples that are furthest from zero.
Numbers dividends(Type type, std::uint64_t divisor, std::uint64_t most) {
  const std::uint64_t step = std::max<std::uint64_t>(std::min(divisor, -divisor & type.mask()), 1);
  const std::uint64_t half = type.sign_bit() / step * step;
  Numbers all;
  for (const std::uint64_t centre :
       {std::uint64_t{0}, divisor, most / step * step, half, -half, type.sign_bit()}) {
    for (const std::uint64_t near : {centre - 1, centre, centre + 1}) all.push_back(near & most);
  }
  return all;
}

/// The dividend is slot 0, cut to `most`; the divisor is slot 1 unless it is a constant.
void expect_exact(Op op, Type type, std::uint64_t divisor, bool is_constant, std::uint64_t most) {
  Function function{Interface()};
  Builder builder(function);
  Node* dividend = builder.binary(Op::bit_and, builder.make(Op::parameter, type, {}, 0), most);
  const Node* result = expand_division(
      builder, op, dividend,
      is_constant ? builder.constant(type, divisor) : builder.make(Op::parameter, type, {}, 1));
  ASSERT_NE(result, nullptr);
  Numbers slots(function.interface.slot_count);
  slots[1] = divisor;
  for (const Divisor& derived : function.interface.divisors) derive_slots(derived, slots);
  for (const std::uint64_t value : dividends(type, divisor, most)) {
    slots[0] = value;
    ASSERT_EQ(evaluate(*result, slots), fold(op, type, type, Numbers{value, divisor}))
        << info(op).name << ' ' << value << ", " << divisor << " in " << type.bits() << " bits";
  }
}

TEST(Division, ByAConstantIsExactForDividendsOfAnyRange) {
  for (const Type type : {i32, i64}) {
    for (const std::uint64_t divisor : divisors(type)) {
      if (divisor == 1) continue;
      for (const Op op : divisions) {
        for (const int spare : {0, 1, 12})
          expect_exact(op, type, divisor, true, type.mask() >> spare);
      }
    }
  }
}

TEST(Division, ByAnArgumentIsExactEvenForZero) {
  for (const Op op : divisions) {
    expect_exact(op, i32, 0, false, i32.mask());
    for (const std::uint64_t divisor : divisors(i32))
      expect_exact(op, i32, divisor, false, i32.mask());
  }
}

TEST(Division, DerivesSlotsOnceForEachArgumentAndSign) {
  Function function{Interface()};
  Builder builder(function);
  Node* argument = builder.make(Op::parameter, i32, {}, 0);
  Node* other = builder.make(Op::block_id, i32, {});
  for (const Op op : divisions) expand_division(builder, op, other, argument);
  EXPECT_EQ(function.interface.divisors.size(), 2U);
  EXPECT_EQ(expand_division(builder, Op::udiv, argument, other), nullptr);
}

}  // namespace
}  // namespace tessel::lower
