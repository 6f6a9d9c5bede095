// The only place where a * b + c becomes one operation, so that every device fuses the same ones. A
// product with other uses is left alone: they would see another rounding of the same expression.
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

class Fusion : public Rewriter {
 public:
  Fusion(const Function& source, Builder& builder)
      : Rewriter(source, builder), uses_(count_uses(source)) {}

 private:
  bool is_fusable(const Node* node) const { return node->op == Op::fmul && uses_[node->id] == 1; }

  Node* negated_if(bool negate, const Node* node) {
    return negate ? builder().make(Op::fneg, node->type, {mapped(node)}) : mapped(node);
  }

  Node* rewrite(const Node& node) override {
    if ((node.op != Op::fadd && node.op != Op::fsub) || node.type.is_small_float()) {
      return Rewriter::rewrite(node);
    }
    const bool subtracts = node.op == Op::fsub;
    for (const std::size_t side : {0U, 1U}) {
      const Node* product = node.operand(side);
      if (!is_fusable(product)) continue;
      return builder().make(
          Op::fma, node.type,
          {mapped(product->operand(0)), negated_if(subtracts && side == 1, product->operand(1)),
           negated_if(subtracts && side == 0, node.operand(1 - side))});
    }
    return Rewriter::rewrite(node);
  }

  std::vector<std::uint32_t> uses_;
};

}  // namespace

Function fuse_multiply_add(const Function& function) { return rebuild<Fusion>(function); }

}  // namespace tessel::passes
