// Checks attention's tensors, and chooses its kernel.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/attention/kernel.hpp"

namespace tessel::kernels {
namespace {

constexpr std::size_t largest_size = 512;

/// Whether copies of 16 bytes can move its rows.
bool is_aligned(const Operand& tensor) {
  const bool repeats = std::ranges::any_of(std::array{0U, 1U, 2U}, [&](unsigned i) {
    return tensor.strides[i] == 0 && tensor.shape[i] > 1;
  });
  return !repeats && has_aligned_rows(tensor, chunk_bytes / tensor.span.type.bytes);
}

bool suits_matrices(const Features& features, const AttentionProblem& problem) {
  const auto& [out, queries, keys, values, causal, scale, key_counts] = problem;
  const MatrixFormat format = keys.holds<Half>() ? MatrixFormat::f16 : MatrixFormat::bf16;
  // A hidden key's score is minus infinity, and must stay so when it is scaled.
  return !key_counts && features.async_copies && features.multiplies(format) &&
         !keys.holds<float>() && queries.has_type_of(keys) && values.has_type_of(keys) &&
         std::isnormal(scale) && scale > 0 && problem.key_count() != 0 && is_aligned(queries) &&
         is_aligned(keys) && is_aligned(values) &&
         std::max(problem.key_count(), problem.query_count()) < (1U << 30);
}

}  // namespace

std::optional<AttentionProblem> checked_attention(const Context& context, const AnyTensor& out,
                                                  const AnyTensor& queries, const AnyTensor& keys,
                                                  const AnyTensor& values,
                                                  const AttentionOptions& options) {
  AttentionProblem problem{out, queries, keys, values, options.causal, 0};
  auto& [o, q, k, v, causal, scale, key_counts] = problem;
  const auto refuse_as = [&](std::string_view reason) {
    refuse(context,
           "attention of queries {}, keys {} and values {} does not fit an output of {}: {}",
           problem.queries.text(), problem.keys.text(), problem.values.text(), problem.out.text(),
           reason);
  };
  require_floats(context, "attention", {&o, &q, &k, &v});
  if (q.rank() != 4 || k.rank() != 4) refuse_as("each is [batch, heads, tokens, size]");
  if (o.shape != q.shape) refuse_as("the output has the shape of the queries");
  if (v.shape != k.shape) refuse_as("the values have the shape of the keys");
  if (k.shape[0] != q.shape[0] || k.shape[3] != q.shape[3])
    refuse_as("queries and keys have one batch and one size");
  if (k.shape[1] == 0 ? q.shape[1] != 0 : q.shape[1] % k.shape[1] != 0)
    refuse_as("the heads of the queries must be a multiple of those of the keys");
  if (problem.size() > largest_size) refuse_as(fmt::format("the largest size is {}", largest_size));
  if (options.key_counts && options.key_counts->size() != q.shape[0])
    refuse_as(fmt::format("there are {} counts of keys, not one for each of the batch",
                          options.key_counts->size()));
  require_distinct(context, "attention", o);
  if (count_of(o) == 0) return std::nullopt;
  for (Operand* operand : {&q, &k, &v}) {
    if (operand->strides[3] != 1 || overlap(o, *operand))
      *operand = copy_of(context, *operand, chunk_bytes);
  }
  if (options.key_counts)
    key_counts = Buffer<std::uint32_t>(apart_from(context, o, AnyTensor(*options.key_counts)).span);
  scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(problem.size())));
  return problem;
}

std::vector<AttentionPlan> plans_for(const Features& features, const AttentionProblem& problem) {
  std::vector<AttentionPlan> plans;
  if (suits_matrices(features, problem)) {
    if (features.warp_groups && problem.size() <= 256 && has_whole_rows(problem.out, chunk_bytes)) {
      plans.push_back(AttentionPlan::warp_group);
    }
    if (problem.size() <= 128) plans.push_back(AttentionPlan::warp);
  }
  if (is_cpu(features)) plans.push_back(AttentionPlan::thread);
  // With few queries, only the keys offer enough work to share out.
  const std::size_t few =
      is_cpu(features) ? divide_up(features.warp_size, problem.sharers()) - 1 : 4;
  plans.insert(problem.query_count() <= std::max<std::size_t>(few, 1) ? plans.begin() : plans.end(),
               AttentionPlan::block);
  return plans;
}

AttentionArguments arguments_for(const AttentionProblem& problem) {
  return {problem.out.argument(),
          problem.queries.argument(),
          problem.keys.argument(),
          problem.values.argument(),
          problem.key_counts,
          std::nullopt,
          problem.scale * std::numbers::log2e_v<float>,
          problem.causal,
          static_cast<unsigned>(problem.size()),
          static_cast<unsigned>(problem.sharers())};
}

void run_attention(const Context& context, const AttentionProblem& problem, AttentionPlan plan) {
  switch (plan) {
    case AttentionPlan::block: return attend_in_blocks(context, problem);
    case AttentionPlan::thread: return attend_in_threads(context, problem);
    case AttentionPlan::warp: return attend_in_warps(context, problem);
    case AttentionPlan::warp_group: return attend_in_warp_groups(context, problem);
  }
}

void attention(const Context& context, const AnyTensor& out, const AnyTensor& queries,
               const AnyTensor& keys, const AnyTensor& values, const AttentionOptions& options) {
  if (const auto problem = checked_attention(context, out, queries, keys, values, options))
    run_attention(context, *problem, plans_for(context.features(), *problem)[0]);
}

}  // namespace tessel::kernels
