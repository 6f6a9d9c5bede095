#include "lower/machine.hpp"

namespace tessel::lower {

using detail::compute;
using detail::Kind;
using detail::Op;

F32 estimate_reciprocal(const F32& x) { return compute<Kind::f32>(Op::estimate_reciprocal, x); }
F32 estimate_rsqrt(const F32& x) { return compute<Kind::f32>(Op::estimate_rsqrt, x); }
F64 estimate_reciprocal(const F64& x) { return compute<Kind::f64>(Op::estimate_reciprocal, x); }
F64 estimate_rsqrt(const F64& x) { return compute<Kind::f64>(Op::estimate_rsqrt, x); }
F32 estimate_exp2(const F32& x) { return compute<Kind::f32>(Op::estimate_exp2, x); }
F32 estimate_log2(const F32& x) { return compute<Kind::f32>(Op::estimate_log2, x); }
F32 estimate_sin(const F32& x) { return compute<Kind::f32>(Op::estimate_sin, x); }
F32 estimate_cos(const F32& x) { return compute<Kind::f32>(Op::estimate_cos, x); }

F32 scale_by_power_of_two(const F32& x, const F32& exponent) {
  return compute<Kind::f32>(Op::scale, x, exponent);
}

F64 scale_by_power_of_two(const F64& x, const F64& exponent) {
  return compute<Kind::f64>(Op::scale, x, exponent);
}

}  // namespace tessel::lower
