// The functions of <bit> on device integers. A signed value counts as its bits.
#pragma once

#include <tessel/lang/math.hpp>

namespace tessel {
namespace detail {

template <class T>
concept Bits = Element<T> && std::integral<T> && !std::same_as<T, bool>;

template <Bits T>
inline constexpr int width = 8 * sizeof(T);

/// The unsigned type in which the IR computes on a `T`, and the bits that it has to spare.
template <Bits T>
using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
template <Bits T>
inline constexpr int spare = width<Word<T>> - width<T>;

template <Bits T>
Val<Word<T>> to_word(const Val<T>& x) {
  return cast<Word<T>>(cast<std::make_unsigned_t<T>>(x));
}

template <Bits T>
Val<Word<T>> on_word(Op op, const Val<T>& x) {
  return compute<kind_of<Word<T>>>(op, to_word(x));
}

}  // namespace detail

template <detail::Bits T>
I32 popcount(const Val<T>& x) {
  return cast<int>(detail::on_word(detail::Op::popcount, x));
}

template <detail::Bits T>
I32 countl_zero(const Val<T>& x) {
  return cast<int>(detail::on_word(detail::Op::leading_zeros, x)) - detail::spare<T>;
}

template <detail::Bits T>
I32 countr_zero(const Val<T>& x) {
  return min(cast<int>(detail::on_word(detail::Op::trailing_zeros, x)), detail::width<T>);
}

template <detail::Bits T>
I32 countl_one(const Val<T>& x) {
  return countl_zero(cast<T>(~x));
}

template <detail::Bits T>
I32 countr_one(const Val<T>& x) {
  return countr_zero(cast<T>(~x));
}

template <detail::Bits T>
I32 bit_width(const Val<T>& x) {
  return detail::width<T> - countl_zero(x);
}

template <detail::Bits T>
Bool has_single_bit(const Val<T>& x) {
  return popcount(x) == 1;
}

template <detail::Bits T>
Val<T> bit_floor(const Val<T>& x) {
  return cast<T>(select(x == 0, 0, detail::Word<T>{1} << (bit_width(x) - 1)));
}

/// The least power of two that is at least `x`; 0 if that does not fit.
template <detail::Bits T>
Val<T> bit_ceil(const Val<T>& x) {
  return cast<T>(
      select(detail::to_word(x) <= 1, 1, detail::to_word(bit_floor(cast<T>(x - 1))) * 2));
}

template <detail::Bits T, detail::Whole N>
Val<T> rotl(const Val<T>& x, const N& count) {
  const auto word = detail::to_word(x);
  const U32 left = cast<unsigned>(count) % detail::width<T>;
  return cast<T>(word << left | word >> ((0 - left) % detail::width<T>));
}

template <detail::Bits T, detail::Whole N>
Val<T> rotr(const Val<T>& x, const N& count) {
  return rotl(x, 0 - cast<unsigned>(count));
}

template <detail::Bits T>
Val<T> byteswap(const Val<T>& x) {
  const auto word = detail::to_word(x);
  Val<detail::Word<T>> swapped;
  for (int bit = 0; bit < detail::width<T>; bit += 8) {
    swapped |= (word >> bit & 0xff) << (detail::width<T> - 8 - bit);
  }
  return cast<T>(swapped);
}

/// The bits in the opposite order.
template <detail::Bits T>
Val<T> bit_reverse(const Val<T>& x) {
  return cast<T>(detail::on_word(detail::Op::bit_reverse, x) >> detail::spare<T>);
}

/// The upper half of the product, taken at twice the width of `a * b`.
template <detail::Whole A, detail::Whole B>
  requires detail::Traced<A, B>
auto mul_high(const A& a, const B& b) {
  using enum detail::Op;
  return detail::compute<detail::arithmetic_kind<A, B>>({umul_high, smul_high, smul_high}, a, b);
}

}  // namespace tessel
