#include "targets/llvm/zero_lanes.hpp"

#include <algorithm>
#include <vector>

namespace tessel::llvm {
namespace {

using Value = LLVMValueRef;

/// The code generator moves a product past a few other operations.
constexpr int max_depth = 3;

/// Empty unless it is a constant vector whose lanes differ.
std::vector<Value> uneven_lanes(Value value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMIsConstant(value) == 0 || LLVMGetTypeKind(type) != LLVMVectorTypeKind) return {};
  std::vector<Value> lanes(LLVMGetVectorSize(type));
  for (unsigned i = 0; i < lanes.size(); ++i) lanes[i] = LLVMGetAggregateElement(value, i);
  if (std::ranges::count(lanes, lanes[0]) == std::ssize(lanes)) lanes.clear();
  return lanes;
}

/// A product by powers of two becomes a shift too.
bool has_uneven_shift(Value value, int depth) {
  const bool computes =
      LLVMIsABinaryOperator(value) != nullptr || LLVMIsACastInst(value) != nullptr;
  if (!computes || depth == 0) return false;
  const LLVMOpcode code = LLVMGetInstructionOpcode(value);
  for (int i = 0; i < LLVMGetNumOperands(value); ++i) {
    Value operand = LLVMGetOperand(value, static_cast<unsigned>(i));
    if ((code == LLVMShl || code == LLVMMul) && !uneven_lanes(operand).empty()) return true;
    if (has_uneven_shift(operand, depth - 1)) return true;
  }
  return false;
}

void mask_factor(LLVMBuilderRef builder, Value product, unsigned side) {
  std::vector<Value> factors = uneven_lanes(LLVMGetOperand(product, side));
  Value other = LLVMGetOperand(product, 1 - side);
  if (std::ranges::none_of(factors, LLVMIsNull) || !has_uneven_shift(other, max_depth)) return;
  LLVMTypeRef type = LLVMTypeOf(factors[0]);
  std::vector<Value> mask;
  for (Value& factor : factors) {
    const bool is_zero = LLVMIsNull(factor) != 0;
    mask.push_back(is_zero ? factor : LLVMConstAllOnes(type));
    if (is_zero) factor = LLVMConstInt(type, 1, 0);
  }
  const auto count = static_cast<unsigned>(factors.size());
  LLVMPositionBuilderBefore(builder, product);
  Value whole = LLVMBuildMul(builder, other, LLVMConstVector(factors.data(), count), "");
  LLVMReplaceAllUsesWith(product,
                         LLVMBuildAnd(builder, whole, LLVMConstVector(mask.data(), count), ""));
}

}  // namespace

void mask_zero_factors(LLVMModuleRef module, LLVMBuilderRef builder) {
  for (Value function = LLVMGetFirstFunction(module); function != nullptr;
       function = LLVMGetNextFunction(function)) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != nullptr;
         block = LLVMGetNextBasicBlock(block)) {
      for (Value each = LLVMGetFirstInstruction(block); each != nullptr;
           each = LLVMGetNextInstruction(each)) {
        if (LLVMGetInstructionOpcode(each) != LLVMMul) continue;
        for (const unsigned side : {0U, 1U}) mask_factor(builder, each, side);
      }
    }
  }
}

}  // namespace tessel::llvm
