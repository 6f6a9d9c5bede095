// Checks a quantised product, and chooses its kernel.
#include "kernels/matmul/plans.hpp"
#include "kernels/quantized/vectors.hpp"

namespace tessel::kernels {
namespace {

/// With more vectors, it pays to decode each tile of the weights once for them all.
constexpr std::size_t most_vectors = 8;

}  // namespace

void quantized_matmul(const Context& context, const AnyTensor& out, const AnyTensor& in,
                      const QuantizedMatrix& weights) {
  Operand results = out;
  Operand vectors = in;
  require_floats(context, "quantized_matmul", {&results, &vectors});
  Sizes shape = vectors.shape;
  if (!shape.empty()) shape.back() = weights.rows();
  if (shape.empty() || vectors.shape.back() != weights.columns() || results.shape != shape) {
    refuse(context, "quantized_matmul of {} and weights {}[{}, {}] does not fit an output of {}",
           vectors.text(), block_format(weights.quantization()).name, weights.rows(),
           weights.columns(), results.text());
  }
  require_distinct(context, "quantized_matmul", results);
  if (count_of(results) == 0) return;
  if (vectors.strides.back() != 1 || overlap(results, vectors))
    vectors = copy_of(context, vectors, chunk_bytes);
  Operand blocks = apart_from(context, results, AnyTensor(weights.blocks()));
  collapse({&results, &vectors}, 1);

  const bool has_few = count_of(results) / weights.rows() <= most_vectors;
  const auto multiply = !has_few                     ? multiply_vectors_in_groups
                        : is_cpu(context.features()) ? multiply_vectors_on_cores
                                                     : multiply_vectors_in_teams;
  const QuantizedMatrix apart(Buffer<std::uint8_t>(blocks.span), weights.quantization(),
                              weights.rows(), weights.columns());
  if (weights.columns() != 0 && multiply(context, results, vectors, apart)) return;
  collapse({&results, &vectors}, 2);
  const Problem problem{results, vectors, blocks, weights.quantization()};
  run_product(context, problem, plan_for(context, problem));
}

}  // namespace tessel::kernels
