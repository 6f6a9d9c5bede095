// The ways in which a device can compute attention.
#pragma once

#include <tessel/kernels/attention.hpp>

#include "kernels/forms.hpp"

namespace tessel::kernels {

/// What takes a query.
enum class AttentionPlan : std::uint8_t { block, thread, warp, warp_group };

/// Attention whose tensors have been checked. Each is dense along its last dimension.
struct AttentionProblem {
  Operand out;
  Operand queries;
  Operand keys;
  Operand values;
  bool causal;
  float scale;
  std::optional<Buffer<std::uint32_t>> key_counts = {};

  std::size_t size() const { return out.shape[3]; }
  std::size_t query_count() const { return out.shape[2]; }
  std::size_t key_count() const { return keys.shape[2]; }
  /// The heads of the queries that share one of the keys.
  std::size_t sharers() const { return out.shape[1] / keys.shape[1]; }
};

/// Throws unless the tensors fit. Gives nothing if there is no output.
std::optional<AttentionProblem> checked_attention(const Context& context, const AnyTensor& out,
                                                  const AnyTensor& queries, const AnyTensor& keys,
                                                  const AnyTensor& values,
                                                  const AttentionOptions& options);

/// Those that can compute it, from the likely fastest on.
std::vector<AttentionPlan> plans_for(const Features& features, const AttentionProblem& problem);

void run_attention(const Context& context, const AttentionProblem& problem, AttentionPlan plan);

}  // namespace tessel::kernels
