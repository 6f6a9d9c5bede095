// Moving a Simd to and from a slice, an array or an array field.
//
// Only the lanes that take part must be in bounds. If one is not, none touches memory. Lanes are
// converted as in C++, so a Mask is stored as 0 and 1, and any other number loads into one as true.
#pragma once

#include <tessel/lang/atomic.hpp>
#include <tessel/lang/simd.hpp>

namespace tessel {
namespace detail {

template <class S>
concept NumberRun = Element<typename std::remove_cvref_t<S>::Type> && requires(S& run) {
  { run.as_slice() };
};

template <NumberRun S>
using RunElement = typename std::remove_cvref_t<S>::Type;

template <class S>
concept WritableRun = NumberRun<S> && requires(S& run) { run[0] = 0; };

/// Which lanes of a block access take part.
struct Taking {
  /// Null for all.
  const Handle* mask = nullptr;
  /// Whether those past the end are left out.
  bool stops_at_end = false;
};

Handle load_lanes(Handle slice, const Index& offset, unsigned lanes, Taking taking,
                  const Operand& other);
void store_lanes(Handle slice, const Index& offset, const Operand& values, Taking taking);
Handle gather_lanes(Handle slice, const Operand& indices, const Operand& mask, const Operand& other,
                    SourceLocation where);
void scatter_lanes(Handle slice, const Operand& indices, const Operand& values, const Operand& mask,
                   SourceLocation where);
Handle atomic_lanes(Op op, Operation combine, Handle slice, const Operand& indices,
                    std::initializer_list<Operand> operands, const Operand& mask, MemoryOrder order,
                    Scope scope);

}  // namespace detail

/// `N` elements from `offset` on.
template <unsigned N, detail::NumberRun S>
  requires(N != any_width)
auto load(const S& from, const detail::Index& offset) {
  return Simd<detail::RunElement<S>, N>(detail::load_lanes(from.handle(), offset, N, {}, 0));
}

template <detail::NumberRun S>
auto load(const S& from, const detail::Index& offset, Width lanes) {
  return Simd<detail::RunElement<S>>(
      detail::load_lanes(from.handle(), offset, static_cast<unsigned>(lanes), {}, 0));
}

/// The lanes that the mask has. The rest are those of `other`.
template <unsigned N = any_width, detail::NumberRun S, unsigned M, Numbers O = int>
  requires(N == M || N == any_width)
auto load(const S& from, const detail::Index& offset, const Mask<M>& mask, const O& other = 0) {
  const detail::Handle lanes_set = mask.handle();
  return detail::Like<detail::RunElement<S>, Mask<M>, O>(detail::load_lanes(
      from.handle(), offset, mask.size(), {&lanes_set}, detail::operand_of(other)));
}

/// The lanes that lie within the slice. The rest are those of `other`.
template <unsigned N, detail::NumberRun S, Numbers O = int>
  requires(N != any_width)
auto load_tail(const S& from, const detail::Index& offset, const O& other = 0) {
  return detail::Like<detail::RunElement<S>, Mask<N>, O>(
      detail::load_lanes(from.handle(), offset, N, {nullptr, true}, detail::operand_of(other)));
}

template <detail::NumberRun S, Numbers O = int>
auto load_tail(const S& from, const detail::Index& offset, Width lanes, const O& other = 0) {
  return Simd<detail::RunElement<S>>(
      detail::load_lanes(from.handle(), offset, static_cast<unsigned>(lanes), {nullptr, true},
                         detail::operand_of(other)));
}

template <detail::WritableRun S, Element T, unsigned N>
void store(S&& to, const detail::Index& offset, const Simd<T, N>& values) {
  detail::store_lanes(to.handle(), offset, detail::operand_of(values), {});
}

/// Stores the lanes that the mask has.
template <detail::WritableRun S, Element T, unsigned N, unsigned M>
void store(S&& to, const detail::Index& offset, const Simd<T, N>& values, const Mask<M>& mask) {
  static_assert(detail::widths_agree<Simd<T, N>, Mask<M>>);
  const detail::Handle lanes_set = mask.handle();
  detail::store_lanes(to.handle(), offset, detail::operand_of(values), {&lanes_set});
}

/// Stores the lanes that lie within the slice.
template <detail::WritableRun S, Element T, unsigned N>
void store_tail(S&& to, const detail::Index& offset, const Simd<T, N>& values) {
  detail::store_lanes(to.handle(), offset, detail::operand_of(values), {nullptr, true});
}

/// In lane `i`, `from[indices[i]]` if the mask has it, and else that of `other`.
template <detail::NumberRun S, std::integral I, unsigned N, Numbers M = bool, Numbers O = int>
auto gather(const S& from, const Simd<I, N>& indices, const M& mask = true, const O& other = 0,
            SourceLocation where = SourceLocation::current()) {
  using detail::operand_of;
  return detail::Like<detail::RunElement<S>, Simd<I, N>, M, O>(detail::gather_lanes(
      from.handle(), operand_of(indices), operand_of(mask), operand_of(other), where));
}

/// Stores each lane that the mask has at its index. Of lanes with the same index, the last stays.
template <detail::WritableRun S, std::integral I, unsigned N, Numbers V, Numbers M = bool>
void scatter(S&& to, const Simd<I, N>& indices, const V& values, const M& mask = true,
             SourceLocation where = SourceLocation::current()) {
  using detail::operand_of;
  static_assert(detail::widths_agree<Simd<I, N>, V, M>);
  detail::scatter_lanes(to.handle(), operand_of(indices), operand_of(values), operand_of(mask),
                        where);
}

#define TESSEL_DETAIL_ATOMIC(name, constraint, ...)                                          \
  template <detail::WritableRun S, std::integral I, unsigned N, Numbers V, Numbers M = bool> \
    requires AtomicElement<detail::RunElement<S>> && constraint<detail::RunElement<S>>       \
  auto name(S&& in, const Simd<I, N>& indices, const V& values, const M& mask = true,        \
            MemoryOrder order = MemoryOrder::relaxed, Scope scope = Scope::device) {         \
    using enum detail::Op;                                                                   \
    using detail::operand_of;                                                                \
    return detail::Like<detail::RunElement<S>, Simd<I, N>, V, M>(                            \
        detail::atomic_lanes(atomic_update, {__VA_ARGS__}, in.handle(), operand_of(indices), \
                             {operand_of(values)}, operand_of(mask), order, scope));         \
  }
/// One atomic operation for each lane that the mask has, from the lowest up. They give the old
/// values, and zero in the other lanes.
TESSEL_DETAIL_ATOMIC_UPDATES(TESSEL_DETAIL_ATOMIC)
#undef TESSEL_DETAIL_ATOMIC

template <detail::WritableRun S, std::integral I, unsigned N, Numbers E, Numbers D,
          Numbers M = bool>
  requires AtomicElement<detail::RunElement<S>>
auto atomic_compare_exchange(S&& in, const Simd<I, N>& indices, const E& expected, const D& desired,
                             const M& mask = true, MemoryOrder order = MemoryOrder::relaxed,
                             Scope scope = Scope::device) {
  using detail::operand_of;
  return detail::Like<detail::RunElement<S>, Simd<I, N>, E, D, M>(detail::atomic_lanes(
      detail::Op::compare_exchange, detail::Op::store, in.handle(), operand_of(indices),
      {operand_of(expected), operand_of(desired)}, operand_of(mask), order, scope));
}

template <detail::NumberRun S, std::integral I, unsigned N, Numbers M = bool>
  requires AtomicElement<detail::RunElement<S>>
auto atomic_load(const S& in, const Simd<I, N>& indices, const M& mask = true,
                 MemoryOrder order = MemoryOrder::relaxed, Scope scope = Scope::device) {
  return detail::Like<detail::RunElement<S>, Simd<I, N>, M>(detail::atomic_lanes(
      detail::Op::atomic_load, detail::Op::store, in.handle(), detail::operand_of(indices), {},
      detail::operand_of(mask), order, scope));
}

template <detail::WritableRun S, std::integral I, unsigned N, Numbers V, Numbers M = bool>
  requires AtomicElement<detail::RunElement<S>>
void atomic_store(S&& in, const Simd<I, N>& indices, const V& values, const M& mask = true,
                  MemoryOrder order = MemoryOrder::relaxed, Scope scope = Scope::device) {
  using detail::operand_of;
  detail::atomic_lanes(detail::Op::atomic_store, detail::Op::store, in.handle(),
                       operand_of(indices), {operand_of(values)}, operand_of(mask), order, scope);
}

}  // namespace tessel
