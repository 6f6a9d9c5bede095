// A model's tensors in a device's memory, as the file stores them.
#pragma once

#include <tessel/runtime/device.hpp>

#include "llm/shape.hpp"

namespace llm {

/// The rows of one tensor, or of several of one type.
struct Rows {
  TensorType type;
  std::size_t count;
  std::size_t columns;
  tessel::Buffer<std::uint8_t> bytes;
};

/// Matrices that take the same input, one below the other.
using Linear = std::vector<Rows>;
using Vector = tessel::Buffer<float>;

struct Layer {
  Vector attention_norm;
  /// To the heads of the queries, then of the keys, and then of the values.
  Linear to_heads;
  std::optional<Vector> head_biases;
  /// For a head of the queries, and then for one of the keys.
  std::optional<Vector> head_norms;
  Linear from_heads;
  Vector hidden_norm;
  /// To the gates, and then to what they let through.
  Linear to_hidden;
  Linear from_hidden;
};

struct Weights {
  Rows embeddings;
  std::vector<Layer> layers;
  Vector output_norm;
  Linear output;
  /// Of all but the embeddings, unless the output shares them.
  std::size_t streamed_bytes = 0;
};

/// Throws, before it allocates, if a tensor is missing, misshapen or of no known use.
Weights load_weights(const tessel::Device& device, const Gguf& file, const Shape& shape);

}  // namespace llm
