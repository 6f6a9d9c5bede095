// The functions of <bit>, and saturating arithmetic, on device integers. For the former, a signed
// value counts as its bits.
#pragma once

#include <tessel/lang/math.hpp>

namespace tessel {
namespace detail {

template <class X>
concept Bits = Lanewise<X> && std::integral<LaneOf<X>> && (!std::same_as<LaneOf<X>, bool>);

template <Bits X>
inline constexpr int width = 8 * sizeof(LaneOf<X>);

/// The unsigned type in which the IR computes on an `X`, and the bits that it has to spare.
template <Bits X>
using Word = std::conditional_t<width<X> == 64, std::uint64_t, std::uint32_t>;
template <Bits X>
inline constexpr int spare = 8 * static_cast<int>(sizeof(Word<X>)) - width<X>;

template <Bits X>
auto to_word(const X& x) {
  return cast<Word<X>>(cast<std::make_unsigned_t<LaneOf<X>>>(x));
}

template <Bits X>
auto on_word(Op op, const X& x) {
  return compute<kind_of<Word<X>>>(op, detail::to_word(x));
}

/// The exact result, brought into the range of `kind`. A host operand may lie outside that range,
/// unless `kind` has 64 bits.
Handle saturating(Operation operation, Kind kind, const Operand& a, const Operand& b);
Handle saturate(Kind kind, const Operand& value);

/// The type of the device operands, which must agree.
template <Wholes A, Wholes B>
inline constexpr Kind saturating_kind = Lanewise<A> ? type_of<A>.kind : type_of<B>.kind;

}  // namespace detail

template <detail::Bits X>
auto popcount(const X& x) {
  return cast<int>(detail::on_word(detail::Op::popcount, x));
}

template <detail::Bits X>
auto countl_zero(const X& x) {
  return cast<int>(detail::on_word(detail::Op::leading_zeros, x)) - detail::spare<X>;
}

template <detail::Bits X>
auto countr_zero(const X& x) {
  return min(cast<int>(detail::on_word(detail::Op::trailing_zeros, x)), detail::width<X>);
}

template <detail::Bits X>
auto countl_one(const X& x) {
  return countl_zero(cast<detail::LaneOf<X>>(~x));
}

template <detail::Bits X>
auto countr_one(const X& x) {
  return countr_zero(cast<detail::LaneOf<X>>(~x));
}

template <detail::Bits X>
auto bit_width(const X& x) {
  return detail::width<X> - countl_zero(x);
}

template <detail::Bits X>
auto has_single_bit(const X& x) {
  return popcount(x) == 1;
}

template <detail::Bits X>
auto bit_floor(const X& x) {
  return cast<detail::LaneOf<X>>(select(x == 0, 0, detail::Word<X>{1} << (bit_width(x) - 1)));
}

/// The least power of two that is at least `x`; 0 if that does not fit.
template <detail::Bits X>
auto bit_ceil(const X& x) {
  using T = detail::LaneOf<X>;
  return cast<T>(
      select(detail::to_word(x) <= 1, 1, detail::to_word(bit_floor(cast<T>(x - 1))) * 2));
}

template <detail::Bits X, detail::Wholes N>
auto rotl(const X& x, const N& count) {
  const auto word = detail::to_word(x);
  const auto left = cast<unsigned>(count) % detail::width<X>;
  return cast<detail::LaneOf<X>>(word << left | word >> ((0 - left) % detail::width<X>));
}

template <detail::Bits X, detail::Wholes N>
auto rotr(const X& x, const N& count) {
  return rotl(x, 0 - cast<unsigned>(count));
}

template <detail::Bits X>
auto byteswap(const X& x) {
  const auto word = detail::to_word(x);
  auto swapped = word & 0U;
  for (int bit = 0; bit < detail::width<X>; bit += 8) {
    swapped |= (word >> bit & 0xff) << (detail::width<X> - 8 - bit);
  }
  return cast<detail::LaneOf<X>>(swapped);
}

/// The bits in the opposite order.
template <detail::Bits X>
auto bit_reverse(const X& x) {
  return cast<detail::LaneOf<X>>(detail::on_word(detail::Op::bit_reverse, x) >> detail::spare<X>);
}

/// The upper half of the product, taken at twice the width of `a * b`.
template <detail::Wholes A, detail::Wholes B>
  requires detail::Traced<A, B>
auto mul_high(const A& a, const B& b) {
  using enum detail::Op;
  return detail::compute<detail::arithmetic_kind<A, B>>({umul_high, smul_high, smul_high}, a, b);
}

#define TESSEL_DETAIL_SATURATING(name, ...)                                                     \
  template <detail::Wholes A, detail::Wholes B>                                                 \
    requires(detail::Bits<A> || detail::Bits<B>)                                                \
  auto name(const A& a, const B& b) {                                                           \
    using enum detail::Op;                                                                      \
    constexpr detail::Kind kind = detail::saturating_kind<A, B>;                                \
    static_assert(kind == detail::saturating_kind<B, A>, #name " needs values of one type");    \
    return detail::Like<detail::TypeOf<kind>, A, B>(                                            \
        detail::saturating({__VA_ARGS__}, kind, detail::operand_of(a), detail::operand_of(b))); \
  }
/// The sum or the difference, or the nearest value that the operands' type holds. They are not
/// promoted.
TESSEL_DETAIL_SATURATING(add_sat, uadd_saturate, sadd_saturate, sadd_saturate)
TESSEL_DETAIL_SATURATING(sub_sat, usub_saturate, ssub_saturate, ssub_saturate)
#undef TESSEL_DETAIL_SATURATING

/// The nearest value that an integer type holds. A float is truncated first, and NaN gives 0.
template <std::integral T, detail::Lanewise X>
  requires(Element<T> && !std::same_as<T, bool>)
auto saturate_cast(const X& x) {
  return detail::Like<T, X>(detail::saturate(detail::kind_of<T>, detail::operand_of(x)));
}

}  // namespace tessel
