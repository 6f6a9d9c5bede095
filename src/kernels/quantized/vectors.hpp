// Products of a quantised matrix with a few vectors, where reading the matrix sets the pace. The
// vectors are rounded to 16 bits, so that two products of bytes make each sum exactly.
#pragma once

#include <tessel/kernels/quantized.hpp>

#include "kernels/access.hpp"

namespace tessel::kernels {

/// Neighbouring values, each of which is about `scale * (256 * high + low)`.
struct FixedPoint {
  explicit FixedPoint(const Simd<float>& values);

  /// NaN, unless all the values are finite.
  F32 scale;
  Simd<int> whole;
  Simd<std::int8_t> low;
  Simd<std::int8_t> high;
};

inline FixedPoint::FixedPoint(const Simd<float>& values)
    : whole(Width{values.size()}), low(Width{values.size()}), high(Width{values.size()}) {
  constexpr float largest = 127 * 256 + 127;
  constexpr float least_range = 1e-33F;
  const F32 range = max(reduce_max(abs(values)), least_range);
  whole = rint(values * (largest / range));
  low = whole;
  high = (whole + 128) >> 8;
  scale = range / largest + reduce_sum(values * 0);
}

/// The last dimension of `out` and `in` is dense, and their others are alike. Each gives false if
/// the rows are too long for it.
bool multiply_vectors_on_cores(const Context& context, const Operand& out, const Operand& in,
                               const QuantizedMatrix& weights);
bool multiply_vectors_in_teams(const Context& context, const Operand& out, const Operand& in,
                               const QuantizedMatrix& weights);
/// For many vectors, which are not rounded. False unless the device and the layouts suit it.
bool multiply_vectors_in_groups(const Context& context, const Operand& out, const Operand& in,
                                const QuantizedMatrix& weights);

}  // namespace tessel::kernels
