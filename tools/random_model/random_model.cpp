// The keys and tensors that llama.cpp expects of each architecture.
#include "random_model/random_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace random_model {
namespace {

using llm::TensorType;

/// Byte-level BPE spells bytes that are not printable with the code points from 256 on.
std::vector<std::string> byte_tokens() {
  std::vector<std::string> tokens;
  unsigned spare = 256;
  for (unsigned byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
    const unsigned code = printable ? byte : spare++;
    if (code < 128) {
      tokens.push_back({static_cast<char>(code)});
    } else {
      tokens.push_back({static_cast<char>(0xc0 | code >> 6), static_cast<char>(0x80 | code % 64)});
    }
  }
  return tokens;
}

void add_tokenizer(Contents& contents, std::uint32_t vocabulary) {
  enum TokenType : std::int32_t { normal = 1, control = 3, user_defined = 4 };
  const std::vector<std::string> merges = {"Ġ t",   "h e",    "Ġt he", "i n", "Ġ a",  "e r", "l l",
                                           "he ll", "hell o", "Ġ Ġ",   "1 2", "12 3", "Ã ©"};
  std::vector<std::string> tokens = byte_tokens();
  for (std::string merge : merges) tokens.push_back(merge.erase(merge.find(' '), 1));
  while (tokens.size() + 3 < vocabulary) tokens.push_back("Ġw" + std::to_string(tokens.size()));
  std::vector<std::int32_t> types(tokens.size(), normal);
  tokens.insert(tokens.end(), {"<|user|>", "<|begin|>", "<|endoftext|>"});
  types.insert(types.end(), {user_defined, control, control});
  if (tokens.size() != vocabulary) throw std::invalid_argument("the vocabulary is below 272");
  contents.metadata.insert({{"tokenizer.ggml.model", "gpt2"},
                            {"tokenizer.ggml.pre", "gpt-2"},
                            {"tokenizer.ggml.tokens", tokens},
                            {"tokenizer.ggml.token_type", types},
                            {"tokenizer.ggml.merges", merges},
                            {"tokenizer.ggml.bos_token_id", vocabulary - 2},
                            {"tokenizer.ggml.eos_token_id", vocabulary - 1}});
}

/// Llama 3 divides the frequencies of pairs that made under one turn in the original context by the
/// factor, keeps those that made over four, and blends the rest.
std::vector<float> frequency_divisors(const Options& options, std::uint32_t dimensions) {
  const double factor = options.rope.factor;
  std::vector<float> divisors;
  for (std::uint32_t i = 0; i < dimensions; i += 2) {
    const double frequency = std::pow(options.rope.base, -1.0 * i / dimensions);
    const double turns = options.context / factor * frequency / (2 * std::numbers::pi);
    const double kept = std::clamp((turns - 1) / 3, 0.0, 1.0);
    divisors.push_back(static_cast<float>(1 / std::lerp(1 / factor, 1.0, kept)));
  }
  return divisors;
}

void add_rope(Contents& contents, const Options& options) {
  const Rope& rope = options.rope;
  const std::string prefix = options.architecture + ".rope.";
  const std::uint32_t dimensions = rope.dimensions != 0 ? rope.dimensions : options.head_size;
  contents.metadata[prefix + "freq_base"] = rope.base;
  if (rope.dimensions != 0) contents.metadata[prefix + "dimension_count"] = dimensions;
  if (rope.scaling == Scaling::llama3) {
    contents.tensors.push_back({.name = "rope_freqs.weight",
                                .type = TensorType::f32,
                                .dimensions = {dimensions / 2},
                                .values = frequency_divisors(options, dimensions)});
  } else if (rope.scaling != Scaling::none) {
    contents.metadata.insert(
        {{prefix + "scaling.type", rope.scaling == Scaling::yarn ? "yarn" : "linear"},
         {prefix + "scaling.factor", static_cast<float>(rope.factor)},
         {prefix + "scaling.original_context_length", options.context / rope.factor}});
  }
}

void add_weights(Contents& contents, const Options& options) {
  const auto matrix = [&](const std::string& stem, std::uint32_t rows, std::uint32_t columns,
                          float gain = 1) {
    const std::string name = stem + ".weight";
    const float deviation = gain / std::sqrt(static_cast<float>(columns));
    contents.tensors.push_back({name, options.type_of(name), {columns, rows}, deviation});
  };
  const auto vector = [&](const std::string& name, std::uint32_t size, float mean) {
    contents.tensors.push_back({name, TensorType::f32, {size}, 0.25F, mean});
  };
  const std::uint32_t width = options.width;
  const std::uint32_t queries = options.heads * options.head_size;
  const std::uint32_t keys = options.key_heads * options.head_size;
  // Tied embeddings are scaled for the logits.
  matrix("token_embd", options.vocabulary, width,
         options.tied ? 1 : std::sqrt(static_cast<float>(width)));
  for (std::uint32_t layer = 0; layer < options.layers; ++layer) {
    const std::string block = "blk." + std::to_string(layer) + ".";
    vector(block + "attn_norm.weight", width, 1);
    for (const auto& [stem, rows] :
         {std::pair{"attn_q", queries}, {"attn_k", keys}, {"attn_v", keys}}) {
      matrix(block + stem, rows, width);
      if (options.architecture == "qwen2") vector(block + stem + ".bias", rows, 0);
    }
    if (options.architecture == "qwen3") {
      vector(block + "attn_q_norm.weight", options.head_size, 1);
      vector(block + "attn_k_norm.weight", options.head_size, 1);
    }
    matrix(block + "attn_output", width, queries);
    vector(block + "ffn_norm.weight", width, 1);
    matrix(block + "ffn_gate", options.hidden, width);
    matrix(block + "ffn_up", options.hidden, width);
    matrix(block + "ffn_down", width, options.hidden);
  }
  vector("output_norm.weight", width, 1);
  if (!options.tied) matrix("output", options.vocabulary, width);
}

}  // namespace

Contents describe(const Options& options) {
  const std::string prefix = options.architecture + ".";
  Contents contents;
  contents.metadata = {{"general.architecture", options.architecture},
                       {prefix + "block_count", options.layers},
                       {prefix + "context_length", options.context},
                       {prefix + "embedding_length", options.width},
                       {prefix + "feed_forward_length", options.hidden},
                       {prefix + "attention.head_count", options.heads},
                       {prefix + "attention.head_count_kv", options.key_heads},
                       {prefix + "attention.layer_norm_rms_epsilon", 1e-5F}};
  if (options.heads * options.head_size != options.width) {
    contents.metadata[prefix + "attention.key_length"] = options.head_size;
    contents.metadata[prefix + "attention.value_length"] = options.head_size;
  }
  add_tokenizer(contents, options.vocabulary);
  add_rope(contents, options);
  add_weights(contents, options);
  return contents;
}

}  // namespace random_model
