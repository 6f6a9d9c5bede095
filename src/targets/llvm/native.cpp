#include "targets/llvm/native.hpp"

#include <algorithm>

namespace tessel::llvm {
namespace {

using namespace ir;

Value estimate(const Code& code, Isa isa, bool is_root, Value x) {
  if (isa == Isa::neon) {
    return code.intrinsic(is_root ? "llvm.aarch64.neon.frsqrte" : "llvm.aarch64.neon.frecpe",
                          {LLVMTypeOf(x)}, {x});
  }
  if (isa == Isa::avx2) {
    return code.intrinsic(is_root ? "llvm.x86.avx.rsqrt.ps.256" : "llvm.x86.avx.rcp.ps.256", {},
                          {x});
  }
  return code.intrinsic(is_root ? "llvm.x86.avx512.rsqrt14.ps.512" : "llvm.x86.avx512.rcp14.ps.512",
                        {}, {x, x, LLVMConstAllOnes(code.integer(16))});
}

Value scale(const Code& code, Value x, Value exponent) {
  constexpr unsigned current_rounding = 4;
  const unsigned lanes = Code::lanes_of(x);
  return code.intrinsic(
      lanes == 16 ? "llvm.x86.avx512.mask.scalef.ps.512" : "llvm.x86.avx512.mask.scalef.pd.512", {},
      {x, exponent, x, LLVMConstAllOnes(code.integer(lanes)), code.i32(current_rounding)});
}

/// The instruction takes unsigned bytes and signed ones.
Value dot_by_vnni(const Code& code, ByteSigns signs, Value a, Value b, Value sum) {
  const auto dot = [&](Value start, Value of_unsigned, Value of_signed) {
    return code.intrinsic("llvm.x86.avx512.vpdpbusd.512", {}, {start, of_unsigned, of_signed});
  };
  if (signs.first != signs.second) return signs.second ? dot(sum, a, b) : dot(sum, b, a);
  Value bias = Code::constant(LLVMTypeOf(a), 0x80808080);
  Value zero = LLVMConstNull(LLVMTypeOf(a));
  Value shifted = code.op(LLVMXor, a, bias);
  return signs.first ? code.op(LLVMSub, dot(sum, shifted, b), dot(zero, bias, b))
                     : code.op(LLVMSub, dot(sum, b, shifted), dot(zero, b, bias));
}

/// The even bytes and the odd ones, each as pairs of 16 bits.
Value dot_by_pairs(const Code& code, Isa isa, ByteSigns signs, Value a, Value b, Value sum) {
  TypeRef pairs = code.type_of(i16.with_lanes(2 * Code::lanes_of(a)));
  for (const std::uint64_t above : {0U, 8U}) {
    const auto bytes = [&](Value word, bool is_signed) {
      return code.op(is_signed ? LLVMAShr : LLVMLShr,
                     code.op(LLVMShl, code.reinterpret(word, pairs), above), 8);
    };
    Value products = code.intrinsic(
        isa == Isa::avx512 ? "llvm.x86.avx512.pmaddw.d.512" : "llvm.x86.avx2.pmadd.wd", {},
        {bytes(a, signs.first), bytes(b, signs.second)});
    sum = code.op(LLVMAdd, sum, products);
  }
  return sum;
}

Value on_register(const Gang& gang, const Node& node, const Parts& operands) {
  const Code& code = gang.code;
  Value a = operands[0];
  switch (node.op) {
    case Op::scale: return scale(code, a, operands[1]);
    case Op::compress:
      return code.intrinsic("llvm.x86.avx512.mask.compress", {LLVMTypeOf(a)},
                            {a, LLVMConstNull(LLVMTypeOf(a)), operands[1]});
    case Op::dot4:
      if (gang.has_vnni)
        return dot_by_vnni(code, node.get<ByteSigns>(), a, operands[1], operands[2]);
      return dot_by_pairs(code, gang.isa, node.get<ByteSigns>(), a, operands[1], operands[2]);
    default: return estimate(code, gang.isa, node.op == Op::estimate_rsqrt, a);
  }
}

}  // namespace

Value write_native(const Gang& gang, const Node& node, const Parts& operands) {
  const Code& code = gang.code;
  const unsigned width = register_bytes(gang.isa) / node.type.element().bytes();
  const unsigned lanes = std::max(Code::lanes_of(operands[0]), 1U);
  Parts results;
  for (unsigned first = 0; first < lanes; first += width) {
    Parts pieces;
    for (Value operand : operands) pieces.push_back(code.part(operand, first, width));
    results.push_back(on_register(gang, node, pieces));
  }
  return code.part(code.concatenate(results), 0, lanes);
}

}  // namespace tessel::llvm
