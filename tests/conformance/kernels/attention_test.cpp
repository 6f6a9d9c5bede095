// Fused attention, with every kernel that the device has for it.
#include <cmath>
#include <map>

#include <tessel/kernels.hpp>

#include "conformance/kernels/specimen.hpp"
#include "kernels/attention/plans.hpp"

namespace tessel::test {
namespace {

struct Case {
  std::size_t batch, heads, key_heads, queries, keys, size;
  kernels::AttentionOptions options = {};
  Placing placing = {};
};

std::vector<double> attended(const Case& c, const Specimen& q, const Specimen& k, const Specimen& v,
                             const Extents& at) {
  const std::size_t head = at[1] / (c.heads / c.key_heads);
  const double scale = c.options.scale.value_or(1 / std::sqrt(static_cast<float>(c.size)));
  std::vector<double> row(c.size);
  double total = 0;
  for (std::size_t key = 0; key < c.keys; ++key) {
    if (c.options.causal && key + c.queries > at[2] + c.keys) break;
    double score = 0;
    for (std::size_t i = 0; i < c.size; ++i)
      score += q.at({at[0], at[1], at[2], i}) * k.at({at[0], head, key, i});
    const double weight = std::exp(score * scale);
    total += weight;
    for (std::size_t i = 0; i < c.size; ++i) row[i] += weight * v.at({at[0], head, key, i});
  }
  for (double& element : row) element = total == 0 ? 0 : element / total;
  return row;
}

template <class Q, class K = Q, class Out = Q>
void expect_attention(const Device& device, const Case& c) {
  const auto q = Specimen::factor<Q>(device, {c.batch, c.heads, c.queries, c.size}, c.placing);
  const auto k = Specimen::factor<K>(device, {c.batch, c.key_heads, c.keys, c.size}, c.placing);
  const auto v = Specimen::factor<K>(device, {c.batch, c.key_heads, c.keys, c.size}, c.placing);
  std::map<Extents, std::vector<double>> rows;
  const auto expected = [&](const Extents& at) {
    std::vector<double>& row = rows[{at[0], at[1], at[2]}];
    if (row.empty()) row = attended(c, q, k, v, at);
    return row[at[3]];
  };
  for (std::size_t i = 0, plans = 1; i < plans; ++i) {
    const auto out =
        Specimen::factor<Out>(device, {c.batch, c.heads, c.queries, c.size}, c.placing);
    const auto problem = kernels::checked_attention(device, out, q, k, v, c.options);
    if (!problem) FAIL() << "it has elements";
    const auto all = kernels::plans_for(device.features(), *problem);
    plans = all.size();
    i == 0 ? kernels::attention(device, out, q, k, v, c.options)
           : kernels::run_attention(device, *problem, all[i]);
    // Matrix hardware takes the weights in 16 bits.
    const double rounding = std::same_as<K, Half> ? 5e-4 : 4e-3;
    out.expect(expected, all[i] >= kernels::AttentionPlan::warp ? rounding : 2e-5,
               "plan " + std::to_string(static_cast<int>(all[i])));
  }
}

TEST_P(Conformance, AttentionIsCausalOrNotAndSharesHeads) {
  expect_attention<Half>(device, {1, 2, 1, 150, 290, 64, {.causal = true, .scale = 1}});
  expect_attention<BFloat16, BFloat16, float>(device, {2, 1, 1, 20, 140, 40});
}

TEST_P(Conformance, AQueryThatSeesNoKeyGivesZeros) {
  expect_attention<Half>(device, {1, 2, 1, 140, 5, 64, {.causal = true}});
  expect_attention<float>(device, {1, 1, 1, 3, 0, 6});
}

TEST_P(Conformance, AttentionDecodesOneToken) {
  expect_attention<float, Half>(device, {2, 6, 2, 1, 700, 64, {.causal = true}});
}

TEST_P(Conformance, AttentionReadsItsCountsOfKeysOnTheDevice) {
  Case c{2, 4, 2, 2, 300, 16, {.causal = true}};
  const auto q = Specimen::factor<float>(device, {c.batch, c.heads, c.queries, c.size});
  const auto k = Specimen::factor<Half>(device, {c.batch, c.key_heads, c.keys, c.size});
  const auto out = Specimen::factor<float>(device, {c.batch, c.heads, c.queries, c.size});
  const auto counts = device.alloc<u32>(2);
  const Recording recording = device.capture(
      [&] { kernels::attention(device, out, q, k, k, {.causal = true, .key_counts = counts}); });
  for (const std::array<u32, 2> in_use : {std::array{1U, 299U}, std::array{9999U, 0U}}) {
    counts.write(in_use);
    recording.replay();
    const auto expected = [&](const Extents& at) {
      c.keys = std::min(in_use.at(at[0]), 300U);
      return attended(c, q, k, k, at)[at[3]];
    };
    out.expect(expected, 2e-5, "with counts");
  }
  expect_error<ArgumentError>(
      [&] { kernels::attention(device, out, q, k, k, {.key_counts = counts.view(0, 1)}); },
      {"1 counts of keys"});
}

TEST_P(Conformance, AttentionTakesAnyLayoutAndSize) {
  expect_attention<float>(device, {1, 2, 2, 9, 13, 19, {true, -0.5F}, {0, 1, 2}});
  expect_attention<float>(device, {1, 2, 1, 5, 7, 6, {}, {.dense = 1}});
  expect_attention<Half>(device, {1, 1, 1, 3, 70, 136});
  expect_attention<Half>(device, {1, 1, 1, 9, 7, 13, {}, {.gap = 3}});
}

TEST_P(Conformance, AttentionSharesOutManyTiles) {
  if (!has_or_skip(device.features().warp_groups, "warp groups")) return;
  // Each block takes several tiles, of which an odd number make a head.
  const std::size_t heads = device.features().processor_count / 2 + 1;
  expect_attention<BFloat16>(device, {1, heads, 1, 300, 300, heads > 8 ? 128U : 16U, {true}});
}

TEST_P(Conformance, AttentionThatDoesNotFitShowsItsTensors) {
  const auto q = Specimen::factor<float>(device, {1, 4, 2, 8});
  const auto expect_refusal = [&](const Extents& shape, const std::string& text) {
    const auto k = Specimen::factor<float>(device, shape);
    expect_error<ArgumentError>([&] { kernels::attention(device, q, q, k, k); },
                                {"f32[1, 4, 2, 8]", text});
  };
  expect_refusal({1, 3, 5, 8}, "f32[1, 3, 5, 8]");
  expect_refusal({1, 2, 5, 9}, "f32[1, 2, 5, 9]");
  expect_refusal({2, 5, 8}, "[batch, heads, tokens, size]");
}

}  // namespace
}  // namespace tessel::test
