// Correctly rounded arithmetic for targets whose own `fma`, division or square root is not.
#pragma once

#include "lower/math/floats.hpp"

namespace tessel::lower {

enum class Rounding : std::uint8_t { nearest, odd };

/// a * b + c, rounded once. It computes on integers, so it keeps subnormal numbers.
template <math::Real T>
Val<T> exact_fma(const Val<T>& a, const Val<T>& b, const Val<T>& c, Rounding rounding);

/// A cheaper one for the maths functions. Barring underflow, it is exact if the sum can be
/// represented, and otherwise within a hair of half an ULP.
template <math::Real T>
Val<T> close_fma(const Val<T>& a, const Val<T>& b, const Val<T>& c);

template <math::Real T>
Val<T> exact_quotient(const Machine& machine, const Val<T>& a, const Val<T>& b);
template <math::Real T>
Val<T> exact_root(const Machine& machine, const Val<T>& x);

}  // namespace tessel::lower
