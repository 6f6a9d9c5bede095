#include "targets/llvm/arithmetic.hpp"

#include <cmath>
#include <map>

#include "targets/llvm/memory.hpp"
#include "targets/llvm/narrow.hpp"
#include "targets/llvm/native.hpp"
#include "targets/llvm/vectors.hpp"

namespace tessel::llvm {
namespace {

using namespace ir;

const std::map<Op, LLVMOpcode>& instructions() {
  static const std::map<Op, LLVMOpcode> table = {
      {Op::add, LLVMAdd},   {Op::sub, LLVMSub},     {Op::mul, LLVMMul},   {Op::bit_and, LLVMAnd},
      {Op::bit_or, LLVMOr}, {Op::bit_xor, LLVMXor}, {Op::fadd, LLVMFAdd}, {Op::fsub, LLVMFSub},
      {Op::fmul, LLVMFMul}, {Op::fdiv, LLVMFDiv}};
  return table;
}

const std::map<Op, LLVMOpcode>& casts() {
  static const std::map<Op, LLVMOpcode> table = {{Op::zext, LLVMZExt},
                                                 {Op::sext, LLVMSExt},
                                                 {Op::trunc, LLVMTrunc},
                                                 {Op::bitcast, LLVMBitCast},
                                                 {Op::signed_to_float, LLVMSIToFP},
                                                 {Op::unsigned_to_float, LLVMUIToFP}};
  return table;
}

const std::map<Op, std::string_view>& intrinsics() {
  static const std::map<Op, std::string_view> table = {{Op::uadd_saturate, "llvm.uadd.sat"},
                                                       {Op::sadd_saturate, "llvm.sadd.sat"},
                                                       {Op::usub_saturate, "llvm.usub.sat"},
                                                       {Op::ssub_saturate, "llvm.ssub.sat"},
                                                       {Op::umin, "llvm.umin"},
                                                       {Op::umax, "llvm.umax"},
                                                       {Op::smin, "llvm.smin"},
                                                       {Op::smax, "llvm.smax"},
                                                       {Op::popcount, "llvm.ctpop"},
                                                       {Op::bit_reverse, "llvm.bitreverse"},
                                                       {Op::fmin, "llvm.minnum"},
                                                       {Op::fmax, "llvm.maxnum"},
                                                       {Op::fma, "llvm.fma"},
                                                       {Op::copysign, "llvm.copysign"},
                                                       {Op::fabs, "llvm.fabs"},
                                                       {Op::sqrt, "llvm.sqrt"},
                                                       {Op::floor, "llvm.floor"},
                                                       {Op::ceil, "llvm.ceil"},
                                                       {Op::ftrunc, "llvm.trunc"},
                                                       {Op::rint, "llvm.roundeven"}};
  return table;
}

/// One in place of each lane that would trap. Where a vector divisor is a choice, LLVM 19 tries
/// each side whole, and drops one that has a zero even in a lane that is not chosen. So this is
/// none.
Value safe_divisor(const Code& code, bool is_signed, Value b, Value traps) {
  TypeRef whole = LLVMTypeOf(b);
  if (Code::lanes_of(b) == 1 || LLVMIsConstant(b) != 0)
    return code.select(traps, Code::constant(whole, 1), b);
  Value lift = Code::constant(whole, is_signed ? 1 : 0);
  Value least = Code::constant(whole, is_signed ? 2 : 1);
  return code.op(LLVMSub, code.intrinsic("llvm.umax", {whole}, {code.op(LLVMAdd, b, lift), least}),
                 lift);
}

Value divide(const Code& code, Op op, Type type, Value a, Value b) {
  const bool is_signed = op == Op::sdiv || op == Op::srem;
  TypeRef whole = LLVMTypeOf(a);
  Value zero = LLVMConstNull(whole);
  Value by_zero = code.compare(LLVMIntEQ, b, zero);
  Value negates = code.compare(LLVMIntEQ, b, type.mask());
  Value traps = is_signed ? code.op(LLVMOr, by_zero, negates) : by_zero;
  Value divisor = safe_divisor(code, is_signed, b, traps);

  Value result = nullptr;
  if (type == i32 && Code::lanes_of(a) > 1 && LLVMIsConstant(divisor) == 0) {
    // No vector unit divides integers, but the quotient of two doubles truncates to the right one.
    const auto real = [&](Value value) {
      return code.cast(is_signed ? LLVMSIToFP : LLVMUIToFP, value, code.type_of(f64));
    };
    result = code.cast(is_signed ? LLVMFPToSI : LLVMFPToUI,
                       code.op(LLVMFDiv, real(a), real(divisor)), code.integer(32));
  } else {
    result = code.op(is_signed ? LLVMSDiv : LLVMUDiv, a, divisor);
  }
  if (op == Op::urem || op == Op::srem)
    return code.op(LLVMSub, a, code.op(LLVMMul, result, divisor));
  if (is_signed) result = code.select(negates, code.op(LLVMSub, zero, a), result);
  return code.select(by_zero, zero, result);
}

Value multiply_high(const Code& code, Op op, unsigned bits, Value a, Value b) {
  const auto wide = [&](Value value) {
    return code.cast(op == Op::smul_high ? LLVMSExt : LLVMZExt, value, code.integer(2 * bits));
  };
  return code.resize(code.op(LLVMLShr, code.op(LLVMMul, wide(a), wide(b)), bits), bits);
}

/// LLVM's own saturating conversion takes a vector apart.
Value to_integer(const Code& code, Type type, bool is_signed, Value x) {
  const double limit = std::ldexp(1.0, static_cast<int>(type.bits()) - (is_signed ? 1 : 0));
  TypeRef real = LLVMTypeOf(x);
  Value lowest = Code::real(real, is_signed ? -limit : 0);
  Value raised = code.select(code.compare(LLVMRealOGT, x, lowest), x, lowest);
  Value whole = code.cast(is_signed ? LLVMFPToSI : LLVMFPToUI, raised, code.type_of(type));
  Value highest = Code::constant(LLVMTypeOf(whole), is_signed ? type.sign_bit() - 1 : type.mask());
  whole = code.select(code.compare(LLVMRealOGE, x, Code::real(real, limit)), highest, whole);
  if (!is_signed) return whole;
  return code.select(code.compare(LLVMRealORD, x, x), whole, LLVMConstNull(LLVMTypeOf(whole)));
}

Value convert_float(const Code& code, Type to, Type from, Value x) {
  if (from == f16) x = code.cast(LLVMBitCast, x, code.half());
  if (to == f16)
    return code.cast(LLVMBitCast, code.cast(LLVMFPTrunc, x, code.half()), code.integer(16));
  return code.cast(to.bits() > from.bits() ? LLVMFPExt : LLVMFPTrunc, x, code.type_of(to));
}

/// AVX-512 applies a mask to an operation for free. But LLVM takes a constant one for a shuffle,
/// which costs an instruction.
Value mask_for(const Gang& gang, const Node& select, Value mask) {
  const auto computes = [](const Node* arm) {
    return common_lanes(arm->op, arm->type, arm->operands) > 1;
  };
  const bool fills_register =
      select.type.bytes() % register_bytes(Isa::avx512) == 0 && select.type.element() != i1;
  const bool hides = gang.isa == Isa::avx512 && fills_register && LLVMIsConstant(mask) != 0 &&
                     (computes(select.operand(1)) || computes(select.operand(2)));
  return hides ? gang.code.hidden(mask) : mask;
}

Value compute(const Gang& gang, const Node& node, const Parts& operands) {
  const Code& code = gang.code;
  const Op op = node.op;
  Value a = operands.front();
  Value b = operands.back();
  if (Value narrowed = write_narrowed(gang, node)) return narrowed;
  if (instructions().contains(op)) return code.op(instructions().at(op), a, b);
  if (op >= Op::pack && op <= Op::bits_to_mask) return rearrange(gang, node, operands);
  if (op == Op::bitcast && node.type.bits() != node.operand(0)->type.bits())
    return code.reinterpret(a, code.type_of(node.type));
  const Type type = node.type.element();
  if (casts().contains(op)) return code.cast(casts().at(op), a, code.type_of(type));
  if (intrinsics().contains(op))
    return code.intrinsic(intrinsics().at(op), {LLVMTypeOf(a)}, operands);
  const auto shift = [&](LLVMOpcode opcode) {
    return code.op(opcode, a, code.op(LLVMAnd, b, node.type.bits() - 1));
  };
  const auto count_zeros = [&](std::string_view name) {
    return code.intrinsic(name, {LLVMTypeOf(a)}, {a, LLVMConstNull(code.integer(1))});
  };
  switch (op) {
    case Op::umul_high:
    case Op::smul_high: return multiply_high(code, op, node.type.bits(), a, b);
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return divide(code, op, type, a, b);
    case Op::shl: return shift(LLVMShl);
    case Op::lshr: return shift(LLVMLShr);
    case Op::ashr: return shift(LLVMAShr);
    case Op::leading_zeros: return count_zeros("llvm.ctlz");
    case Op::trailing_zeros: return count_zeros("llvm.cttz");
    case Op::eq: return code.compare(LLVMIntEQ, a, b);
    case Op::ult: return code.compare(LLVMIntULT, a, b);
    case Op::slt: return code.compare(LLVMIntSLT, a, b);
    case Op::feq: return code.compare(LLVMRealOEQ, a, b);
    case Op::flt: return code.compare(LLVMRealOLT, a, b);
    case Op::fle: return code.compare(LLVMRealOLE, a, b);
    case Op::fneg: return LLVMBuildFNeg(code.builder(), a, "");
    case Op::estimate_reciprocal:
    case Op::estimate_rsqrt:
    case Op::dot4:
    case Op::scale: return write_native(gang, node, operands);
    case Op::fconvert: return convert_float(code, type, node.operand(0)->type.element(), a);
    case Op::float_to_signed: return to_integer(code, type, true, a);
    case Op::float_to_unsigned: return to_integer(code, type, false, a);
    case Op::select: return code.select(mask_for(gang, node, a), operands[1], b);
    default: internal_error(fmt::format("the CPU has no {}", info(op).name));
  }
}

}  // namespace

void write_pure(Gang& gang, const Node& node) {
  if (node.type.is_address()) return;
  const bool is_varying = gang.shapes[&node].is_varying();
  gang.define(&node, [&](unsigned warp) {
    Parts operands;
    for (const Node* operand : node.operands) {
      operands.push_back(is_varying ? gang.vector(operand, warp) : gang.scalar(operand, warp));
    }
    if (node.op != Op::misalignment) return compute(gang, node, operands);
    const Code& code = gang.code;
    Value address = address_at(gang, *node.operand(0), warp, operands[0]);
    return code.op(LLVMAnd, code.cast(LLVMPtrToInt, address, code.integer(32)), node.attribute - 1);
  });
}

Value combine(const Code& code, Op op, Value a, Value b) {
  if (op == Op::store) return b;
  if (instructions().contains(op)) return code.op(instructions().at(op), a, b);
  return code.intrinsic(intrinsics().at(op), {LLVMTypeOf(a)}, {a, b});
}

}  // namespace tessel::llvm
