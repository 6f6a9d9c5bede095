#include "targets/spirv/arithmetic.hpp"

#include "ir/fold.hpp"
#include "support/failure.hpp"

namespace tessel::spirv {
namespace {

using namespace ir;
using enum spv::Op;

/// The operations that are one instruction, on the same operands.
constexpr std::pair<Op, Code> instructions[] = {{Op::add, OpIAdd},
                                                {Op::sub, OpISub},
                                                {Op::mul, OpIMul},
                                                {Op::udiv, OpUDiv},
                                                {Op::sdiv, OpSDiv},
                                                {Op::urem, OpUMod},
                                                {Op::shl, OpShiftLeftLogical},
                                                {Op::lshr, OpShiftRightLogical},
                                                {Op::ashr, OpShiftRightArithmetic},
                                                {Op::bit_and, OpBitwiseAnd},
                                                {Op::bit_or, OpBitwiseOr},
                                                {Op::bit_xor, OpBitwiseXor},
                                                {Op::popcount, OpBitCount},
                                                {Op::bit_reverse, OpBitReverse},
                                                {Op::eq, OpIEqual},
                                                {Op::ult, OpULessThan},
                                                {Op::slt, OpSLessThan},
                                                {Op::feq, OpFOrdEqual},
                                                {Op::flt, OpFOrdLessThan},
                                                {Op::fle, OpFOrdLessThanEqual},
                                                {Op::fadd, OpFAdd},
                                                {Op::fsub, OpFSub},
                                                {Op::fmul, OpFMul},
                                                {Op::fdiv, OpFDiv},
                                                {Op::fneg, OpFNegate},
                                                {Op::zext, OpUConvert},
                                                {Op::sext, OpSConvert},
                                                {Op::trunc, OpUConvert},
                                                {Op::fconvert, OpFConvert},
                                                {Op::signed_to_float, OpConvertSToF},
                                                {Op::unsigned_to_float, OpConvertUToF},
                                                {Op::float_to_signed, OpConvertFToS},
                                                {Op::float_to_unsigned, OpConvertFToU},
                                                {Op::bitcast, OpBitcast},
                                                {Op::select, OpSelect},
                                                {Op::pack, OpCompositeConstruct}};

constexpr std::pair<Op, Code> boolean_instructions[] = {
    {Op::bit_and, OpLogicalAnd}, {Op::bit_or, OpLogicalOr}, {Op::bit_xor, OpLogicalNotEqual}};

constexpr std::pair<Op, GLSLstd450> functions[] = {{Op::umin, GLSLstd450UMin},
                                                   {Op::umax, GLSLstd450UMax},
                                                   {Op::smin, GLSLstd450SMin},
                                                   {Op::smax, GLSLstd450SMax},
                                                   {Op::fmin, GLSLstd450NMin},
                                                   {Op::fmax, GLSLstd450NMax},
                                                   {Op::fma, GLSLstd450Fma},
                                                   {Op::fabs, GLSLstd450FAbs},
                                                   {Op::sqrt, GLSLstd450Sqrt},
                                                   {Op::floor, GLSLstd450Floor},
                                                   {Op::ceil, GLSLstd450Ceil},
                                                   {Op::ftrunc, GLSLstd450Trunc},
                                                   {Op::rint, GLSLstd450RoundEven},
                                                   {Op::estimate_rsqrt, GLSLstd450InverseSqrt},
                                                   {Op::estimate_exp2, GLSLstd450Exp2},
                                                   {Op::estimate_log2, GLSLstd450Log2},
                                                   {Op::estimate_sin, GLSLstd450Sin},
                                                   {Op::estimate_cos, GLSLstd450Cos}};

template <class T, std::size_t N>
  requires std::is_enum_v<T>
std::optional<T> look_up(const std::pair<Op, T> (&table)[N], Op op) {
  const auto* row = std::ranges::find(table, op, &std::pair<Op, T>::first);
  return row != std::end(table) ? std::optional(row->second) : std::nullopt;
}

Id write_dot4(Module& out, ByteSigns signs, const Words& operands) {
  out.require(spv::Capability::DotProductKHR, "SPV_KHR_integer_dot_product");
  out.require(spv::Capability::DotProductInput4x8BitPackedKHR);
  const Code code = signs.first != signs.second ? OpSUDotKHR : signs.first ? OpSDotKHR : OpUDotKHR;
  // The mixed form takes the signed bytes first.
  const std::size_t first = signs.first ? 0 : 1;
  const Id product = out.value(code, out.type(i32), operands[first], operands[1 - first],
                               spv::PackedVectorFormat::PackedVectorFormat4x8BitKHR);
  return out.value(OpIAdd, out.type(i32), product, operands[2]);
}

Id write_operation(Module& out, const Node& node, const Words& operands) {
  const Id type = out.type(node.type);
  const Type from = node.operand(0)->type;
  if (node.is_not()) return out.value(OpLogicalNot, type, operands[0]);
  if (node.op == Op::bitcast && out.type(from) == type) return operands[0];
  if (from == i1 && (node.op == Op::zext || node.op == Op::sext)) {
    const Id set = out.constant(node.type, node.op == Op::zext ? 1 : node.type.mask());
    return out.value(OpSelect, type, operands[0], set, out.constant(node.type, 0));
  }
  if (const auto code = look_up(boolean_instructions, node.op); code && from == i1) {
    return out.value(*code, type, operands);
  }
  if (const auto code = look_up(instructions, node.op)) return out.value(*code, type, operands);
  if (const auto function = look_up(functions, node.op))
    return out.extended(*function, type, operands);
  switch (node.op) {
    case Op::umul_high:
    case Op::smul_high: {
      const Id halves = out.value(node.op == Op::umul_high ? OpUMulExtended : OpSMulExtended,
                                  out.declare(OpTypeStruct, {type, type}), operands);
      return out.value(OpCompositeExtract, type, halves, 1);
    }
    // Both searches give -1 for zero.
    case Op::leading_zeros:
      return out.value(OpISub, type, out.word(31),
                       out.extended(GLSLstd450FindUMsb, type, operands));
    case Op::trailing_zeros:
      return out.extended(GLSLstd450UMin, type, out.extended(GLSLstd450FindILsb, type, operands),
                          out.word(32));
    case Op::dot4: return write_dot4(out, node.get<ByteSigns>(), operands);
    case Op::estimate_reciprocal:
      return out.value(OpFDiv, type, out.constant(node.type, float_bits(node.type, 1)), operands);
    case Op::extract: return out.value(OpCompositeExtract, type, operands, node.attribute);
    case Op::splat:
      return out.value(OpCompositeConstruct, type, Words(node.type.lanes, operands[0]));
    default: internal_error(fmt::format("SPIR-V has no {}", info(node.op).name));
  }
}

}  // namespace

Id write_arithmetic(Module& out, const Node& node, const Words& operands) {
  const Id result = write_operation(out, node, operands);
  // What should be fused has been. This also keeps a driver from regrouping a sum.
  if ((node.op >= Op::fadd && node.op <= Op::fdiv) || node.op == Op::fma) {
    out.annotate(OpDecorate, words_of(result, spv::Decoration::NoContraction));
  }
  return result;
}

}  // namespace tessel::spirv
