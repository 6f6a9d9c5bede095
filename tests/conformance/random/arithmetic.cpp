#include "conformance/random/arithmetic.hpp"

#include <bit>
#include <stdexcept>

#include "conformance/reference.hpp"

namespace tessel::test::fuzz {
namespace {

using namespace reference;

template <Integer T>
T saturated_sum(T a, T b, bool subtracts) {
  T exact{};
  if (!(subtracts ? __builtin_sub_overflow(a, b, &exact) : __builtin_add_overflow(a, b, &exact)))
    return exact;
  return (b > 0) == subtracts ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

template <Integer T>
u64 on_integers(Op op, T a, T b) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(a);
  switch (op) {
    case Op::abs: return widen(std::cmp_less(a, 0) ? negate(a) : a);
    case Op::bit_not: return ~widen(a);
    case Op::popcount: return widen(std::popcount(bits));
    case Op::countl_zero: return widen(std::countl_zero(bits));
    case Op::countr_zero: return widen(std::countr_zero(bits));
    case Op::bit_reverse: {
      u64 reversed = 0;
      for (unsigned i = 0; i < 8 * sizeof(T); ++i) reversed = reversed << 1 | (widen(a) >> i & 1);
      return reversed;
    }
    case Op::modulo: return widen(modulo(a, b));
    case Op::bit_and: return widen(a & b);
    case Op::bit_or: return widen(a | b);
    case Op::bit_xor: return widen(a ^ b);
    case Op::shift_left: return widen(shift_left(a, b));
    case Op::shift_right: return widen(shift_right(a, b));
    case Op::rotl: return std::rotl(bits, static_cast<int>(widen(b) % 64));
    case Op::add_sat:
    case Op::sub_sat: return widen(saturated_sum(a, b, op == Op::sub_sat));
    default: refuse_operation();
  }
}

template <std::floating_point T>
T on_floats(Op op, T a, T b, T c) {
  switch (op) {
    case Op::abs: return std::abs(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::trunc: return std::trunc(a);
    case Op::rint: return std::rint(a);
    case Op::round: return std::round(a);
    case Op::fma: return std::fma(a, b, c);
    default: refuse_operation();
  }
}

template <class T>
T arithmetic(Op op, T a, T b, T c) {
  switch (op) {
    case Op::negate: return negate(a);
    case Op::add: return add(a, b);
    case Op::subtract: return subtract(a, b);
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::min: return minimum(a, b);
    case Op::max: return maximum(a, b);
    default: break;
  }
  if constexpr (Integer<T>) {
    return static_cast<T>(on_integers(op, a, b));
  } else {
    return static_cast<T>(on_floats(op, +a, +b, +c));
  }
}

}  // namespace

u64 compute(Op op, Type type, u64 a, u64 b, u64 c) {
  return with_type(type, [&]<class T>(T) -> u64 {
    const T left = from_bits<T>(a);
    const T right = from_bits<T>(b);
    if (op == Op::less) return left < right;
    if (op == Op::less_equal) return left <= right;
    if (op == Op::equal) return left == right;
    if (op == Op::not_equal) return left != right;
    if constexpr (!std::same_as<T, bool>)
      return detail::bits_of(arithmetic(op, left, right, from_bits<T>(c)));
    refuse_operation();
  });
}

u64 cast_bits(Type to, Type from, u64 bits) {
  return with_type(from, [&]<class From>(From) {
    return with_type(to, [&]<class To>(To) -> u64 {
      return detail::bits_of(convert<To>(from_bits<From>(bits)));
    });
  });
}

u64 identity_of(Op op, Type type) {
  if (op == Op::add || op == Op::multiply) return op == Op::multiply;
  return with_type(type, [&]<class T>(T) -> u64 {
    using Limits = std::numeric_limits<T>;
    if constexpr (Integer<T>) return detail::bits_of(op == Op::min ? Limits::max() : Limits::min());
    refuse_operation();
  });
}

int class_of(Type type, u64 bits) {
  if (!detail::is_float(type)) return FP_NORMAL;
  return with_type(type, [&]<class T>(T) { return std::fpclassify(+from_bits<T>(bits)); });
}

}  // namespace tessel::test::fuzz
