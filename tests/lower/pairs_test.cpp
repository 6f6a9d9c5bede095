// Arithmetic on pairs of words, against the host's. The builder folds it for constants.
#include "lower/shader/pairs.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/fold.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

/// Of any length and either sign, and often with digits at which long division must correct itself.
std::uint64_t draw(std::mt19937_64& random) {
  std::uint64_t bits = 0;
  for (int digit = 0; digit < 4; ++digit) {
    const std::uint64_t digits[] = {0, 1, 0x7fff, 0x8000, 0xffff, random() & 0xffff};
    bits = bits << 16 | digits[std::min<std::size_t>(random() % 8, 5)];
  }
  bits >>= random() % 2 == 0 ? 0 : random() % 64;
  return random() % 4 == 0 ? 0 - bits : bits;
}

void expect_exact(std::uint64_t x, std::uint64_t y) {
  Function function({});
  Builder builder(function);
  Pairs pairs(builder);
  const auto split = [&](std::uint64_t bits) {
    return Pair{builder.constant(i32, bits), builder.constant(i32, bits >> 32)};
  };
  const auto joined = [](Pair pair) { return pair.high->attribute << 32 | pair.low->attribute; };
  for (const Op op : {Op::add, Op::sub, Op::mul, Op::umul_high, Op::smul_high, Op::udiv, Op::sdiv,
                      Op::urem, Op::umin, Op::smax, Op::shl, Op::lshr, Op::ashr}) {
    const std::uint64_t second = op >= Op::shl ? y % 64 : y;
    ASSERT_EQ(joined(pairs.compute(op, split(x), split(second))),
              fold(op, i64, i64, std::array{x, second}))
        << info(op).name << ' ' << x << ' ' << second;
  }
  for (const bool is_signed : {false, true}) {
    Node* real = pairs.to_float(split(x), is_signed);
    const Op there = is_signed ? Op::signed_to_float : Op::unsigned_to_float;
    ASSERT_EQ(real->attribute, fold(there, f32, i64, std::array{x})) << x;
    const std::array smaller = {float_bits(f32, float_value(f32, real->attribute) / 3)};
    ASSERT_EQ(joined(pairs.from_float(builder.constant(f32, smaller[0]), is_signed)),
              fold(is_signed ? Op::float_to_signed : Op::float_to_unsigned, i64, f32, smaller))
        << x;
  }
}

TEST(Pairs, ComputeWhatTheHostDoes) {
  std::seed_seq seed;
  std::mt19937_64 random(seed);
  for (int i = 0; i < 10000 && !HasFailure(); ++i) {
    const std::uint64_t x = draw(random);
    expect_exact(x, std::max<std::uint64_t>(draw(random), 1));
  }
}

}  // namespace
}  // namespace tessel::lower::shader
