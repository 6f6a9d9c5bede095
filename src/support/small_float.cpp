// The host's rounding and flush-to-zero modes have no say in these results.
#include <tessel/support/small_float.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

namespace tessel::detail {
namespace {

constexpr int exponent_bias(int mantissa_bits) { return (1 << (14 - mantissa_bits)) - 1; }

}  // namespace

std::uint16_t encode_small_float(double value, int mantissa_bits) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63 << 15;
  const std::uint64_t infinity = 0x7fffU >> mantissa_bits << mantissa_bits;
  const std::uint64_t fraction = bits << 12 >> 12;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  if (exponent == 1024 && fraction != 0) {
    return static_cast<std::uint16_t>(sign | infinity | 1U << (mantissa_bits - 1));
  }

  const int biased = exponent + exponent_bias(mantissa_bits);
  const int dropped = std::min(52 - mantissa_bits + std::max(1 - biased, 0), 63);
  const std::uint64_t significand = fraction | std::uint64_t{1} << 52;
  const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t rounded =
      (significand + below_half + (significand >> dropped & 1)) >> dropped;
  // The leading bit of `rounded`, and any carry out of it, count towards the exponent.
  const auto field = static_cast<std::uint64_t>(std::max(biased - 1, 0)) << mantissa_bits;
  return static_cast<std::uint16_t>(sign | std::min(field + rounded, infinity));
}

/// A `double` that is rounded to odd rounds again as the value itself does.
std::uint16_t encode_small_float(long double value, int mantissa_bits) {
  const auto near = static_cast<double>(value);
  auto bits = std::bit_cast<std::uint64_t>(near);
  if (std::abs(near) > std::abs(value)) --bits;
  if (near != value) bits |= 1;
  return encode_small_float(std::bit_cast<double>(bits), mantissa_bits);
}

float decode_small_float(std::uint16_t bits, int mantissa_bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const int bias = exponent_bias(mantissa_bits);
  int exponent = (bits & 0x7fff) >> mantissa_bits;
  std::uint32_t fraction = (bits & ((1U << mantissa_bits) - 1)) << (23 - mantissa_bits);
  if (exponent == 2 * bias + 1) {
    exponent = 255;
  } else if (exponent != 0) {
    exponent += 127 - bias;
  } else if (fraction != 0 && bias != 127) {
    const int shift = std::countl_zero(fraction) - 8;
    fraction = fraction << shift & 0x7fffff;
    exponent = 128 - bias - shift;
  }
  return std::bit_cast<float>(sign | static_cast<std::uint32_t>(exponent) << 23 | fraction);
}

}  // namespace tessel::detail
