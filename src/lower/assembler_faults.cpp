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
  Hiding(const Function& source, Builder& builder)
      : Rewriter(source, builder), origins_(source.node_count()) {
    walk(source.body(), [&](const Node& node) { origins_[node.id] = origin_of(node); });
  }

 private:
  /// What alone decides an integer.
  enum class Origin : std::uint8_t { other, one_condition, conditions };

  Origin origin_of(const Node& node) const {
    if (node.op == Op::select) {
      return node.operand(1)->is_constant() && node.operand(2)->is_constant()
                 ? Origin::one_condition
                 : Origin::other;
    }
    if (node.op == Op::zext && node.operand(0)->type == i1) return Origin::one_condition;
    if (!is_pure(node.op) || !node.type.is_integer() || node.type == i1) return Origin::other;
    unsigned count = 0;
    for (const Node* operand : node.operands) {
      if (!operand->is_constant() && origins_[operand->id] == Origin::other) return Origin::other;
      count += static_cast<unsigned>(origins_[operand->id]);
    }
    return static_cast<Origin>(std::min(count, static_cast<unsigned>(Origin::conditions)));
  }

  /// There are fewer than 2^31 kernels. A shift would meet a fault of its own: see
  /// shader/nvidia.cpp.
  Node* zero() {
    Node* number = builder().make(Op::parameter, i32, {}, kernel_slot);
    return builder().binary(Op::bit_and, number, i32.sign_bit());
  }

  Node* hidden(const Node& value) {
    Node* mask = builder().make(Op::zext, value.type, {zero()});
    return builder().binary(Op::bit_xor, mapped(&value), mask);
  }

  Node* operand_of_test(const Node& operand) {
    const bool is_traced = origins_[operand.id] == Origin::conditions && operand.type.bits() >= 32;
    return is_traced ? hidden(operand) : mapped(&operand);
  }

  /// The assembler may unroll a loop further, and so find that a difference starts from zero.
  Node* operand_of_extreme(const Node& operand) {
    if (operand.op != Op::sub || !may_be_counter(*operand.operand(0))) return mapped(&operand);
    return builder().binary(Op::add, mapped(&operand), zero());
  }

  Node* rewrite(const Node& node) override {
    if (is_long_step(node))
      return builder().binary(Op::add, mapped(node.operand(0)), hidden(*node.operand(1)));
    if (info(node.op).signature == Signature::integer_test) {
      return builder().make(node.op, node.type,
                            {operand_of_test(*node.operand(0)), operand_of_test(*node.operand(1))});
    }
    if (node.type != i32) return Rewriter::rewrite(node);
    if (const Node* value = negated_by(node))
      return builder().binary(Op::sub, zero(), mapped(value));
    if (!is_extreme(node)) return Rewriter::rewrite(node);
    return builder().make(
        node.op, i32, {operand_of_extreme(*node.operand(0)), operand_of_extreme(*node.operand(1))});
  }

  /// By node id.
  std::vector<Origin> origins_;
};

}  // namespace

Function avoid_faults_of_assembler(Function kernel, const Profile& profile) {
  return profile.driver == KnownDriver::nvidia ? rebuild<Hiding>(kernel) : std::move(kernel);
}

}  // namespace tessel::lower
