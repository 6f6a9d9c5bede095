#include <tessel/lang/comptime.hpp>

#include <xxhash.h>

#include <cmath>
#include <numeric>
#include <ostream>

#include <tessel/lang/memory.hpp>

#include "ir/fold.hpp"
#include "lang/values.hpp"

namespace tessel {
namespace detail {

std::uint64_t finite_bits(const Operand& value) {
  const ir::Type type = lang::register_type(value.kind);
  if (!std::isfinite(ir::float_value(type, value.bits))) {
    fail<ArgumentError>({}, "a ComptimeFloat must be finite, but this is {}", to_text(value));
  }
  return value.bits == type.sign_bit() ? 0 : value.bits;
}

std::string to_text(const Operand& value) { return lang::shown(value.kind, value.bits); }

std::ostream& write_text(std::ostream& stream, const std::string& text) { return stream << text; }

}  // namespace detail

Ratio::Ratio(std::int64_t numerator, std::int64_t denominator) {
  if (denominator == 0) fail<ArgumentError>({}, "the Ratio {}/0 has no value", numerator);
  const std::uint64_t above = detail::Count(numerator).magnitude;
  const std::uint64_t below = detail::Count(denominator).magnitude;
  const std::uint64_t common = std::gcd(above, below);
  const int sign = (numerator < 0) == (denominator < 0) ? 1 : -1;
  if (__builtin_mul_overflow(above / common, sign, &numerator_) ||
      __builtin_mul_overflow(below / common, 1, &denominator_)) {
    fail<ArgumentError>({}, "the Ratio {}/{} does not fit 64 bits with a positive denominator",
                        numerator, denominator);
  }
}

std::strong_ordering Ratio::operator<=>(const Ratio& other) const {
  return __extension__ __int128{numerator_} * other.denominator_ <=>
         __extension__ __int128{other.numerator_} * denominator_;
}

std::ostream& operator<<(std::ostream& stream, const Ratio& value) {
  return stream << fmt::format("{}/{}", value.numerator_, value.denominator_);
}

}  // namespace tessel

std::size_t std::hash<tessel::Ratio>::operator()(const tessel::Ratio& value) const noexcept {
  const std::int64_t terms[] = {value.numerator(), value.denominator()};
  return XXH3_64bits(terms, sizeof terms);
}
