// GGUF files of random weights, for tests and benchmarks that download nothing.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "llm/gguf.hpp"

namespace random_model {

enum class Scaling : std::uint8_t { none, linear, yarn, llama3 };

struct Rope {
  float base = 10000;
  /// The values of each head that turn; with 0, all.
  std::uint32_t dimensions = 0;
  Scaling scaling = Scaling::none;
  /// The model's context over the one that it had before scaling.
  std::uint32_t factor = 4;
};

struct Options {
  /// "llama", "qwen2" (with biases) or "qwen3" (with norms of queries and keys).
  std::string architecture = "llama";
  std::uint32_t layers = 2;
  std::uint32_t width = 256;
  std::uint32_t heads = 4;
  std::uint32_t key_heads = 2;
  std::uint32_t head_size = 64;
  std::uint32_t hidden = 512;
  /// At least 272.
  std::uint32_t vocabulary = 320;
  std::uint32_t context = 256;
  /// Whether the embeddings also give the logits.
  bool tied = false;
  Rope rope = {};
  /// The type of each matrix, by its name. Vectors are F32.
  std::function<llm::TensorType(std::string_view)> type_of = [](std::string_view) {
    return llm::TensorType::q8_0;
  };
};

using Value = std::variant<bool, std::uint32_t, std::uint64_t, std::int32_t, float, std::string,
                           std::vector<std::string>, std::vector<std::int32_t>>;

struct Tensor {
  std::string name;
  llm::TensorType type;
  /// Columns first.
  std::vector<std::uint64_t> dimensions;
  /// Of the random values. Only plain float types take a mean.
  float deviation = 1;
  float mean = 0;
  /// If there are any, these stand in place of random values. The type must be F32.
  std::vector<float> values = {};
};

/// What a file holds, which a test may alter before it is written.
struct Contents {
  std::map<std::string, Value> metadata;
  std::vector<Tensor> tensors;
};

/// A model whose activations stay near 1. Its tokens are the 256 bytes in order, some merges,
/// padding, and last `<|user|>`, `<|begin|>` and `<|endoftext|>`.
Contents describe(const Options& options);

/// The same contents give the same bytes.
void write(const std::filesystem::path& path, const Contents& contents);

}  // namespace random_model
