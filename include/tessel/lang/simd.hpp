// Simd<T, N> and Mask<N>: vectors that one thread holds. Operators and maths functions work on
// them lane by lane.
#pragma once

#include <tessel/lang/bits.hpp>
#include <tessel/lang/memory.hpp>

namespace tessel {

inline constexpr unsigned max_simd_lanes = 1024;

/// A number of lanes that is chosen while tracing. As a kernel's parameter, it is a trace-time
/// value.
enum class Width : unsigned {};

namespace detail {

/// A new variable of this many lanes. A scalar fills them all.
Handle declare_lanes(Kind kind, unsigned lanes, const Operand& value, SourceLocation where);
Handle pack_lanes(Kind kind, const Operand* values, std::size_t count);
Handle lane_numbers(unsigned lanes, SourceLocation where);
unsigned lane_count(Handle vector);

/// Which lanes a view shows: `rows` runs of `columns` lanes each.
struct Pattern {
  unsigned rows;
  unsigned row_stride;
  unsigned columns;
  unsigned column_stride;

  constexpr std::uint64_t span() const {
    return std::uint64_t{rows - 1} * row_stride + std::uint64_t{columns - 1} * column_stride + 1;
  }
};

Handle view_of(Handle base, const Pattern& pattern, const Index& offset);

/// A view of some entity, which lasts as long as the trace.
template <Any V>
V& refer_as(Handle view) {
  return *new (place_storage(sizeof(V))) V(view);
}

}  // namespace detail

/// `N` values of type `T`, for any `N` from 1 to 1,024. A `Simd<T>` gets its width when it is made.
template <Element T, unsigned N>
class Simd {
  static_assert(N <= max_simd_lanes, "a Simd has at most 1,024 lanes");
  static constexpr detail::Kind kind = detail::kind_of<T>;

 public:
  /// The host type of a lane.
  using Type = T;
  static constexpr unsigned width = N;

  /// Zeros.
  Simd()
    requires(N != any_width)
      : Simd(0) {}

  /// One number in every lane.
  template <Number U>
    requires(N != any_width)
  Simd(const U& value, SourceLocation where = SourceLocation::current())
      : Simd(Width{N}, value, where) {}

  template <Number U = int>
  explicit Simd(Width lanes, const U& value = 0, SourceLocation where = SourceLocation::current())
      : handle_(detail::declare_lanes(kind, checked(lanes), value, where)) {}

  /// A copy, with each lane converted as in C++.
  template <Element U, unsigned M>
    requires(M == N || M == any_width || N == any_width)
  Simd(const Simd<U, M>& other, SourceLocation where = SourceLocation::current())
      : handle_(detail::declare_lanes(kind, N, detail::operand_of(other), where)) {}
  Simd(const Simd& other, SourceLocation where = SourceLocation::current())
      : handle_(detail::declare_lanes(kind, N, detail::operand_of(other), where)) {}

  /// One number for each lane: `Simd<float, 3>(x, y, 0)`.
  template <Number... U>
    requires(sizeof...(U) > 1 && (sizeof...(U) == N || N == any_width))
  Simd(const U&... values) : Simd(std::array<detail::Operand, sizeof...(U)>{values...}, 0) {}

  /// The numbers of a host array.
  template <Number U, std::size_t M>
    requires(M == N || N == any_width)
  Simd(const std::array<U, M>& values)
      : Simd(operands(values.data(), std::make_index_sequence<M>()), 0) {}
  template <Number U, std::size_t M>
    requires(M == N || N == any_width)
  Simd(const U (&values)[M]) : Simd(operands(+values, std::make_index_sequence<M>()), 0) {}

  explicit Simd(detail::Handle handle) : handle_(handle) {}

  template <Numbers U>
  Simd& operator=(U value) {
    static_assert(detail::widths_agree<Simd, U>);
    detail::assign(handle_, detail::operand_of(value));
    return *this;
  }
  Simd& operator=(Simd value) {
    detail::assign(handle_, detail::operand_of(value));
    return *this;
  }

  /// `first`, `first + step` and so on.
  template <Number F = int, Number S = int>
    requires(N != any_width)
  static Simd iota(const F& first = 0, const S& step = 1,
                   SourceLocation where = SourceLocation::current()) {
    return iota(Width{N}, first, step, where);
  }

  template <Number F = int, Number S = int>
  static Simd iota(Width lanes, const F& first = 0, const S& step = 1,
                   SourceLocation where = SourceLocation::current()) {
    // The products must not wrap where the lanes would not.
    using Wide =
        std::conditional_t<sizeof(T) == 8, T,
                           std::conditional_t<FloatElement<T> && detail::Whole<S>, float, int>>;
    const Simd<int, N> numbers(detail::lane_numbers(checked(lanes), where));
    return Simd(cast<T>(first + cast<Wide>(numbers) * step).handle());
  }

  /// The number of lanes.
  unsigned size() const { return detail::lane_count(handle_); }

  /// A lane itself: copy it to read it, and assign to it to change it.
  Val<T>& operator[](const detail::Index& lane) {
    return detail::refer_as<Val<T>>(detail::view_of(handle_, {1, 0, 1, 0}, lane));
  }
  const Val<T>& operator[](const detail::Index& lane) const {
    return detail::refer_as<Val<T>>(detail::view_of(handle_, {1, 0, 1, 0}, lane));
  }

  template <std::same_as<bool> B>
  explicit operator B() const {
    static_assert(
        detail::refused<B>,
        "a Simd or a Mask has many lanes; test any(mask) or all(mask) with If, or use select");
    return false;
  }

  detail::Handle handle() const { return handle_; }

 private:
  /// A width that differs from the type's, or is zero, becomes one that the tracer refuses.
  static unsigned checked(Width lanes) {
    const auto count = static_cast<unsigned>(lanes);
    return count != 0 && (N == any_width || count == N) ? count : detail::no_lanes;
  }

  template <Number U, std::size_t... I>
  static std::array<detail::Operand, sizeof...(I)> operands(const U* values,
                                                            std::index_sequence<I...>) {
    return {values[I]...};
  }

  template <std::size_t M>
  Simd(const std::array<detail::Operand, M>& values, int)
      : handle_(detail::pack_lanes(kind, values.data(), M)) {}

  detail::Handle handle_;
};

/// A `bool` in each lane. Comparisons of `Simd` values give it.
template <unsigned N = any_width>
using Mask = Simd<bool, N>;

namespace detail {

enum class Census : std::uint8_t { count, first, any, all };

Handle census(Census what, Handle mask);
Handle mask_to_words(Handle mask);
Handle words_to_mask(const Operand& words, unsigned lanes, SourceLocation where);
Handle reduce_lanes(Operation operation, Kind kind, const Operand& vector);
Handle concatenate_lanes(const Operand& a, const Operand& b);
Handle permute_lanes(const Operand& vector, const Operand& indices, SourceLocation where);
Handle compress_lanes(const Operand& vector, const Operand& mask);
Handle dot4(const Operand& a, const Operand& b, const Operand& sum, SourceLocation where);

template <class T>
concept Byte = std::integral<T> && sizeof(T) == 1 && (!std::same_as<T, bool>);

}  // namespace detail

/// Whether some lane is set; whether all are.
template <unsigned N>
Bool any(const Mask<N>& mask) {
  return Bool(detail::census(detail::Census::any, mask.handle()));
}

template <unsigned N>
Bool all(const Mask<N>& mask) {
  return Bool(detail::census(detail::Census::all, mask.handle()));
}

/// The number of lanes that are set.
template <unsigned N>
U32 count(const Mask<N>& mask) {
  return U32(detail::census(detail::Census::count, mask.handle()));
}

/// The lowest lane that is set, or `mask.size()` if none is.
template <unsigned N>
U32 first_set(const Mask<N>& mask) {
  return U32(detail::census(detail::Census::first, mask.handle()));
}

/// A bit for each lane, with lane 0 lowest: a `U64` for up to 64 lanes, else a `Simd` of them.
template <unsigned N>
auto pack_bits(const Mask<N>& mask) {
  using Words =
      std::conditional_t<N != any_width && N <= 64, U64, Simd<std::uint64_t, (N + 63) / 64>>;
  return Words(detail::mask_to_words(mask.handle()));
}

/// Undoes `pack_bits`. Lanes past the bits that are given are not set.
template <unsigned N, detail::Wholes W>
  requires(N != any_width)
Mask<N> unpack_bits(const W& words, SourceLocation where = SourceLocation::current()) {
  return Mask<N>(detail::words_to_mask(detail::operand_of(words), N, where));
}

template <detail::Wholes W>
Mask<> unpack_bits(const W& words, Width lanes, SourceLocation where = SourceLocation::current()) {
  return Mask<>(
      detail::words_to_mask(detail::operand_of(words), static_cast<unsigned>(lanes), where));
}

#define TESSEL_DETAIL_REDUCTION(name, result, ...)                                                \
  template <Element T, unsigned N>                                                                \
  auto name(const Simd<T, N>& v) {                                                                \
    using enum detail::Op;                                                                        \
    constexpr detail::Kind kind = result;                                                         \
    return detail::ValOf<kind>(detail::reduce_lanes({__VA_ARGS__}, kind, detail::operand_of(v))); \
  }
/// These combine the upper half of the lanes with the lower until one is left, on every device.
TESSEL_DETAIL_REDUCTION(reduce_sum, detail::promoted(detail::kind_of<T>), add, add, fadd)
TESSEL_DETAIL_REDUCTION(reduce_product, detail::promoted(detail::kind_of<T>), mul, mul, fmul)
TESSEL_DETAIL_REDUCTION(reduce_min, detail::kind_of<T>, umin, smin, fmin)
TESSEL_DETAIL_REDUCTION(reduce_max, detail::kind_of<T>, umax, smax, fmax)
#undef TESSEL_DETAIL_REDUCTION

/// `sum` plus, in lane `i`, the products of lanes `4 * i` to `4 * i + 3` of `a` and `b`.
template <detail::Byte A, detail::Byte B, unsigned N, detail::Wholes S = int>
Simd<int, N / 4> dot4(const Simd<A, N>& a, const Simd<B, N>& b, const S& sum = 0,
                      SourceLocation where = SourceLocation::current()) {
  static_assert(N % 4 == 0, "dot4 takes its lanes four at a time");
  static_assert(detail::widths_agree<Simd<int, N / 4>, S>);
  using detail::operand_of;
  return Simd<int, N / 4>(detail::dot4(operand_of(a), operand_of(b), operand_of(sum), where));
}

/// In lane `i`, lane `indices[i]` of `v`. An index out of bounds is an error.
template <Element T, unsigned N, std::integral I, unsigned M>
Simd<T, M> permute(const Simd<T, N>& v, const Simd<I, M>& indices,
                   SourceLocation where = SourceLocation::current()) {
  return Simd<T, M>(
      detail::permute_lanes(detail::operand_of(v), detail::operand_of(indices), where));
}

/// The lanes of each vector in turn.
template <Element T, unsigned N, unsigned M, unsigned... Rest>
auto concatenate(const Simd<T, N>& a, const Simd<T, M>& b, const Simd<T, Rest>&... rest) {
  using Both = Simd<T, N == any_width || M == any_width ? any_width : N + M>;
  const detail::Handle both =
      detail::concatenate_lanes(detail::operand_of(a), detail::operand_of(b));
  if constexpr (sizeof...(Rest) == 0) {
    return Both(both);
  } else {
    return concatenate(Both(both), rest...);
  }
}

/// The lanes that the mask has, in order, and then zeros.
template <Element T, unsigned N, unsigned M>
Simd<T, N> compress(const Simd<T, N>& v, const Mask<M>& mask) {
  static_assert(detail::widths_agree<Simd<T, N>, Mask<M>>);
  return Simd<T, N>(detail::compress_lanes(detail::operand_of(v), detail::operand_of(mask)));
}

/// Replaces the lanes of `v` that the mask has by those of `other`.
template <Element T, unsigned N, Numbers U, unsigned M>
void merge(Simd<T, N>& v, const U& other, const Mask<M>& mask) {
  v = select(mask, cast<T>(other), v);
}

}  // namespace tessel
