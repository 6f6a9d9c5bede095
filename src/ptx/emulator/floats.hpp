// The floating-point formats of PTX, and rounding to them in software.
#pragma once

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx::emulator {

enum class Format : std::uint8_t { none, e4m3, e5m2, f16, bf16, tf32, f32, f64 };
/// `away` is only for the conversion to tf32, which rounds by itself.
enum class Rounding : std::uint8_t { nearest, zero, down, up, away };

struct FormatInfo {
  int exponent_bits;
  int fraction_bits;
  /// Unused bits below the fraction.
  int padding = 0;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  std::uint64_t sign_bit() const {
    return std::uint64_t{1} << (exponent_bits + fraction_bits + padding);
  }
};

const FormatInfo& info(Format format);

/// `none` for all but f16, f32 and f64.
Format format_of(Type type);

/// Exact. Bits above the format's are ignored.
double decode(Format format, std::uint64_t bits);
/// `magnitude` times two to the `exponent`, rounded. With `stays_finite`, an overflow gives the
/// largest finite value.
std::uint64_t encode(Format format, bool is_negative, std::uint64_t magnitude, int exponent,
                     Rounding rounding, bool stays_finite = false);
/// Any NaN becomes the canonical one, which has all bits but the sign.
std::uint64_t encode(Format format, double value, Rounding rounding, bool stays_finite = false);
/// A subnormal becomes a zero of its sign.
std::uint64_t flushed(Format format, std::uint64_t bits);

/// Makes the host round in this way, for as long as it lives. The arithmetic must be behind a call
/// or a volatile, or a compiler may move it out.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding);
  ~HostRounding();
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
};

/// `a + b`, with its last bit set if it is inexact. Rounding that to a narrower format gives the
/// same as rounding the exact sum.
double sum_to_odd(double a, double b);

}  // namespace tessel::ptx::emulator
