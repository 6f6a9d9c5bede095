// Fractional values that are fixed while tracing.
#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>

#include <tessel/lang/val.hpp>

namespace tessel {
namespace detail {

/// The bits of `value` with -0 made +0. Throws for NaN and the infinities.
std::uint64_t finite_bits(const Operand& value);
std::string to_text(const Operand& value);
std::ostream& write_text(std::ostream& stream, const std::string& text);

}  // namespace detail

/// A float that is compiled into a kernel: each distinct value compiles it again. It is finite, and
/// -0 becomes +0.
template <FloatElement F>
class ComptimeFloat {
 public:
  explicit ComptimeFloat(F value) : bits_(static_cast<Bits>(detail::finite_bits(value))) {}

  /// The value.
  F get() const {
    if constexpr (sizeof(F) == 2) {
      return F::from_bits(bits_);
    } else {
      return __builtin_bit_cast(F, bits_);
    }
  }

  bool operator==(const ComptimeFloat&) const = default;
  /// By value, which agrees with the bits, since there is no NaN and one zero.
  std::strong_ordering operator<=>(const ComptimeFloat& other) const {
    return rank() <=> other.rank();
  }

  friend std::ostream& operator<<(std::ostream& stream, const ComptimeFloat& value) {
    return detail::write_text(stream, detail::to_text(value.get()));
  }

 private:
  using Bits = std::conditional_t<sizeof(F) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(F) == 4, std::uint32_t, std::uint64_t>>;
  std::int64_t rank() const {
    const auto magnitude = static_cast<std::int64_t>(static_cast<Bits>(bits_ << 1) >> 1);
    return bits_ >> (8 * sizeof(Bits) - 1) != 0 ? -magnitude : magnitude;
  }

  Bits bits_;
};

/// An exact fraction in lowest terms, with a positive denominator.
class Ratio {
 public:
  /// Throws if the denominator is zero.
  explicit Ratio(std::int64_t numerator, std::int64_t denominator = 1);
  /// A float would lose its fraction.
  template <Number N, Number D = int>
    requires(!detail::Whole<N> || !detail::Whole<D>)
  explicit Ratio(N numerator, D denominator = 1) = delete;

  std::int64_t numerator() const { return numerator_; }
  std::int64_t denominator() const { return denominator_; }
  /// The quotient.
  double get() const { return static_cast<double>(numerator_) / static_cast<double>(denominator_); }

  bool operator==(const Ratio&) const = default;
  std::strong_ordering operator<=>(const Ratio& other) const;
  friend std::ostream& operator<<(std::ostream& stream, const Ratio& value);

 private:
  std::int64_t numerator_;
  std::int64_t denominator_;
};

}  // namespace tessel

template <tessel::FloatElement F>
struct std::hash<tessel::ComptimeFloat<F>> {
  std::size_t operator()(const tessel::ComptimeFloat<F>& value) const noexcept {
    return std::hash<std::uint64_t>()(tessel::detail::bits_of(value.get()));
  }
};

template <>
struct std::hash<tessel::Ratio> {
  std::size_t operator()(const tessel::Ratio& value) const noexcept;
};
