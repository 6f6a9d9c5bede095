// Programs of small integers beside small constants. The compiler knows a bound and some zero bits
// of nearly every value in them, and rewrites most operations on that knowledge.
#include "conformance/random/expressions.hpp"

namespace tessel::test::fuzz {
namespace {

class Ranges {
 public:
  Ranges(Dice& dice, Type type) : dice_(dice), type_(type) {}

  Expression any(int depth) {
    if (depth == 0) return leaf();
    const u32 roll = dice_.below(100);
    Expression a = any(depth - 1);
    if (roll < 5) return {dice_.between(Op::popcount, Op::countr_zero), type_, 0, {std::move(a)}};
    if (roll < 10) return converted(type_, converted(dice_.integer_type(), std::move(a)));
    Expression b = dice_.chance(55) ? number() : any(depth - 1);
    if (roll < 20) std::swap(a, b);
    if (roll < 80)
      return binary(dice_.between(Op::add, Op::shift_right), std::move(a), std::move(b));
    Expression test = binary(dice_.between(Op::less, Op::not_equal), std::move(a), std::move(b));
    return {Op::select, type_, 0, {std::move(test), leaf(), number()}};
  }

 private:
  /// Often a power of two, or one beside it.
  Expression number() {
    if (dice_.chance(60)) return constant(type_, dice_.below(13));
    const i64 power = i64{1} << dice_.below(dice_.chance(85) ? 6 : 63);
    return constant(type_, power + dice_.pick({-1, 0, 0, 1}));
  }

  Expression leaf() {
    if (dice_.chance(20)) return converted(type_, read(dice_.pick({thread, x, y})));
    const Expression mixed =
        binary(Op::multiply, read(global), constant(Type::u32, 2 * dice_.below(1U << 31) + 1));
    const Expression high = binary(Op::shift_right, mixed, constant(Type::u32, dice_.below(29)));
    const Op op = dice_.pick({Op::modulo, Op::modulo, Op::bit_and, Op::min});
    return converted(type_, binary(op, high, constant(Type::u32, 1 + dice_.below(12))));
  }

  Dice& dice_;
  Type type_;
};

}  // namespace

Program generate_ranges(u64 seed, const Features& features) {
  constexpr u32 results = 16;
  Dice dice(seed, features);
  const Type type = dice.pick({Type::u32, Type::u32, Type::i32, Type::u64, Type::i64});
  Program program{.blocks = 3,
                  .shape = {dice.pick({5U, 16U, 24U}), 1 + dice.below(4), 1},
                  .warp_size = features.warp_size,
                  .memories = {},
                  .body = {}};
  const u32 threads = program.blocks * program.threads();
  program.memories.push_back({Space::output, type, results * threads});
  for (u32 result = 0; result < results; ++result) {
    const Expression first = pinned(constant(Type::u32, result * threads));
    const Expression own = pinned(binary(Op::add, pinned(read(global)), first));
    const int depth = dice.pick({2, 2, 3, 4});
    program.body.push_back(
        {Action::store, 0, {pinned({Op::element, type, 0, {own}}), Ranges(dice, type).any(depth)}});
  }
  return program;
}

}  // namespace tessel::test::fuzz
