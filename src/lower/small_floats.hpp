// Conversions and arithmetic for f16 and bf16, for targets that lack the instructions.
#pragma once

#include <tessel/lang/language.hpp>

namespace tessel::lower {

F32 widen_half(const F16& x);
F32 widen_bfloat16(const BF16& x);
// These round to nearest, ties to even. A NaN stays a NaN.
F16 narrow_to_half(const F32& x);
BF16 narrow_to_bfloat16(const F32& x);

// Of the two f32 values around an inexact x, these give the one whose last bit is set. Rounding
// that to f16 or bf16 is the same as rounding x itself, which is not so for the nearest f32.
F32 round_to_odd(const F64& x);
F32 round_to_odd(const I32& x);
F32 round_to_odd(const U32& x);
F32 round_to_odd(const I64& x);
F32 round_to_odd(const U64& x);

// a * b + c, rounded once.
F16 small_fma(const F16& a, const F16& b, const F16& c);
BF16 small_fma(const BF16& a, const BF16& b, const BF16& c, bool has_float64);

}  // namespace tessel::lower
