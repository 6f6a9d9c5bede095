#include "ptx/emulator/floats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

namespace tessel::ptx::emulator {
namespace {

constexpr std::array<FormatInfo, 8> formats = {
    {{1, 0}, {4, 3}, {5, 2}, {5, 10}, {8, 7}, {8, 10, 13}, {8, 23}, {11, 52}}};

std::uint64_t ones(int count) { return (std::uint64_t{1} << count) - 1; }

/// The first encoding past the finite ones. e4m3 has no infinity, and only one NaN.
std::uint64_t first_special(Format format) {
  const FormatInfo& shape = info(format);
  return format == Format::e4m3 ? 0x7f : ones(shape.exponent_bits) << shape.fraction_bits;
}

/// `magnitude` without its low `dropped` bits.
std::uint64_t rounded(std::uint64_t magnitude, int dropped, Rounding rounding, bool is_negative) {
  if (dropped <= 0) return magnitude << -dropped;
  const std::uint64_t kept = dropped >= 64 ? 0 : magnitude >> dropped;
  // The dropped bits, as a fraction.
  const std::uint64_t rest = dropped > 64 ? 1 : magnitude << (64 - dropped);
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  switch (rounding) {
    case Rounding::nearest: return kept + (rest > half - (kept & 1) ? 1 : 0);

    case Rounding::zero: return kept;
    default: return kept + (rest != 0 && is_negative == (rounding == Rounding::down) ? 1 : 0);
  }
}

}  // namespace

const FormatInfo& info(Format format) { return formats[static_cast<std::size_t>(format)]; }

Format format_of(Type type) {
  if (type == Type::f16) return Format::f16;
  return type == Type::f32 ? Format::f32 : type == Type::f64 ? Format::f64 : Format::none;
}

double decode(Format format, std::uint64_t bits) {
  if (format == Format::f64) return std::bit_cast<double>(bits);
  if (format == Format::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const FormatInfo& shape = info(format);
  const std::uint64_t code = (bits & (shape.sign_bit() - 1)) >> shape.padding;
  const auto exponent = static_cast<int>(code >> shape.fraction_bits);
  const std::uint64_t significand = (code & ones(shape.fraction_bits)) |
                                    (exponent != 0 ? std::uint64_t{1} << shape.fraction_bits : 0);
  const int power = std::max(exponent, 1) - shape.bias() - shape.fraction_bits;
  double value = static_cast<double>(significand) *
                 std::bit_cast<double>(static_cast<std::uint64_t>(power + 1023) << 52);
  if (code >= first_special(format)) {
    const bool is_infinite = code == first_special(format) && format != Format::e4m3;
    value = is_infinite ? std::numeric_limits<double>::infinity()
                        : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & shape.sign_bit()) != 0 ? -value : value;
}

std::uint64_t encode(Format format, bool is_negative, std::uint64_t magnitude, int exponent,
                     Rounding rounding, bool stays_finite) {
  const FormatInfo& shape = info(format);
  const std::uint64_t sign = is_negative ? shape.sign_bit() : 0;
  if (magnitude == 0) return sign;
  const int top = std::max(exponent + 63 - std::countl_zero(magnitude), 1 - shape.bias());
  const std::uint64_t significand =
      rounded(magnitude, top - shape.fraction_bits - exponent, rounding, is_negative);
  // The leading bit of the significand, or its carry, adds to the exponent.
  const auto field =
      static_cast<std::uint64_t>(std::min(top + shape.bias() - 1, 1 << shape.exponent_bits));
  std::uint64_t code = (field << shape.fraction_bits) + significand;
  if (code >= first_special(format)) {
    const bool turns_back =
        rounding == Rounding::zero || rounding == (is_negative ? Rounding::up : Rounding::down);
    code = first_special(format) - (stays_finite || turns_back ? 1 : 0);
  }
  return sign | code << shape.padding;
}

std::uint64_t encode(Format format, double value, Rounding rounding, bool stays_finite) {
  const FormatInfo& shape = info(format);
  if (std::isnan(value)) return ones(shape.exponent_bits + shape.fraction_bits) << shape.padding;
  if (std::isinf(value)) {
    return (value < 0 ? shape.sign_bit() : 0) | (first_special(format) - (stays_finite ? 1 : 0))
                                                    << shape.padding;
  }
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto exponent = static_cast<int>(bits >> 52 & ones(11));
  return encode(format, std::signbit(value),
                (bits & ones(52)) | (exponent != 0 ? std::uint64_t{1} << 52 : 0),
                std::max(exponent, 1) - 1075, rounding, stays_finite);
}

std::uint64_t flushed(Format format, std::uint64_t bits) {
  const FormatInfo& shape = info(format);
  const bool is_normal =
      (bits & (shape.sign_bit() - 1)) >> (shape.fraction_bits + shape.padding) != 0;
  return is_normal ? bits : bits & shape.sign_bit();
}

HostRounding::HostRounding(Rounding rounding) {
  constexpr std::array modes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(modes.at(static_cast<std::size_t>(rounding)));
}

HostRounding::~HostRounding() { std::fesetround(FE_TONEAREST); }

double sum_to_odd(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  const double error = (a - (sum - part)) + (b - part);
  const auto bits = std::bit_cast<std::uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

}  // namespace tessel::ptx::emulator
