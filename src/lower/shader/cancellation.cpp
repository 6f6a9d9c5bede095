// A driver that takes floats for real numbers cancels terms, which undoes a compensated sum, and
// joins constants. Hiding every result would cost as much as the arithmetic, and forbid fusing. So
// only the operands that invite those rewrites are hidden.
#include <algorithm>

#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

bool is_sum(const Node& node) { return node.op == Op::fadd || node.op == Op::fsub; }

bool is_arithmetic(const Node& node) {
  return (node.op >= Op::fadd && node.op <= Op::fdiv) || node.op == Op::fma;
}

bool has_constant(const Node& node) {
  return is_arithmetic(node) &&
         std::ranges::any_of(node.operands, [](const Node* each) { return each->is_constant(); });
}

bool invites_rewrite(const Node& node, std::size_t position) {
  const Node& operand = *node.operand(position);
  if (operand.is_constant()) {
    return node.op == Op::fdiv ||
           std::ranges::any_of(node.operands, [](const Node* each) { return has_constant(*each); });
  }
  const bool subtracts = node.op == Op::fsub || operand.op == Op::fsub;
  if (subtracts && is_sum(node) && is_sum(operand)) return true;
  return (node.op == Op::fsub || node.op == Op::fdiv) && position == 1 &&
         &operand == node.operand(0);
}

class Cancellation final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (!is_arithmetic(node)) return Rewriter::rewrite(node);
    Values operands = mapped(node.operands);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (invites_rewrite(node, i)) operands[i] = hidden(builder(), operands[i]);
    }
    return builder().make(node.op, node.type, operands);
  }
};

}  // namespace

Function prevent_cancellation(const Function& kernel) { return rebuild<Cancellation>(kernel); }

}  // namespace tessel::lower::shader
