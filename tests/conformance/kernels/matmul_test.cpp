// Matrix products and convolutions.
#include <tessel/kernels.hpp>
#include <tessel/tuning.hpp>

#include "conformance/kernels/specimen.hpp"
#include "kernels/matmul/plans.hpp"
#include "support/cache_folder.hpp"

namespace tessel::test {
namespace {

using kernels::OutputIndex;

double product_at(const Specimen& a, const Specimen& b, const Extents& at) {
  double sum = 0;
  for (std::size_t k = 0, depth = a.shape()[2]; k < depth; ++k)
    sum += a.at({at[0], at[1], k}) * b.at({at[0], k, at[2]});
  return sum;
}

struct Case {
  std::size_t batch, rows, columns, depth;
  Placing out = {}, left = {}, right = {};
  bool shares_right = false;
};

/// With the plan that `matmul` takes or, if `every_plan`, with each in turn.
template <class T, class Out>
void expect_product(const Device& device, const Case& c, bool every_plan = false) {
  const auto a = Specimen::factor<T>(device, {c.batch, c.rows, c.depth}, c.left);
  const auto b =
      Specimen::factor<T>(device, {c.shares_right ? 1 : c.batch, c.depth, c.columns}, c.right);
  std::vector<double> sums;
  const auto expected = [&](const Extents& at) {
    const std::size_t number = (at[0] * c.rows + at[1]) * c.columns + at[2];
    if (number == sums.size()) sums.push_back(product_at(a, b, at));
    return sums[number];
  };
  for (std::size_t i = 0, plans = 1; i < plans; ++i) {
    const auto out = Specimen::factor<Out>(device, {c.batch, c.rows, c.columns}, c.out);
    const kernels::Problem problem = kernels::checked_problem(device, out, a, b);
    const auto all = kernels::plans_for(device.features(), problem);
    if (every_plan) plans = all.size();
    every_plan ? kernels::run_product(device, problem, all[i]) : kernels::matmul(device, out, a, b);
    out.expect(expected, std::integral<T> ? 0 : 2e-7 * static_cast<double>(c.depth),
               kernels::name_of(all[i]));
  }
}

TEST_P(Conformance, EveryPlanOfAProductIsRight) {
  // A GPU in hardware has the time for blocks that take several tiles, and for rings that wrap.
  const bool is_quick = device.features().processor_count > 64;
  const Case odd = is_quick ? Case{12, 392, 264, 328} : Case{1, 136, 72, 136};
  expect_product<float, float>(device, odd, true);
  expect_product<BFloat16, BFloat16>(device, odd, true);
}

TEST_P(Conformance, AProductLeavesTheEndOfAnAlignedRowAlone) {
  expect_product<Half, Half>(device, {1, 136, 69, 64, {.gap = 3}});
}

TEST_P(Conformance, AProductIsTunedOnRequest) {
  const CacheFolder folder;
  const auto a = Specimen::factor<float>(device, {1, 40, 24});
  const auto b = Specimen::factor<float>(device, {1, 24, 20});
  const auto out = Specimen::factor<float>(device, {1, 40, 20});
  const auto add = [](F32 sum, OutputIndex at, Tensor<const float> before) {
    return sum + before(at.matrix, at.row, at.column);
  };
  kernels::matmul(kernels::Context(device).with_tuning(), out, a, b, add, out.tensor<float>());
  out.expect([&](const Extents& at) { return product_at(a, b, at) + out.at({0, at[1], at[2]}); },
             1e-5, "added once");

  const kernels::Problem problem = kernels::checked_problem(device, out, a, b);
  TuningProblem stored{{1, 40, 20, 24}, "f32 by rows = f32 by rows x f32 by rows", {}, {}};
  for (const auto& plan : kernels::plans_for(device.features(), problem))
    stored.candidates.push_back(kernels::name_of(plan));
  if (!has_or_skip(stored.candidates.size() > 1, "choice of plans")) return;
  const auto winner = Tuner("tessel::kernels::matmul").winner(device, stored);
  ASSERT_TRUE(winner);
  EXPECT_EQ(kernels::name_of(kernels::plan_for(device, problem)),
            stored.candidates[winner.value_or(0)]);
}

TEST_P(Conformance, AProductTakesAnyLayout) {
  const Placing turned{.dense = 1};
  expect_product<Half, float>(device, {2, 40, 24, 72, {}, turned, turned});
  expect_product<Half, Half>(device, {3, 33, 19, 21, turned, {0, 1, 2}, {.step = 2}, true});
  expect_product<float, float>(device, {2, 37, 70, 41, {0, 1, 3}, turned, turned});
  expect_product<float, BFloat16>(device, {1, 1, 5, 1100, {.step = 2}, {.offset = 1}, {}});
  expect_product<i8, i32>(device, {2, 35, 40, 150, {}, turned, {}});
}

TEST_P(Conformance, AFewRowsMultiplyDenseColumns) {
  expect_product<Half, float>(device, {1, 1, 37, 512, {}, {}, {.dense = 1}});
  expect_product<float, BFloat16>(device, {1, 3, 5, 77, {.dense = 1}, {.offset = 1}, {.dense = 1}});
}

TEST_P(Conformance, AProductMayHaveNoTermsOrNoElements) {
  expect_product<Half, float>(device, {1, 16, 8, 0});
  expect_product<Half, float>(device, {1, 0, 8, 16});
  expect_product<Half, float>(device, {0, 16, 8, 16});
}

TEST_P(Conformance, AProductMayOverwriteItsOperands) {
  const auto a = Specimen::factor<float>(device, {1, 70, 70});
  kernels::matmul(device, a, a, a);
  a.expect([&](const Extents& at) { return product_at(a, a, at); }, 2e-5, "in place");
}

template <class T>
void expect_epilogue(const Device& device) {
  const auto a = Specimen::factor<T>(device, {2, 70, 40});
  const auto b = Specimen::factor<T>(device, {2, 40, 24});
  const auto bias = Specimen::factor<float>(device, {24});
  const auto out = Specimen::factor<float>(device, {2, 70, 24});
  const auto epilogue = [](F32 sum, OutputIndex at, Slice<const float> biases,
                           Tensor<const float> before, F32 factor) {
    return max(sum + biases[at.column], 0) + factor * before(at.matrix, at.row, at.column);
  };
  kernels::matmul(device, out, a, b, epilogue, bias.tensor<float>().buffer(), out.tensor<float>(),
                  0.5F);
  const auto expected = [&](const Extents& at) {
    return std::max(product_at(a, b, at) + bias.at({at[2]}), 0.0) +
           out.at({at[0], at[1], at[2]}) / 2;
  };
  out.expect(expected, 1e-5, "epilogue");
  kernels::matmul(device, out, a, b, epilogue, device.alloc<float>(23), out.tensor<float>(), 0.5F);
  expect_error<KernelError>([&] { device.sync(); }, {"index 23"});
}

TEST_P(Conformance, AProductAppliesAnEpilogueAndChecksItsIndices) {
  expect_epilogue<float>(device);
  expect_epilogue<Half>(device);
}

TEST_P(Conformance, AProductThatDoesNotFitShowsBothSides) {
  const auto a = Specimen::factor<float>(device, {3, 4});
  const auto out = Specimen::factor<float>(device, {3, 5});
  const auto expect_refusal = [&](const kernels::AnyTensor& b, const std::string& text) {
    expect_error<ArgumentError>([&] { kernels::matmul(device, out, a, b); },
                                {"matmul_test.cpp", "f32[3, 4]", text, "f32[3, 5]"});
  };
  expect_refusal(Specimen::factor<float>(device, {6, 5}), "f32[6, 5]");
  expect_refusal(Specimen::factor<Half>(device, {4, 5}), "f16[4, 5]");
  expect_refusal(Specimen::factor<float>(device, {2, 4, 5}), "f32[2, 4, 5]");
  expect_refusal(Specimen::factor<float>(device, {4}), "f32[4]");
  const auto repeated = device.alloc<float>(5).tensor({3, 5}, {0, 1});
  expect_error<ArgumentError>(
      [&] { kernels::matmul(device, repeated, a, Specimen::factor<float>(device, {4, 5})); },
      {"[0, 1]"});
}

template <class T, class Out>
void expect_convolution(const Device& device, const Extents& input, const Extents& filter,
                        const Extents& output, kernels::ConvolutionOptions options,
                        Placing placing) {
  const auto in = Specimen::factor<T>(device, input, placing);
  const auto filters = Specimen::factor<T>(device, filter, placing);
  const auto bias = Specimen::factor<Out>(device, {output[1]});
  const auto out = Specimen::factor<Out>(device, output, placing);
  const bool has_bias = options.groups > 1;
  if (has_bias) options.bias = bias;
  kernels::convolve(device, out, in, filters, options);
  const auto expected = [&](const Extents& at) {
    double sum = has_bias ? bias.at({at[1]}) : 0;
    const std::size_t first = at[1] / (output[1] / options.groups) * filter[1];
    for (std::size_t tap = 0; tap < filter[2] * filter[3]; ++tap) {
      const std::size_t i = tap / filter[3];
      const std::size_t j = tap % filter[3];
      const std::size_t y =
          at[2] * options.stride[0] + i * options.dilation[0] - options.padding[0];
      const std::size_t x =
          at[3] * options.stride[1] + j * options.dilation[1] - options.padding[1];
      for (std::size_t c = 0; c < filter[1] && y < input[2] && x < input[3]; ++c)
        sum += in.at({at[0], first + c, y, x}) * filters.at({at[1], c, i, j});
    }
    return sum;
  };
  out.expect(expected, 1e-5, "convolution");
}

TEST_P(Conformance, AConvolutionTakesStridesPaddingDilationAndGroups) {
  expect_convolution<float, float>(device, {2, 6, 9, 11}, {4, 3, 3, 2}, {2, 4, 5, 13},
                                   {{2, 1}, {1, 2}, {1, 2}, 2}, {});
  expect_convolution<float, float>(device, {2, 5, 6, 4}, {7, 5, 1, 1}, {2, 7, 6, 4}, {},
                                   {.dense = 2});
  expect_convolution<Half, float>(device, {1, 3, 7, 7}, {8, 3, 3, 3}, {1, 8, 5, 5}, {}, {.gap = 1});
  expect_convolution<i8, i32>(device, {1, 2, 5, 1}, {2, 1, 2, 1}, {1, 2, 4, 1}, {.groups = 2}, {});
  expect_error<ArgumentError>(
      [&] {
        expect_convolution<float, float>(device, {1, 1, 5, 5}, {1, 1, 3, 3}, {1, 1, 5, 5}, {}, {});
      },
      {"f32[1, 1, 5, 5]", "gives [1, 1, 3, 3]"});
}

TEST_P(Conformance, AConvolutionOfALargeImageIsComputedInParts) {
  const Features& features = device.features();
  if (!has_or_skip(features.simd_registers != 0 || features.processor_count > 64, "speed for it"))
    return;
  expect_convolution<float, float>(device, {2, 1, 510, 510}, {1, 1, 9, 9}, {2, 1, 502, 502}, {},
                                   {});
}

}  // namespace
}  // namespace tessel::test
