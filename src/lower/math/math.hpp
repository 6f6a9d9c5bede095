// The maths functions, written in the kernel language and inlined wherever a kernel calls one.
// Each means what its namesake in <cmath> does; docs/maths.md gives the error bounds.
#pragma once

#include "lower/machine.hpp"

namespace tessel::lower::math {

// exponential.cpp
F32 exp(const Machine& machine, const F32& x);
F64 exp(const Machine& machine, const F64& x);
F32 exp2(const Machine& machine, const F32& x);
F64 exp2(const Machine& machine, const F64& x);
F32 exp10(const Machine& machine, const F32& x);
F64 exp10(const Machine& machine, const F64& x);
F32 expm1(const Machine& machine, const F32& x);
F64 expm1(const Machine& machine, const F64& x);
F32 ldexp(const Machine& machine, const F32& x, const I32& exponent);
F64 ldexp(const Machine& machine, const F64& x, const I32& exponent);

// logarithm.cpp
F32 log(const Machine& machine, const F32& x);
F64 log(const Machine& machine, const F64& x);
F32 log2(const Machine& machine, const F32& x);
F64 log2(const Machine& machine, const F64& x);
F32 log10(const Machine& machine, const F32& x);
F64 log10(const Machine& machine, const F64& x);
F32 log1p(const Machine& machine, const F32& x);
F64 log1p(const Machine& machine, const F64& x);

// power.cpp
F32 pow(const Machine& machine, const F32& x, const F32& y);
F64 pow(const Machine& machine, const F64& x, const F64& y);
F32 rsqrt(const Machine& machine, const F32& x);
F64 rsqrt(const Machine& machine, const F64& x);
F32 cbrt(const Machine& machine, const F32& x);
F64 cbrt(const Machine& machine, const F64& x);
F32 hypot(const Machine& machine, const F32& x, const F32& y);
F64 hypot(const Machine& machine, const F64& x, const F64& y);

// trigonometric.cpp
F32 sin(const Machine& machine, const F32& x);
F64 sin(const Machine& machine, const F64& x);
F32 cos(const Machine& machine, const F32& x);
F64 cos(const Machine& machine, const F64& x);
F32 tan(const Machine& machine, const F32& x);
F64 tan(const Machine& machine, const F64& x);

// inverse_trigonometric.cpp
F32 asin(const Machine& machine, const F32& x);
F64 asin(const Machine& machine, const F64& x);
F32 acos(const Machine& machine, const F32& x);
F64 acos(const Machine& machine, const F64& x);
F32 atan(const Machine& machine, const F32& x);
F64 atan(const Machine& machine, const F64& x);
F32 atan2(const Machine& machine, const F32& y, const F32& x);
F64 atan2(const Machine& machine, const F64& y, const F64& x);

// hyperbolic.cpp
F32 sinh(const Machine& machine, const F32& x);
F64 sinh(const Machine& machine, const F64& x);
F32 cosh(const Machine& machine, const F32& x);
F64 cosh(const Machine& machine, const F64& x);
F32 tanh(const Machine& machine, const F32& x);
F64 tanh(const Machine& machine, const F64& x);
F32 asinh(const Machine& machine, const F32& x);
F64 asinh(const Machine& machine, const F64& x);
F32 acosh(const Machine& machine, const F32& x);
F64 acosh(const Machine& machine, const F64& x);
F32 atanh(const Machine& machine, const F32& x);
F64 atanh(const Machine& machine, const F64& x);

// error_function.cpp
F32 erf(const Machine& machine, const F32& x);
F64 erf(const Machine& machine, const F64& x);
F32 erfc(const Machine& machine, const F32& x);
F64 erfc(const Machine& machine, const F64& x);

// remainder.cpp
F32 round(const Machine& machine, const F32& x);
F64 round(const Machine& machine, const F64& x);
F32 fmod(const Machine& machine, const F32& x, const F32& y);
F64 fmod(const Machine& machine, const F64& x, const F64& y);
F32 remainder(const Machine& machine, const F32& x, const F32& y);
F64 remainder(const Machine& machine, const F64& x, const F64& y);

}  // namespace tessel::lower::math
