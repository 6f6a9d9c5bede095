// Splitting the keys into spans for several blocks, and merging what those find.
#include "kernels/attention/kernel.hpp"

namespace tessel::kernels {
namespace {

constexpr unsigned merging_threads = 128;

/// Each span's result counts as much as the sum of its weights.
void merge_spans(Output out, Tensor<const float> results, Tensor<const float> logarithms) {
  const Dimensions shape(out);
  const std::vector<U32> at = shape.indices_of(global_id(), 0);
  If (at[0] >= shape.shape[0]) Exit();
  F32 highest = no_score;
  For (span, at[0], logarithms.shape(0), shape.shape[0])
    highest = max(highest, logarithms(span, at[1], at[2]));
  F32 total = 0;
  F32 sum = 0;
  For (span, at[0], logarithms.shape(0), shape.shape[0]) {
    const F32 weight = exp2(logarithms(span, at[1], at[2]) - highest);
    total += weight;
    sum += weight * results(span, at[1], at[2], at[3]);
  }
  Line(out, std::span(at).first(3), {1, false}).store(at[3], Simd<float>(Width{1}, sum / total));
}

}  // namespace

QueryRows::QueryRows(const Attention& attention, unsigned rows, const U32& span)
    : sharers(attention.sharers), row_count(attention.query_count() * sharers) {
  const U32 parts = steps_over(row_count, rows);
  // Later queries see more keys, so they go first.
  first_row = (parts - 1 - block_id() % parts) * rows;
  const U32 key_heads = Dimensions(attention.keys).shape[1];
  key_head = block_id() / parts % key_heads;
  result_batch = block_id() / parts / key_heads;
  batch = result_batch % attention.batch();
  keys_in_use = attention.key_count();
  U32 share = span;
  if (attention.key_counts) {
    // The spans shrink alike, so that the blocks still have equal work.
    const U32 spans = Dimensions(attention.out).shape[0] / attention.batch();
    keys_in_use = min((*attention.key_counts)[batch], keys_in_use);
    share = keys_in_use / spans + (keys_in_use % spans != 0U);
  }
  first_key = result_batch / attention.batch() * share;
  const U32 seen = attention.seen_by(query_at(rows - 1)[2], keys_in_use);
  end_key = first_key + min(seen - min(seen, first_key), share);
}

std::array<U32, 3> QueryRows::query_at(const U32& row) const {
  const U32 number = min(first_row + row, row_count - 1);
  return {batch, key_head * sharers + number % sharers, number / sharers};
}

std::array<U32, 3> QueryRows::result_at(const U32& row) const {
  std::array<U32, 3> at = query_at(row);
  at[0] = result_batch;
  return at;
}

void launch_over_spans(const Context& context, const AttentionProblem& problem,
                       const RowLaunch& how) {
  const std::size_t blocks =
      count_of(problem.keys, 2) * divide_up(problem.query_count() * problem.sharers(), how.rows);
  const std::size_t steps = std::max<std::size_t>(divide_up(problem.key_count(), how.step), 1);
  // Half of the iterations that a driver allows are left for what comes before and after.
  const std::size_t most_steps =
      std::max<std::size_t>(context.features().max_loop_iterations / 2 / how.iterations, 1);
  const std::size_t span =
      std::min(divide_up(steps, std::max<std::size_t>(how.blocks / blocks, 1)), most_steps);
  const std::size_t spans = divide_up(steps, span);
  AttentionArguments arguments = arguments_for(problem);
  if (spans == 1) return how.launch(blocks, arguments, problem.key_count());

  Sizes shape = problem.out.shape;
  shape[0] *= spans;
  const auto results = std::get<TensorView<float>>(temporary<float>(context, shape).argument());
  shape.pop_back();
  const auto logarithms = std::get<TensorView<float>>(temporary<float>(context, shape).argument());
  arguments.out = results;
  arguments.logarithms = logarithms;
  how.launch(blocks * spans, arguments, span * how.step);
  context.launch(merge_spans,
                 grid_of(divide_up(count_of(problem.out), merging_threads), merging_threads),
                 problem.out.argument(), results, logarithms);
}

}  // namespace tessel::kernels
