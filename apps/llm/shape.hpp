// What a model file's metadata says of its network.
#pragma once

#include <vector>

#include "llm/gguf.hpp"

namespace llm {

/// How positions turn the queries and the keys.
struct Rope {
  /// For each pair of elements that turns, its angle for one position.
  std::vector<float> frequencies;
  float magnitude = 1;
  /// Whether a pair's elements are neighbours, or else the same one of each half.
  bool pairs_neighbours = true;
};

struct Shape {
  /// Throws if the architecture is unknown, or a number is missing or makes no sense.
  explicit Shape(const Gguf& file);

  std::size_t layers;
  std::size_t width;
  std::size_t hidden;
  std::size_t heads;
  std::size_t key_heads;
  std::size_t head_size;
  std::size_t trained_context;
  float epsilon;
  bool has_biases;
  bool normalizes_heads;
  Rope rope;
};

}  // namespace llm
