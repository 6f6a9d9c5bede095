#include "lower/assembler_faults.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace tessel::lower {
namespace {

using namespace ir;

bool is_extreme(const Node& node) { return node.op >= Op::umin && node.op <= Op::smax; }

/// What a word is the negation of, or null.
const Node* negated_by(const Node& word) {
  if (word.op == Op::sub && word.operand(0)->is_constant(0)) return word.operand(1);
  if (word.op == Op::mul && word.operand(1)->is_constant(i32.mask())) return word.operand(0);
  const bool increments = word.op == Op::add && word.operand(1)->is_constant(1);
  const Node* rest = increments ? word.operand(0) : nullptr;
  const bool inverts =
      increments && rest->op == Op::bit_xor && rest->operand(1)->is_constant(i32.mask());
  return inverts ? rest->operand(0) : nullptr;
}

bool may_be_counter(const Node& value, int depth = 3) {
  if (value.op == Op::carried) return true;
  return depth > 0 && is_pure(value.op) &&
         std::ranges::any_of(value.operands, [&](const Node* operand) {
           return may_be_counter(*operand, depth - 1);
         });
}

/// Whether it moves a counter so far that 128 such steps might overflow.
bool is_long_step(const Node& node) {
  if (node.op != Op::add || (node.type != i32 && node.type != i64)) return false;
  if (!node.operand(1)->is_constant() || node.operand(0)->op != Op::carried) return false;
  const std::uint64_t step = node.operand(1)->attribute;
  return std::min(step, (0 - step) & node.type.mask()) > node.type.mask() >> 8;
}

class Hiding final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  /// There are fewer than 2^31 kernels.
  Node* zero() {
    return builder().binary(Op::lshr, builder().make(Op::parameter, i32, {}, kernel_slot), 31);
  }

  /// The assembler may unroll a loop further, and so find that a difference starts from zero.
  Node* operand_of_extreme(const Node& operand) {
    if (operand.op != Op::sub || !may_be_counter(*operand.operand(0))) return mapped(&operand);
    return builder().binary(Op::add, mapped(&operand), zero());
  }

  Node* rewrite(const Node& node) override {
    if (is_long_step(node)) {
      Node* step = builder().binary(Op::bit_xor, builder().make(Op::zext, node.type, {zero()}),
                                    mapped(node.operand(1)));
      return builder().binary(Op::add, mapped(node.operand(0)), step);
    }
    if (node.type != i32) return Rewriter::rewrite(node);
    if (const Node* value = negated_by(node))
      return builder().binary(Op::sub, zero(), mapped(value));
    if (!is_extreme(node)) return Rewriter::rewrite(node);
    return builder().make(
        node.op, i32, {operand_of_extreme(*node.operand(0)), operand_of_extreme(*node.operand(1))});
  }
};

}  // namespace

Function avoid_faults_of_assembler(Function kernel, const Profile& profile) {
  return profile.driver == KnownDriver::nvidia ? rebuild<Hiding>(kernel) : std::move(kernel);
}

}  // namespace tessel::lower
