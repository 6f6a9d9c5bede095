#include "targets/llvm/warp.hpp"

#include <algorithm>
#include <limits>

#include "ir/fold.hpp"
#include "targets/llvm/arithmetic.hpp"

namespace tessel::llvm {
namespace {

using namespace ir;

/// A vector that leaves the other operand as it is, even a NaN or a zero's sign.
Value neutral(Value model, Op op, Type type) {
  TypeRef vector = LLVMTypeOf(model);
  if (op == Op::fadd) return Code::real(vector, -0.0);
  if (op != Op::fmin && op != Op::fmax) return Code::constant(vector, identity_of(op, type));
  return Code::real(vector, std::numeric_limits<double>::quiet_NaN());
}

Value active_values(const Gang& gang, const Node* node, unsigned warp, Op op) {
  Value values = gang.vector(node, warp);
  return gang.code.select(gang.mask(warp), values, neutral(values, op, node->type));
}

Value shuffle(const Gang& gang, const Node& node, unsigned warp) {
  const Code& code = gang.code;
  Value values = gang.vector(node.operand(0), warp);
  Value zeros = LLVMConstNull(LLVMTypeOf(values));
  values = code.select(gang.mask(warp), values, zeros);
  const Node* source = node.operand(1);
  if (gang.shapes[source].is_scalar()) {
    Value lane = gang.scalar(source, warp);
    return code.select(code.compare(LLVMIntULT, lane, gang.lanes),
                       code.extract(values, code.op(LLVMAnd, lane, gang.lanes - 1)),
                       code.extract(zeros, 0U));
  }
  // LLVM knows this for a permutation.
  Value lanes = code.op(LLVMAnd, gang.vector(source, warp), gang.lanes - 1);
  Value result = zeros;
  for (unsigned i = 0; i < gang.lanes; ++i) {
    result = code.insert(result, code.extract(values, code.extract(lanes, i)), code.i32(i));
  }
  return result;
}

}  // namespace

Value reduce(const Gang& gang, const Node* node, unsigned warp, Collective how) {
  Value values = active_values(gang, node, warp, how.combine);
  for (unsigned step = std::min<unsigned>(how.width, gang.lanes) / 2; step > 0; step /= 2) {
    Value others =
        gang.code.shuffle(values, values, gang.lanes, [=](unsigned i) { return i ^ step; });
    values = combine(gang.code, how.combine, values, others);
  }
  return values;
}

Value scan(const Gang& gang, const Node* node, unsigned warp, Collective how) {
  const Code& code = gang.code;
  const unsigned width = std::min<unsigned>(how.width, gang.lanes);
  Value values = active_values(gang, node, warp, how.combine);
  Value nothing = neutral(values, how.combine, node->type);
  const auto moved_up = [&](unsigned step) {
    return code.shuffle(values, nothing, gang.lanes,
                        [&](unsigned i) { return i % width >= step ? i - step : gang.lanes + i; });
  };
  for (unsigned step = 1; step < width; step *= 2) {
    values = combine(code, how.combine, moved_up(step), values);
  }
  if (!how.exclusive) return values;
  const std::uint64_t start = how.combine == Op::fadd ? 0 : identity_of(how.combine, node->type);
  return combine(code, how.combine, Code::constant(LLVMTypeOf(values), start), moved_up(1));
}

void write_convergent(Gang& gang, const Node& node) {
  const Node* operand = node.operand(0);
  gang.define(&node, [&](unsigned warp) {
    switch (node.op) {
      case Op::ballot: {
        Value votes = gang.code.op(LLVMAnd, gang.mask(warp), gang.vector(operand, warp));
        return gang.code.resize(gang.bits(votes), 32);
      }
      case Op::shuffle: return shuffle(gang, node, warp);
      case Op::warp_reduce: return reduce(gang, operand, warp, node.get<Collective>());
      case Op::warp_scan: return scan(gang, operand, warp, node.get<Collective>());
      default: return gang.agreed(operand);
    }
  });
}

}  // namespace tessel::llvm
