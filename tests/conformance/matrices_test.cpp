// Cooperative matrices. Their elements are small integers here, so every order of sums is exact.
#include <tessel/tiles.hpp>

#include <cmath>
#include <numeric>
#include <random>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 columns = 16;

/// Software drivers take long to compile the matrices of narrow warps, so theirs are the least.
u32 rows_for(const Features& features) { return features.warp_size < 32 ? 16 : 32; }

template <class Element>
u32 depth_for(const Features& features) {
  return sizeof(Element) == 1 ? 32 : rows_for(features);
}

std::vector<float> small_numbers(std::size_t count, int least, unsigned seed) {
  std::minstd_rand random(seed);
  return tabulate<float>(count, [&](u32) { return least + static_cast<int>(random() % 8); });
}

/// How the operands reach their matrices.
enum class Route { directly, through_tiles, through_transposed_tiles };

template <class T, class Stored, MatrixUse Use>
void fetch(Matrix<T, Use>& matrix, const View<const float>& from, Route route) {
  matrix.load(from);
  if (route == Route::directly) return;
  const bool is_turned = route == Route::through_transposed_tiles;
  const SharedTiles<Stored> tiles(warp_count(), is_turned ? matrix.columns() : matrix.rows(),
                                  is_turned ? matrix.rows() : matrix.columns());
  const View<Stored> tile = is_turned ? tiles[warp_id()].transposed() : tiles[warp_id()];
  matrix.store(tile);
  matrix.fill(0);
  warp_barrier();
  matrix.load(tile);
}

/// Each of two warps has a product of its own.
template <class L, class R, class Stored, class S>
void multiply(Tensor<const float> a, Tensor<const float> b, Tensor<float> c, Route route) {
  const u32 rows = rows_for(features());
  const u32 depth = depth_for<L>(features());
  Matrix<L, MatrixUse::left> left(rows, depth);
  Matrix<R, MatrixUse::right> right(depth, columns);
  fetch<L, Stored>(left, view_of(a, {warp_id()}), route);
  fetch<R, Stored>(right, view_of(b, {warp_id()}), route);
  Matrix<S> sum(rows, columns);
  sum.load(view_of(c, {warp_id()}));
  multiply_accumulate(sum, left, right);
  sum.store(view_of(c, {warp_id()}));
}

/// The tensors are a little smaller than the matrices.
template <class L, class R, class Stored, class S = float>
void expect_products(const Device& device, std::initializer_list<Route> routes) {
  const u32 m = rows_for(device.features()) - 3;
  constexpr u32 n = columns - 1;
  const u32 k = depth_for<L>(device.features()) - 2;
  const auto a = small_numbers(2 * m * k, std::same_as<L, u8> ? 0 : -4, 1);
  const auto b = small_numbers(2 * k * n, std::same_as<R, u8> ? 200 : -4, 2);
  const auto c = small_numbers(2 * m * n, -4, 3);
  for (const Route route : routes) {
    const auto sums = device.upload(c);
    device.launch(multiply<L, R, Stored, S>, one_block(2 * device.features().warp_size),
                  device.upload(a).tensor({2, m, k}), device.upload(b).tensor({2, k, n}),
                  sums.tensor({2, m, n}), route);
    expect_each(sums, [&](u32 i) {
      float sum = c[i];
      for (u32 j = 0; j < k; ++j) sum += a[i / n * k + j] * b[(i / (m * n) * k + j) * n + i % n];
      return sum;
    });
  }
}

TEST_P(Conformance, MatricesOfHalvesMultiply) {
  using enum Route;
  expect_products<Half, Half, Half>(device, {directly, through_tiles, through_transposed_tiles});
  expect_products<BFloat16, BFloat16, BFloat16>(device, {through_tiles});
}

TEST_P(Conformance, MatricesOfTFloat32AndOfSmallFloatsMultiply) {
  expect_products<TFloat32, TFloat32, float>(device, {Route::through_tiles});
  expect_products<Float8E4M3, Float8E5M2, u8>(device, {Route::through_transposed_tiles});
}

TEST_P(Conformance, MatricesOfFloatsMultiplyOnlyInHardware) {
  const auto work = [&] {
    expect_products<float, float, float>(device,
                                         {Route::through_tiles, Route::through_transposed_tiles});
  };
  device.features().multiplies(MatrixFormat::f32)
      ? work()
      : expect_error<TraceError>(work, {"only be a sum", "TFloat32"});
}

TEST_P(Conformance, MatricesOfBytesMultiply) {
  expect_products<i8, i8, i8, i32>(device, {Route::through_tiles, Route::through_transposed_tiles});
  expect_products<u8, u8, u8, i32>(device, {Route::through_tiles});
  expect_products<i8, u8, float, i32>(device, {Route::directly});
}

/// The manual's example.
void product(Tensor<float> out, Tensor<const Half> a, Tensor<const Half> b) {
  const U32 row = block_id(Axis::y) * 16;
  const U32 column = block_id(Axis::x) * 16;
  Matrix<float> sum(16, 16);
  For (k, 0U, a.shape(1), 16U) {
    Matrix<Half, MatrixUse::left> left(16, 16);
    Matrix<Half, MatrixUse::right> right(16, 16);
    left.load(view_of(a).from(row, k));
    right.load(view_of(b).from(k, column));
    multiply_accumulate(sum, left, right);
  }
  sum.store(view_of(out).from(row, column));
}

TEST_P(Conformance, MatricesCoverAProductWithEdges) {
  constexpr u32 side = 21;
  const auto numbers = tabulate<Half>(side * side, [](u32 i) { return static_cast<float>(i % 5); });
  const auto in = device.upload(numbers).tensor({side, side});
  const auto out = device.alloc<float>(side * side);
  device.launch(product, Grid{.blocks = {2, 2}, .threads = {device.features().warp_size}},
                out.tensor({side, side}), in, in);
  expect_each(out, [](u32 i) {
    u32 sum = 0;
    for (u32 k = 0; k < side; ++k) sum += (i / side * side + k) % 5 * ((k * side + i % side) % 5);
    return sum;
  });
}

TEST_P(Conformance, MatricesStayAlignedBesideSmallArrays) {
  const auto kernel = [](Tensor<float> both) {
    const Shared<float> before(1);
    const SharedTiles<float> tiles(1, 16, 16);
    const Shared<float> after(3);
    If (thread_id() == 0U) before[0] = after[2] = both(0, 1);
    barrier();
    Matrix<float> matrix(16, 16);
    matrix.load(view_of(both));
    matrix.store(tiles[0]);
    barrier();
    For (i, thread_id(), 256U, block_size())
      both(i / 16, i % 16) = tiles[0](i / 16, i % 16) + before[0] + after[2];
  };
  const auto both = device.upload(sequence<float>(256));
  device.launch(kernel, one_block(device.features().warp_size), both.tensor({16, 16}));
  expect_holds(both, sequence<float>(256, 2));
}

TEST_P(Conformance, MatricesAreMappedReducedAndConverted) {
  const auto kernel = [](Tensor<const float> in, Tensor<float> out, Tensor<float> sums) {
    Matrix<float> whole(16, 32);
    whole.load(view_of(in));
    Matrix<float> half = whole.part(0, 16, 16, 16);
    const Matrix<float> before = half;
    half.map([](F32 x, F32 most, F32 old, U32 row,
                U32 column) { return x - most + old + 2 * row - cast<int>(column); },
             max_of_rows(whole), before);
    Matrix<Half, MatrixUse::right> identity(16, 16);
    identity.map([](F16, U32 row, U32 column) { return row == column; });
    Matrix<float> product(16, 16);
    multiply_accumulate(product, Matrix<Half, MatrixUse::left>(half), identity);
    Matrix<float>(Matrix<Half, MatrixUse::right>(product)).store(view_of(out));
    sum_of_rows(whole).store(view_of(sums));
  };
  const auto in = tabulate<float>(16 * 32, [](u32 i) { return i * 7 % 23 + i / 32; });
  const auto out = device.alloc<float>(256);
  const auto sums = device.alloc<float>(16);
  device.launch(kernel, one_block(device.features().warp_size), device.upload(in).tensor({16, 32}),
                out.tensor({16, 16}), sums.tensor({16, 1}));
  const auto row = [&](u32 r) { return std::span(in).subspan(32 * r, 32); };
  expect_each(out, [&](u32 i) {
    return 2 * row(i / 16)[16 + i % 16] - std::ranges::max(row(i / 16)) +
           static_cast<float>(i / 16 * 2) - static_cast<float>(i % 16);
  });
  expect_each(sums, [&](u32 r) { return std::accumulate(row(r).begin(), row(r).end(), 0.0F); });
}

TEST_P(Conformance, OnlyTheWarpsThatReachAMatrixUseIt) {
  const auto kernel = [](Slice<float> out) {
    const SharedTiles<float> tile(1, 16, 16);
    If (warp_id() == 2) Exit();
    Matrix<float> matrix(16, 16);
    matrix.fill(warp_id() + 1);
    If (warp_id() != 0) matrix.store(tile[0]);
    barrier();
    out[thread_id()] = tile[0](thread_id() / 16, thread_id() % 16);
  };
  const u32 lanes = device.features().warp_size;
  const auto out = device.alloc<float>(3 * lanes);
  device.launch(kernel, one_block(3 * lanes), out);
  expect_each(out, [&](u32 i) { return i < 2 * lanes ? 2 : 0; });
}

template <class Format>
void expect_float8(const Device& device, int fraction_bits, int bias, u32 largest) {
  const auto value_of = [&](u32 code) {
    const int exponent = static_cast<int>(code) >> fraction_bits;
    const u32 digits = code % (1U << fraction_bits) + (exponent > 0 ? 1U << fraction_bits : 0);
    return std::ldexp(static_cast<float>(digits), std::max(exponent, 1) - bias - fraction_bits);
  };
  // Each value, the midpoint above it, and that point's neighbours.
  std::vector<float> in = {NAN, INFINITY, -1e9F};
  std::vector<u8> expected = {0x7f, static_cast<u8>(largest), static_cast<u8>(largest | 0x80)};
  for (u32 code = 0; code < largest; ++code) {
    const float middle = (value_of(code) + value_of(code + 1)) / 2;
    in.insert(in.end(), {-value_of(code), std::nextafter(middle, 0.0F), middle,
                         std::nextafter(middle, 1e9F)});
    for (const u32 nearest : {code | 0x80, code, code + code % 2, code + 1})
      expected.push_back(static_cast<u8>(nearest));
  }
  const auto kernel = [](Slice<float> values, Slice<u8> bits) {
    bits[global_id()] = Format::encode(values[global_id()]);
    values[global_id()] = Format::decode(bits[global_id()]);
  };
  const auto values = device.upload(in);
  const auto bits = device.alloc<u8>(in.size());
  device.launch(kernel, Grid::cover(in.size()), values, bits);
  expect_holds(bits, expected);
  expect_each(values, [&](u32 i) {
    return i == 0 ? NAN : value_of(expected[i] & 0x7fU) * (expected[i] >= 0x80 ? -1.0F : 1.0F);
  });
}

TEST_P(Conformance, FloatsOfEightBitsRoundToTheNearestAndSaturate) {
  expect_float8<Float8E4M3>(device, 3, 7, 0x7e);
  expect_float8<Float8E5M2>(device, 2, 15, 0x7b);
}

TEST_P(Conformance, MatricesThatDoNotFitAreRefusedWithBothSides) {
  const auto refused = [&](void (*kernel)(), const std::vector<std::string>& texts, u32 more = 0) {
    expect_error<TraceError>(
        [&] { device.launch(kernel, one_block(device.features().warp_size + more)); }, texts);
  };
  using enum MatrixUse;
  refused([] { Matrix<float>(16, 24); }, {"matrices_test.cpp", "16 by 24"});
  refused([] { Matrix<float>(16, 16); }, {"whole warps"}, 1);
  refused(
      [] {
        Matrix<float> total(16, 16);
        multiply_accumulate(total, Matrix<Half, left>(16, 32), Matrix<Half, right>(16, 16));
      },
      {"16 by 32 times 16 by 16"});
  refused(
      [] {
        Matrix<float> total(16, 16);
        multiply_accumulate(total, Matrix<Half, left>(16, 16), Matrix<BFloat16, right>(16, 16));
      },
      {"f16 times bf16"});
}

}  // namespace
}  // namespace tessel::test
