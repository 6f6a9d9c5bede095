// Fused attention, which never stores its scores.
#pragma once

#include <tessel/kernels/context.hpp>

namespace tessel::kernels {

struct AttentionOptions {
  /// Whether a query sees no later key. The last query belongs to the last key.
  bool causal = false;
  /// What the scores are multiplied by; by default, one over the root of a head's size.
  std::optional<float> scale = {};
  /// For each of the batch, how many of the keys are in use, as in a cache that is filling up. The
  /// others may hold anything. It is read on the device, so one `Recording` serves for every count.
  std::optional<Buffer<std::uint32_t>> key_counts = {};
};

/// `softmax(scale * queries * transposed(keys)) * values`. Each tensor is [batch, heads, tokens,
/// size] of floats, with a size of up to 512. Neighbouring heads of the queries may share one head
/// of the keys and values. A query that sees no key gives zeros.
void attention(const Context& context, const AnyTensor& out, const AnyTensor& queries,
               const AnyTensor& keys, const AnyTensor& values,
               const AttentionOptions& options = {});

}  // namespace tessel::kernels
