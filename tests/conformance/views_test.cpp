// Views and rearrangements of Simd values and of masks, against a scalar model.
#include <cstring>

#include "conformance/simd_model.hpp"

namespace tessel::test {
namespace {

/// How many lanes a view of stride 2 takes, and one of stride 1.
template <unsigned N>
constexpr unsigned third = (N + 2) / 3;
template <unsigned N>
constexpr unsigned most = N - N / 4;

template <class T, unsigned N>
auto through_views(Simd<T, N> v, Simd<T, N> w, U32 offset, U32 inner) {
  constexpr unsigned count = third<N>;
  Simd<T, N> written = v;
  Simd<T, N> fixed = v;
  Simd<T, N> shifted = v;
  Simd<T, N> nested = v;
  auto& view = strided<count, 2>(written, offset);
  const auto before = view;
  view = strided<count>(w);
  strided<count, 2, N / 4>(fixed) ^= strided<count, 3>(w);
  strided<most<N>, 1, N / 4>(shifted) = strided<most<N>>(shifted);
  strided<(count + 1) / 2>(strided<count, 2>(nested, offset), inner) = w[0];
  return std::tuple(before, written, Simd<T, count>(view), fixed, shifted, nested,
                    Val<T>(strided<count, 2>(v, offset)[inner]));
}

template <class T, unsigned N>
void check_views_of(const Device& device) {
  constexpr unsigned count = third<N>;
  const auto model = [](const std::array<T, N>& v, const std::array<T, N>& w, u32 offset,
                        u32 inner) {
    std::array<T, count> before{};
    std::array<T, count> after{};
    std::array<T, N> written = v, fixed = v, shifted = v, nested = v;
    for (u32 i = 0; i < count; ++i) {
      before[i] = v[offset + 2 * i];
      after[i] = written[offset + 2 * i] = w[i];
      fixed[N / 4 + 2 * i] = static_cast<T>(fixed[N / 4 + 2 * i] ^ w[3 * i]);
    }
    for (u32 i = 0; i < most<N>; ++i) shifted[N / 4 + i] = v[i];
    for (u32 i = 0; i < (count + 1) / 2; ++i) nested[offset + 2 * (inner + i)] = w[0];
    return std::tuple(before, written, after, fixed, shifted, nested, v[offset + 2 * inner]);
  };
  expect_model(device, through_views<T, N>, model, random_lanes<T, N>(1), random_lanes<T, N>(2),
               offsets_up_to(N + 1 - 2 * count), offsets_up_to(count / 2));
}

template <unsigned N>
void check_views(const Device& device) {
  check_views_of<i16, N>(device);
  check_views_of<bool, N>(device);
}
TESSEL_TEST_AT_EACH_WIDTH(StridedViews, check_views)

/// 67 lanes make one row.
template <unsigned N>
constexpr unsigned rows = N % 4 == 0 ? 4 : 1;

template <class T, unsigned N>
auto through_matrix(Simd<T, N> v, Simd<T, N> w, U32 y, U32 x) {
  constexpr unsigned columns = N / rows<N>;
  const auto from = as_matrix<rows<N>, columns>(std::as_const(w));
  const auto to = as_matrix<rows<N>, columns>(v);
  to.row(y) = from.row(0);
  to.column(x) = from.column(columns - 1);
  constexpr unsigned height = (rows<N> + 1) / 2;
  constexpr unsigned length = (columns + 1) / 2;
  strided<height, 2, length, 1>(to, y % 2, x / 2) = strided<height, 1, length, 2>(from, 0, 0);
  return std::tuple(v, Simd<T, columns>(from.row(y)), Simd<T, rows<N>>(from.column(x)));
}

template <class T, unsigned N>
void check_matrix_of(const Device& device) {
  constexpr unsigned columns = N / rows<N>;
  const auto model = [](std::array<T, N> v, const std::array<T, N>& w, u32 y, u32 x) {
    for (u32 c = 0; c < columns; ++c) v[y * columns + c] = w[c];
    for (u32 r = 0; r < rows<N>; ++r) v[r * columns + x] = w[r * columns + columns - 1];
    for (u32 r = 0; r < (rows<N> + 1) / 2; ++r) {
      for (u32 c = 0; c < (columns + 1) / 2; ++c) {
        v[(y % 2 + 2 * r) * columns + x / 2 + c] = w[r * columns + 2 * c];
      }
    }
    Expected read;
    read.lanes(columns, [&](u32 c) { return w[y * columns + c]; });
    read.lanes(rows<N>, [&](u32 r) { return w[r * columns + x]; });
    return std::pair(v, read);
  };
  expect_model(device, through_matrix<T, N>, model, random_lanes<T, N>(3), random_lanes<T, N>(4),
               offsets_up_to(rows<N> - 1), offsets_up_to(columns - 1));
}

template <unsigned N>
void check_matrix(const Device& device) {
  check_matrix_of<u32, N>(device);
  check_matrix_of<bool, N>(device);
}
TESSEL_TEST_AT_EACH_WIDTH(RowsAndColumns, check_matrix)

template <unsigned N>
auto through_bits(Simd<u32, N> v, U32 byte) {
  const Simd<i16, 2 * N> halves = bit_cast_view<i16>(v);
  strided<N, 4, 1>(bit_cast_view<u8>(v)) += 1;
  bit_cast_view<i8>(bit_cast_view<float>(v))[byte] = -2;
  bit_cast_view<u16>(strided<1, 1, N - 1>(v))[1] = 7;
  return std::tuple(halves, v, Simd<u32, N>(bit_cast_view<u32>(halves)));
}

template <unsigned N>
void check_bits(const Device& device) {
  const auto model = [](const std::array<u32, N>& v, u32 byte) {
    auto bytes = std::bit_cast<std::array<u8, 4 * N>>(v);
    for (u32 i = 0; i < N; ++i) ++bytes[4 * i + 1];
    bytes[byte] = 0xfe;
    bytes[4 * N - 2] = 7;
    bytes[4 * N - 1] = 0;
    return std::tuple(std::bit_cast<std::array<i16, 2 * N>>(v),
                      std::bit_cast<std::array<u32, N>>(bytes), v);
  };
  expect_model(device, through_bits<N>, model, random_lanes<u32, N>(5), offsets_up_to(4 * N - 1));
}
TESSEL_TEST_AT_EACH_WIDTH(BitCastViews, check_bits)

template <class T, unsigned N>
auto rearranged(Simd<T, N> v, Simd<T, N> w, Mask<N> mask, Simd<u8, N> indices, U32 offset) {
  Simd<T, N> merged = v;
  merge(merged, w, mask);
  return std::tuple(replicate<2>(v), replicate<2, N / 4, third<N>>(v, offset),
                    permute(v, indices % N), merged, concatenate(v, w, strided<1>(v)),
                    compress(v, mask));
}

template <class T, unsigned N>
void check_rearranging_of(const Device& device) {
  using Lanes = std::array<T, N>;
  const auto model = [](const Lanes& v, const Lanes& w, const std::array<bool, N>& mask,
                        const std::array<u8, N>& indices, u32 offset) {
    Expected out;
    out.lanes(2 * N, [&](u32 i) { return v[i % N]; });
    out.lanes(2 * third<N>,
              [&](u32 i) { return v[offset + i / third<N> * (N / 4) + i % third<N>]; });
    out.lanes(N, [&](u32 i) { return v[indices[i] % N]; });
    out.lanes(N, [&](u32 i) { return mask[i] ? w[i] : v[i]; });
    out.lanes(2 * N + 1, [&](u32 i) { return (i / N == 1 ? w : v)[i % N]; });
    const std::size_t end = out.size() + N;
    for (u32 i = 0; i < N; ++i) {
      if (mask[i]) out.push_back(v[i]);
    }
    out.resize(end);
    return out;
  };
  expect_model(device, rearranged<T, N>, model, random_lanes<T, N>(6), random_lanes<T, N>(7),
               random_lanes<bool, N>(8), random_lanes<u8, N>(9),
               offsets_up_to(N - N / 4 - third<N>));
}

template <unsigned N>
void check_rearranging(const Device& device) {
  check_rearranging_of<i32, N>(device);
  check_rearranging_of<bool, N>(device);
}
TESSEL_TEST_AT_EACH_WIDTH(Rearranging, check_rearranging)

TEST_P(Conformance, ARunTimeViewPastItsBaseIsABoundsError) {
  const auto read = [](Simd<i32, 8> v, I32 offset) {
    mark_next_line();
    return reduce_sum(strided<3, 2>(v, offset));
  };
  EXPECT_EQ(harness(device, read, sequence<i32>(8), 3), 3 + 5 + 7);
  for (const int offset : {4, -1, 1 << 30}) {
    expect_error<KernelError>([&] { harness(device, read, 0, offset); },
                              {marked_line, "spans 5 lanes", "8"});
  }
  const auto write = [](Simd<i32, 8> v, U32 x) {
    as_matrix<2, 4>(v).column(x) = 1;
    return v;
  };
  expect_error<KernelError>([&] { harness(device, write, 0, 4); }, {"column 4"});
  const auto pick = [](Simd<i32, 8> v, Simd<i32, 2> indices) { return permute(v, indices); };
  expect_error<KernelError>([&] { harness(device, pick, 0, std::array{7, 8}); },
                            {"index 8 in lane 1"});
  const auto constant = [](Simd<i32, 8> v) { return I32(v[8]); };
  expect_error<TraceError>([&] { harness(device, constant, 0); }, {"lane 8"});
}

}  // namespace
}  // namespace tessel::test
