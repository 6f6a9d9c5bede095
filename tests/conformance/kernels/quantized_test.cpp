// Quantised blocks, against a decoder on the host.
#include <cmath>
#include <cstring>
#include <random>

#include <tessel/kernels.hpp>

#include "conformance/blocks.hpp"
#include "conformance/kernels/specimen.hpp"

namespace tessel::test {
namespace {

using kernels::QuantizedMatrix;

constexpr std::array formats = {Quantization::q8_0, Quantization::q4_0, Quantization::q4_k,
                                Quantization::q6_k, Quantization::q5_0, Quantization::q5_k,
                                Quantization::q5_1, Quantization::q4_1};

std::vector<double> values_of(const QuantizedMatrix& matrix) {
  const BlockFormat format = block_format(matrix.quantization());
  const std::vector<u8> bytes = matrix.blocks().read();
  std::vector<double> values(matrix.rows() * matrix.columns());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = value_in(matrix.quantization(), &bytes[i / format.values * format.bytes],
                         i % format.values);
  return values;
}

/// Random bytes, but for scales that keep the values within about 1.
QuantizedMatrix random_matrix(const Device& device, Quantization quantization, std::size_t rows,
                              std::size_t columns, std::size_t offset = 0) {
  constexpr std::array units = {1.F / 128, 1.F / 8,    1.F / 1024, 1.F / 4096,
                                1.F / 16,  1.F / 2048, 1.F / 32,   1.F / 16};
  const BlockFormat format = block_format(quantization);
  std::vector<u8> bytes(offset + rows * columns / format.values * format.bytes);
  std::mt19937 engine(static_cast<u32>(bytes.size()));
  for (u8& byte : bytes) byte = static_cast<u8>(engine());
  for (std::size_t block = offset; block < bytes.size(); block += format.bytes) {
    for (std::size_t i = 0; i < (format.has_minima ? 2 : 1); ++i) {
      const Half scale(units.at(static_cast<std::size_t>(quantization)) *
                       std::uniform_real_distribution<float>(0.5F, 1)(engine));
      std::memcpy(&bytes[block + (quantization == Quantization::q6_k ? 208 : 2 * i)], &scale, 2);
    }
  }
  return {device.upload(bytes).view(offset, bytes.size() - offset), quantization, rows, columns};
}

TEST_P(Conformance, BlocksAreDecoded) {
  const auto pick = [](Slice<const u8> bytes, Quantization quantization, Slice<float> out) {
    out[global_id()] =
        QuantizedView(bytes, quantization, 3, 256)(global_id() / 256, global_id() % 256);
  };
  for (const Quantization quantization : formats) {
    const QuantizedMatrix matrix = random_matrix(device, quantization, 3, 256);
    const std::vector<double> values = values_of(matrix);
    const auto expected = [&](const Extents& at) { return values[at[0] * 256 + at[1]]; };
    const auto out = Specimen::factor<float>(device, {3, 256}, {.gap = 4});
    kernels::dequantize(device, out, matrix);
    out.expect(expected, 1e-7, block_format(quantization).name);
    const auto picked = Specimen::factor<float>(device, {3, 256});
    device.launch(pick, Grid::cover(768), matrix.blocks(), quantization,
                  picked.tensor<float>().buffer());
    picked.expect(expected, 1e-7, block_format(quantization).name);
  }
  const QuantizedMatrix few = random_matrix(device, Quantization::q8_0, 2, 256);
  device.launch(pick, Grid::cover(1), few.blocks(), Quantization::q8_0, device.alloc<float>(1));
  expect_error<KernelError>([&] { device.sync(); }, {"816 bytes", "544"});
}

TEST_P(Conformance, BlocksAreDecodedIntoAMatrix) {
  const auto take = [](Slice<const u8> bytes, Quantization quantization, Tensor<Half> out,
                       U32 run) {
    Matrix<Half, MatrixUse::left> part(16, 32);
    QuantizedView(bytes, quantization, 19, 256).decode(part, 3, run);
    part.store(view_of(out));
  };
  const Grid warp = one_block(device.features().warp_size);
  for (const Quantization quantization : {Quantization::q5_0, Quantization::q4_k}) {
    const QuantizedMatrix matrix = random_matrix(device, quantization, 19, 256);
    const std::vector<double> values = values_of(matrix);
    const auto out = Specimen::factor<Half>(device, {16, 32});
    device.launch(take, warp, matrix.blocks(), quantization, out.tensor<Half>(), 5);
    out.expect([&](const Extents& at) { return values[(3 + at[0]) * 256 + 80 + at[1]]; }, 1e-4,
               block_format(quantization).name);
    device.launch(take, warp, matrix.blocks(), quantization, out.tensor<Half>(), 15);
    expect_error<KernelError>([&] { device.sync(); }, {"out of bounds", "256"});
  }
}

TEST_P(Conformance, QuantizingLosesLessThanAStep) {
  // The values lie from -1 to 1. The level for 1 is missing where the formats are lopsided.
  constexpr std::array steps = {0.6 / 127, 1.01 / 8,     0.6 * 2 / 15, 1.1 / 32,
                                1.01 / 16, 0.7 * 2 / 31, 0.6 * 2 / 31, 0.6 * 2 / 15};
  const auto in = Specimen::factor<float>(device, {3, 512}, {.dense = 1});
  for (const Quantization quantization : formats) {
    const std::vector<double> values = values_of(kernels::quantize(device, in, quantization));
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], in.at({i / 512, i % 512}),
                  steps.at(static_cast<std::size_t>(quantization)))
          << block_format(quantization).name << " at " << i;
    }
    const auto zeros = device.alloc<float>(512).tensor({2, 256}, {1, 2});
    EXPECT_EQ(values_of(kernels::quantize(device, zeros, quantization)), std::vector<double>(512));
  }
}

template <class T, class Out = float>
void expect_product(const Device& device, const QuantizedMatrix& weights, std::size_t vectors,
                    Placing placing = {}, std::optional<Placing> of_output = {}) {
  const std::vector<double> values = values_of(weights);
  const auto in = Specimen::factor<T>(device, {vectors, weights.columns()}, placing);
  const auto out =
      Specimen::factor<Out>(device, {vectors, weights.rows()}, of_output.value_or(placing));
  kernels::quantized_matmul(device, out, in, weights);
  const auto expected = [&](const Extents& at) {
    double sum = 0;
    for (std::size_t k = 0; k < weights.columns(); ++k)
      sum += in.at({at[0], k}) * values[at[1] * weights.columns() + k];
    return sum;
  };
  const double rounding = std::same_as<T, Half> ? 5e-4 : std::same_as<T, BFloat16> ? 4e-3 : 3e-5;
  out.expect(expected, rounding * std::sqrt(weights.columns()),
             block_format(weights.quantization()).name);
}

TEST_P(Conformance, AQuantizedMatrixMultipliesVectors) {
  for (const Quantization quantization : formats)
    expect_product<float>(device, random_matrix(device, quantization, 37, 768), 2);
  expect_product<Half>(device, random_matrix(device, Quantization::q4_0, 300, 160), 1, {0, 1, 1});
  expect_product<float>(device, random_matrix(device, Quantization::q8_0, 21, 2592, 2), 1);
}

TEST_P(Conformance, AQuantizedMatrixMultipliesAMatrix) {
  for (const Quantization quantization : formats)
    expect_product<float>(device, random_matrix(device, quantization, 70, 256), 19);
  expect_product<Half>(device, random_matrix(device, Quantization::q8_0, 37, 96), 33, {.dense = 1});
  expect_product<float>(device, random_matrix(device, Quantization::q8_0, 3, 0), 1);
}

TEST_P(Conformance, WarpGroupsMultiplyAQuantizedMatrix) {
  if (!has_or_skip(device.features().warp_groups, "warp groups")) return;
  for (const Quantization quantization : formats)
    expect_product<Half>(device, random_matrix(device, quantization, 140, 512), 20);
  const QuantizedMatrix ragged = random_matrix(device, Quantization::q8_0, 141, 256);
  expect_product<Half, Half>(device, ragged, 70, {}, {{.gap = 11}});
  expect_product<Half, Half>(device, random_matrix(device, Quantization::q8_0, 136, 256), 70);
  expect_product<Half, Half>(device, ragged, 70, {}, {{.gap = 6, .step = 2}});
  expect_product<BFloat16>(device, ragged, 70, {}, {{.gap = 3}});
  // A GPU in hardware has the time for blocks that take several tiles.
  const std::size_t rows = device.features().processor_count > 64 ? 9000 : 132;
  expect_product<Half>(device, random_matrix(device, Quantization::q8_0, rows, 768), 260,
                       {.gap = 8});
}

TEST_P(Conformance, AQuantizedProductKeepsANumberThatIsNotOne) {
  std::vector<float> in(768, 1);
  in[100] = std::numeric_limits<float>::quiet_NaN();
  const auto out = device.alloc<float>(37);
  kernels::quantized_matmul(device, out, device.upload(in),
                            random_matrix(device, Quantization::q8_0, 37, 768));
  expect_holds(out, std::vector(37, in[100]));
}

TEST_P(Conformance, RowsThatAreNotWholeBlocksAreRefused) {
  const auto in = Specimen::factor<float>(device, {2, 96});
  expect_error<ArgumentError>([&] { kernels::quantize(device, in, Quantization::q4_k); },
                              {"Q4_K", "96", "whole blocks of 256"});
  expect_error<ArgumentError>(
      [&] { QuantizedMatrix(device.alloc<u8>(100), Quantization::q8_0, 2, 64); }, {"136", "100"});
  const QuantizedMatrix weights = random_matrix(device, Quantization::q8_0, 5, 64);
  expect_error<ArgumentError>([&] { kernels::quantized_matmul(device, in, in, weights); },
                              {"f32[2, 96]", "Q8_0[5, 64]"});
  expect_error<ArgumentError>([&] { kernels::dequantize(device, in, weights); },
                              {"f32[2, 96]", "Q8_0[5, 64]"});
}

}  // namespace
}  // namespace tessel::test
