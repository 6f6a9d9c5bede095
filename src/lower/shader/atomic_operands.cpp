// Mesa 22's llvmpipe gives the result of an atomic operation on integers the type in which its
// operand was computed. If that is a float, its compiler ends the process on some processors. So
// the bits of a float pass through an operation on integers first.
#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

class IntegerOperands final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (node.structure != nullptr || !source().summary(node).has_atomic)
      return Rewriter::rewrite(node);
    Values operands = mapped(node.operands);
    for (Node*& operand : operands) {
      const bool was_float = operand->op == Op::bitcast && operand->operand(0)->type.is_float();
      if (was_float && operand->type.is_integer()) operand = hidden(builder(), operand);
    }
    return builder().make(node.op, node.type, operands, node.attribute);
  }
};

}  // namespace

Function hide_floats_from_atomics(const Function& kernel) {
  return rebuild<IntegerOperands>(kernel);
}

}  // namespace tessel::lower::shader
