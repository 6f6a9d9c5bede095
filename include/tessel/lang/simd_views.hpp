// Views of some lanes of a Simd or a Mask.
//
// A view is a reference to a Simd: `auto&` keeps it, `auto` copies its lanes, and assigning to it
// changes its base. The right side of an assignment is read whole first, so the two may overlap.
#pragma once

#include <tessel/lang/simd.hpp>

namespace tessel {
namespace detail {

Handle recast_view(Handle base, Kind kind, SourceLocation where);
/// Checks that `reach` rows or columns from `first` on lie within `extent`. Gives `first` as a U32.
Handle checked_position(const Index& first, std::uint64_t reach, unsigned extent, const char* what);

/// A reference to a Simd of any constness, or a temporary one.
template <class V>
concept Viewable = Vector<std::remove_cvref_t<V>>;

template <Viewable V>
inline constexpr unsigned viewed_width = std::remove_cvref_t<V>::width;

/// Only what is itself a variable or a view of one can be changed through a view.
template <Viewable V, unsigned N, Element T = LaneOf<std::remove_cvref_t<V>>>
using ViewOf =
    std::conditional_t<std::same_as<V, std::remove_cvref_t<V>&>, Simd<T, N>, const Simd<T, N>>&;

template <Viewable V, Pattern P, unsigned Offset = 0>
ViewOf<V, P.rows * P.columns> view(Handle base, const Index& offset) {
  static_assert(P.rows > 0 && P.columns > 0, "a view needs at least one lane");
  static_assert(viewed_width<V> == any_width || Offset + P.span() <= viewed_width<V>,
                "this view reaches past the last lane of its base");
  return refer_as<Simd<LaneOf<std::remove_cvref_t<V>>, P.rows * P.columns>>(
      view_of(base, P, offset));
}

}  // namespace detail

/// `Count` lanes that lie `Stride` apart, from `offset` on.
template <unsigned Count, unsigned Stride = 1, detail::Viewable V>
auto& strided(V&& v, const detail::Index& offset) {
  return detail::view<V, {1, 0, Count, Stride}>(v.handle(), offset);
}

/// The same with a constant offset, which is checked when the program is compiled.
template <unsigned Count, unsigned Stride = 1, unsigned Offset = 0, detail::Viewable V>
auto& strided(V&& v, SourceLocation where = SourceLocation::current()) {
  return detail::view<V, {1, 0, Count, Stride}, Offset>(v.handle(), {Offset, where});
}

/// The same bytes as lanes of another type.
template <Element U, detail::Viewable V>
auto& bit_cast_view(V&& v, SourceLocation where = SourceLocation::current()) {
  using T = detail::LaneOf<std::remove_cvref_t<V>>;
  static_assert(!std::same_as<T, bool> && !std::same_as<U, bool>,
                "a Mask has no bytes; use pack_bits or cast");
  constexpr unsigned bytes = detail::viewed_width<V> * sizeof(T);
  static_assert(bytes % sizeof(U) == 0, "these bytes are no whole number of the new lanes");
  constexpr unsigned lanes = bytes / sizeof(U);
  const detail::Handle view = detail::recast_view(v.handle(), detail::kind_of<U>, where);
  return static_cast<detail::ViewOf<V, lanes, U>>(detail::refer_as<Simd<U, lanes>>(view));
}

/// The lanes of a `V` as rows and columns, one row after another. `as_matrix` makes it.
template <detail::Viewable V, unsigned Rows, unsigned Columns>
class SimdMatrix {
  static_assert(Rows * Columns == detail::viewed_width<V>,
                "the rows and columns must have all the lanes");

 public:
  explicit SimdMatrix(detail::Handle base) : base_(base) {}

  auto& row(const detail::Index& y) const { return part<1, 0, Columns, 1>(y, {0, y.where}); }
  auto& column(const detail::Index& x) const { return part<Rows, 1, 1, 0>({0, x.where}, x); }

  /// `Height` rows that lie `RowStride` apart, and `Length` columns that lie `ColumnStride` apart.
  template <unsigned Height, unsigned RowStride, unsigned Length, unsigned ColumnStride>
  auto& part(const detail::Index& y, const detail::Index& x) const {
    constexpr std::uint64_t down = detail::Pattern{1, 0, Height, RowStride}.span();
    constexpr std::uint64_t across = detail::Pattern{1, 0, Length, ColumnStride}.span();
    static_assert(down <= Rows && across <= Columns,
                  "this view reaches past the last row or column of its base");
    constexpr detail::Pattern pattern{Height, RowStride * Columns, Length, ColumnStride};
    const U32 top(detail::checked_position(y, down, Rows, "row"));
    const U32 left(detail::checked_position(x, across, Columns, "column"));
    if (y.value.on_host && x.value.on_host) {
      return detail::view<V, pattern>(base_, {y.value.bits * Columns + x.value.bits, y.where});
    }
    return detail::view<V, pattern>(base_, {top * Columns + left, y.where});
  }

 private:
  detail::Handle base_;
};

template <unsigned Rows, unsigned Columns, detail::Viewable V>
SimdMatrix<V, Rows, Columns> as_matrix(V&& v) {
  return SimdMatrix<V, Rows, Columns>(v.handle());
}

/// The two-dimensional `strided`, from row `y` and column `x` on.
template <unsigned Height, unsigned RowStride, unsigned Length, unsigned ColumnStride,
          detail::Viewable V, unsigned Rows, unsigned Columns>
auto& strided(const SimdMatrix<V, Rows, Columns>& matrix, const detail::Index& y,
              const detail::Index& x) {
  return matrix.template part<Height, RowStride, Length, ColumnStride>(y, x);
}

/// `Times` copies of `strided<Count, Stride>`, of which each starts `Step` lanes after the last.
template <unsigned Times, unsigned Step, unsigned Count, unsigned Stride = 1, Element T, unsigned N>
Simd<T, Times * Count> replicate(const Simd<T, N>& v, const detail::Index& offset) {
  return {detail::view<const Simd<T, N>&, {Times, Step, Count, Stride}>(v.handle(), offset),
          offset.where};
}

/// All the lanes, `Times` over.
template <unsigned Times, Element T, unsigned N>
Simd<T, Times * N> replicate(const Simd<T, N>& v,
                             SourceLocation where = SourceLocation::current()) {
  using Copies = Simd<T, Times * N>;
  return {
      detail::refer_as<Copies>(detail::view_of(v.handle(), {Times, 0, v.size(), 1}, {0, where})),
      where};
}

}  // namespace tessel
