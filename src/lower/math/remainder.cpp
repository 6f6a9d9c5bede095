// round, fmod and remainder, all exact.
#include "lower/math/floats.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// Adding a whole half would carry the number just below 1/2 up to 1.
template <Real T>
Val<T> round_half_away(const Val<T>& x) {
  const Val<T> almost_half = T{0.5} - two_to<T>(-digits<T> - 1);
  return trunc(x + copysign(almost_half, x));
}

/// a mod b, where a / b < 2^(digits - 1): the rounded quotient is then at most one too large.
template <Real T>
Val<T> short_modulo(const Val<T>& a, const Val<T>& b) {
  const Val<T> rest = fma(-trunc(a / b), b, a);
  return select(rest < T{0}, rest + b, rest);
}

/// a mod b, where neither is negative.
template <Real T>
Val<T> modulo(const Val<T>& a, const Val<T>& b) {
  const Val<T> limit = b * two_to<T>(digits<T> - 1);
  Val<T> rest = a;
  If (a >= limit) {
    // Long division, by b moved up to just within short_modulo's reach of what is left.
    const Val<T> normal = select(b < min_normal<T>, limit, b);
    const Val<Word<T>> fraction = bits_of(normal) & fraction_mask<T>;
    rest = select(isfinite(a) & (b > T{0}), a, not_a_number<T>);
    While (rest >= limit) {
      const Val<T> aligned = bit_cast<T>((bits_of(rest) & ~fraction_mask<T>) | fraction);
      rest = short_modulo<T>(rest, aligned * two_to<T>(2 - digits<T>));
    }
  }
  return select(rest < b, rest, short_modulo(rest, b));
}

template <Real T>
Val<T> truncated_remainder(const Val<T>& x, const Val<T>& y) {
  return copysign(modulo<T>(abs(x), abs(y)), x);
}

/// Reducing modulo 2b keeps the parity of the quotient, which settles ties.
template <Real T>
Val<T> nearest_remainder(const Val<T>& x, const Val<T>& y) {
  const Val<T> b = abs(y);
  const Val<T> rest = modulo<T>(abs(x), b + b);
  const Val<T> once = rest - b;
  const Val<T> reduced = select(once + once >= b, once - b, once);
  return flip_sign<T>(select(rest + rest > b, reduced, rest), bits_of(x));
}

}  // namespace

F32 round(const Machine&, const F32& x) { return round_half_away(x); }
F64 round(const Machine&, const F64& x) { return round_half_away(x); }

F32 fmod(const Machine&, const F32& x, const F32& y) { return truncated_remainder(x, y); }
F64 fmod(const Machine&, const F64& x, const F64& y) { return truncated_remainder(x, y); }

F32 remainder(const Machine&, const F32& x, const F32& y) { return nearest_remainder(x, y); }
F64 remainder(const Machine&, const F64& x, const F64& y) { return nearest_remainder(x, y); }

}  // namespace tessel::lower::math
