// Functions and matrices of a SIMD-group of 32 lanes.
#pragma once

namespace metal {

inline uint __lane() { return __stand_in_index(12) % 32; }

template <class T>
constexpr bool __crosses_lanes() {
  return __is_real<T>() || (__is_integer<T>() && sizeof(T) < 8);
}

template <class T>
T __read_lane(T value, uint lane, ulong uniform) {
  return __from_bits<T>(__gather(__bits_of(value), uniform).values[lane < 32 ? lane : 63]);
}

#define __SHUFFLE(name, source, uniform)                                  \
  template <class T>                                                      \
  __If<__crosses_lanes<T>(), T> name(T value, ushort n) {                 \
    return __read_lane(value, source, uniform);                           \
  }                                                                       \
  template <class T, int N>                                               \
  __If<__crosses_lanes<T>(), vec<T, N>> name(vec<T, N> value, ushort n) { \
    for (int i = 0; i < N; ++i) value[i] = name(value[i], n);             \
    return value;                                                         \
  }
__SHUFFLE(simd_shuffle, n, 0)
__SHUFFLE(simd_broadcast, n, n)
__SHUFFLE(simd_shuffle_xor, __lane() ^ n, n)
__SHUFFLE(simd_shuffle_up, __lane() < n ? __lane() : __lane() - n, n)
__SHUFFLE(simd_shuffle_down, __lane() + n < 32 ? __lane() + n : __lane(), n)

/// Combines the values of the active ones among `lanes`, or gives `none`.
#define __REDUCTION(name, allowed, lanes, combined, none)     \
  template <class T>                                          \
  __If<__crosses_lanes<T>() && allowed, T> name(T value) {    \
    const __Gathered& all = __gather(__bits_of(value));       \
    ulong rest = all.active & (lanes);                        \
    if (rest == 0) return none;                               \
    T a = __from_bits<T>(all.values[__builtin_ctzl(rest)]);   \
    while (rest &= rest - 1) {                                \
      T b = __from_bits<T>(all.values[__builtin_ctzl(rest)]); \
      a = combined;                                           \
    }                                                         \
    return a;                                                 \
  }                                                           \
  __LIFT_1(name)
__REDUCTION(simd_broadcast_first, true, -all.active, b, 0)
__REDUCTION(simd_sum, true, ~0ul, a + b, 0)
__REDUCTION(simd_product, true, ~0ul, a* b, 1)
__REDUCTION(simd_min, true, ~0ul, min(a, b), 0)
__REDUCTION(simd_max, true, ~0ul, max(a, b), 0)
__REDUCTION(simd_and, __is_integer<T>(), ~0ul, a& b, 0)
__REDUCTION(simd_or, __is_integer<T>(), ~0ul, a | b, 0)
__REDUCTION(simd_xor, __is_integer<T>(), ~0ul, a ^ b, 0)
__REDUCTION(simd_prefix_inclusive_sum, true, (2ul << __lane()) - 1, a + b, 0)
__REDUCTION(simd_prefix_exclusive_sum, true, (1ul << __lane()) - 1, a + b, 0)
__REDUCTION(simd_prefix_inclusive_product, true, (2ul << __lane()) - 1, a* b, 1)
__REDUCTION(simd_prefix_exclusive_product, true, (1ul << __lane()) - 1, a* b, 1)

class simd_vote {
 public:
  using vote_t = ulong;
  constexpr explicit simd_vote(vote_t lanes = 0) : __lanes(lanes) {}
  constexpr explicit operator vote_t() const { return __lanes; }
  bool all() const { return uint(__lanes) == ~0u; }
  bool any() const { return uint(__lanes) != 0; }

 private:
  vote_t __lanes;
};

inline simd_vote simd_ballot(bool vote) { return simd_vote(__gather(vote).nonzero); }
inline simd_vote simd_active_threads_mask() { return simd_ballot(true); }
inline bool simd_any(bool vote) { return __gather(vote).nonzero != 0; }
inline bool simd_all(bool vote) { return !simd_any(!vote); }
inline bool simd_is_first() { return __builtin_ctzl(__gather(0).active) == __lane(); }

/// Metal leaves the layout open. Here lane n holds elements 2n and 2n + 1, counted by rows.
template <class T, int Columns, int Rows = Columns>
struct simdgroup_matrix {
  static_assert(__is_one_of<T, half, float, bfloat>() && Columns == 8 && Rows == 8,
                "a simdgroup_matrix is 8 by 8, of half, float or bfloat");
  T __first, __second;

  simdgroup_matrix() = default;
  explicit simdgroup_matrix(T diagonal)
      : __first(2 * __lane() % 9 == 0 ? diagonal : T(0)),
        __second((2 * __lane() + 1) % 9 == 0 ? diagonal : T(0)) {}
};
using simdgroup_half8x8 = simdgroup_matrix<half, 8, 8>;
using simdgroup_float8x8 = simdgroup_matrix<float, 8, 8>;
using simdgroup_bfloat8x8 = simdgroup_matrix<bfloat, 8, 8>;

template <class T, int Columns, int Rows = Columns, class U>
simdgroup_matrix<T, Columns, Rows> make_filled_simdgroup_matrix(U value) {
  simdgroup_matrix<T, Columns, Rows> filled;
  filled.__first = filled.__second = value;
  return filled;
}

/// Where this lane's first element lies, once all lanes are seen to name the same tile.
inline ulong __element_of(ulong address, ulong stride, ulong2 origin, bool transpose) {
  ulong corner = origin.y * stride + origin.x;
  __stand_in_whole_warp(0, address + (corner << 20) + (stride << 44) + (ulong(transpose) << 63));
  uint lane = __lane();
  return corner + (transpose ? lane % 4 * 2 * stride + lane / 4 : lane / 4 * stride + lane % 4 * 2);
}

#define __MATRIX_MOVES(space)                                                                   \
  template <class T>                                                                            \
  void simdgroup_load(thread simdgroup_matrix<T, 8, 8>& tile, const space T* source,            \
                      ulong stride = 8, ulong2 origin = ulong2(0, 0), bool transpose = false) { \
    source += __element_of(ulong(source), stride, origin, transpose);                           \
    tile.__first = source[0];                                                                   \
    tile.__second = source[transpose ? stride : 1];                                             \
  }                                                                                             \
  template <class T>                                                                            \
  void simdgroup_store(simdgroup_matrix<T, 8, 8> tile, space T* target, ulong stride = 8,       \
                       ulong2 origin = ulong2(0, 0), bool transpose = false) {                  \
    target += __element_of(ulong(target), stride, origin, transpose);                           \
    target[0] = tile.__first;                                                                   \
    target[transpose ? stride : 1] = tile.__second;                                             \
  }
__MATRIX_MOVES(device)
__MATRIX_MOVES(threadgroup)

template <class D, class A, class B, class C>
void simdgroup_multiply_accumulate(thread simdgroup_matrix<D, 8, 8>& d, simdgroup_matrix<A, 8, 8> a,
                                   simdgroup_matrix<B, 8, 8> b, simdgroup_matrix<C, 8, 8> c) {
  ulong sums =
      __stand_in_multiply(0, a.__first, a.__second, b.__first, b.__second, c.__first, c.__second);
  d.__first = D(as_type<float>(uint(sums)));
  d.__second = D(as_type<float>(uint(sums >> 32)));
}

template <class D, class A, class B>
void simdgroup_multiply(thread simdgroup_matrix<D, 8, 8>& d, simdgroup_matrix<A, 8, 8> a,
                        simdgroup_matrix<B, 8, 8> b) {
  simdgroup_multiply_accumulate(d, a, b, make_filled_simdgroup_matrix<float, 8, 8>(0.0f));
}

}  // namespace metal
