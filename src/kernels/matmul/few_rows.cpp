// The product of a few rows and a matrix whose columns are dense, as in a linear layer that decodes
// a token. Reading that matrix sets the pace, so a team of threads along x streams each column.
#include "kernels/access.hpp"
#include "kernels/matmul/plans.hpp"

namespace tessel::kernels {
namespace {

constexpr std::size_t most_rows = 8;

/// `columns` is the transpose of the right operand.
void few_rows_kernel(Output out, Input left, Input columns, unsigned rows, Vectors vectors) {
  const U32 count = Dimensions(out).shape.back();
  const U32 column = block_id() * block_size(Axis::y) + thread_id(Axis::y);
  const Line right(columns, {{0U, min(column, count - 1)}}, vectors);
  std::vector<Simd<float>> sums(rows, Simd<float>(Width{vectors.lanes}));
  For (term, thread_id() * vectors.lanes, right.length(), block_size(Axis::x) * vectors.lanes) {
    const Simd<float> factors = right.load<float>(term, vectors.has_tail);
    for (unsigned row = 0; row < rows; ++row)
      sums[row] += Line(left, {{0U, row}}, vectors).load<float>(term, vectors.has_tail) * factors;
  }
  for (unsigned row = 0; row < rows; ++row) {
    const F32 sum = team_sum<float>(reduce_sum(sums[row]));
    If ((thread_id() == 0U) & (column < count))
      Line(out, {{0U, row}}, {1, false}).store(column, Simd<float>(Width{1}, sum));
  }
}

}  // namespace

bool multiply_few_rows(const Context& context, const Problem& problem) {
  constexpr unsigned block_warps = 4;
  const Features& features = context.features();
  Operand columns = problem.right;
  swap_dimensions(columns, columns.rank() - 2, columns.rank() - 1);
  const bool suits = problem.out.rank() == 3 && problem.matrices() == 1 &&
                     problem.rows() <= most_rows && count_of(problem.out) != 0 &&
                     problem.left.is_float() && problem.left.strides.back() == 1 &&
                     columns.strides.back() == 1 &&
                     problem.depth() / features.warp_size < features.max_loop_iterations / 2;
  if (!suits) return false;
  // Two registers of floats hide the latency of a core's sums.
  const Vectors vectors = vectors_for(features, {&problem.left, &columns}, features.simd_bytes / 2);
  const unsigned teams = is_cpu(features) ? 1 : block_warps;
  context.launch(few_rows_kernel,
                 grid_of(divide_up(problem.columns(), teams),
                         is_cpu(features) ? 1 : features.warp_size, teams),
                 problem.out.argument(), problem.left.argument(), columns.argument(),
                 static_cast<unsigned>(problem.rows()), vectors);
  return true;
}

}  // namespace tessel::kernels
