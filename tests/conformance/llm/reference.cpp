#include "conformance/llm/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <numbers>
#include <numeric>

#include "conformance/blocks.hpp"

namespace llm::reference {
namespace {

using Block = const std::uint8_t*;
using random_model::Options;
using random_model::Scaling;

double single(Block at) {
  float value = 0;
  std::memcpy(&value, at, sizeof value);
  return value;
}

double value_in(TensorType type, Block block, int i) {
  if (type == TensorType::f32) return single(block);
  if (type == TensorType::f16) return tessel::test::half_at(block);
  if (type == TensorType::bf16) return std::bit_cast<float>(block[1] << 24 | block[0] << 16);
  using tessel::Quantization;
  static const std::map<TensorType, Quantization> formats = {
      {TensorType::q8_0, Quantization::q8_0}, {TensorType::q4_0, Quantization::q4_0},
      {TensorType::q4_1, Quantization::q4_1}, {TensorType::q5_0, Quantization::q5_0},
      {TensorType::q5_1, Quantization::q5_1}, {TensorType::q4_k, Quantization::q4_k},
      {TensorType::q5_k, Quantization::q5_k}, {TensorType::q6_k, Quantization::q6_k}};
  return tessel::test::value_in(formats.at(type), block, static_cast<std::size_t>(i));
}

/// A tensor's values, row after row.
Vector values_of(const FileTensor& tensor) {
  const Storage storage = storage_of(tensor.type);
  Vector values(tensor.rows * tensor.columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = value_in(tensor.type, &tensor.bytes[i / storage.block_values * storage.block_bytes],
                         static_cast<int>(i % storage.block_values));
  }
  return values;
}

void add(Vector& sum, const Vector& term) {
  std::ranges::transform(sum, term, sum.begin(), std::plus());
}

double dot(const double* a, const double* b, std::size_t size) {
  return std::inner_product(a, a + size, b, 0.0);
}

/// Takes one token at a time.
class Network {
 public:
  Network(const Gguf& file, const Options& options)
      : options_(options), keys_(options.layers), values_(options.layers) {
    for (const FileTensor& tensor : file.tensors()) {
      tensors_[std::string(tensor.name)] = values_of(tensor);
    }
  }

  Vector next(std::uint32_t token) {
    const double* row = &tensors_.at("token_embd.weight").at(token * options_.width);
    Vector x(row, row + options_.width);
    for (std::size_t layer = 0; layer < options_.layers; ++layer) {
      const std::string block = "blk." + std::to_string(layer) + ".";
      const Vector mixed = attend(layer, block, normalized(block + "attn_norm", x));
      add(x, linear(block + "attn_output", mixed));
      const Vector in = normalized(block + "ffn_norm", x);
      const Vector gates = linear(block + "ffn_gate", in);
      Vector hidden = linear(block + "ffn_up", in);
      for (std::size_t i = 0; i < hidden.size(); ++i) {
        hidden[i] *= gates[i] / (1 + std::exp(-gates[i]));
      }
      add(x, linear(block + "ffn_down", hidden));
    }
    return linear(options_.tied ? "token_embd" : "output", normalized("output_norm", x));
  }

 private:
  Vector linear(const std::string& name, const Vector& x) const {
    const Vector& matrix = tensors_.at(name + ".weight");
    Vector y;
    for (std::size_t at = 0; at < matrix.size(); at += x.size()) {
      y.push_back(dot(&matrix[at], x.data(), x.size()));
    }
    if (tensors_.contains(name + ".bias")) add(y, tensors_.at(name + ".bias"));
    return y;
  }

  /// Each part that is as long as the weights, on its own.
  Vector normalized(const std::string& name, Vector x) const {
    const Vector& weights = tensors_.at(name + ".weight");
    const std::size_t size = weights.size();
    for (std::size_t at = 0; at < x.size(); at += size) {
      const double root = std::sqrt(dot(&x[at], &x[at], size) / static_cast<double>(size) + 1e-5);
      for (std::size_t i = 0; i < size; ++i) x[at + i] *= weights[i] / root;
    }
    return x;
  }

  double frequency(std::size_t pair, std::size_t pairs) const {
    const random_model::Rope& rope = options_.rope;
    const auto index = static_cast<double>(pair);
    const auto count = static_cast<double>(pairs);
    const double plain = std::pow(double{rope.base}, -index / count);
    if (rope.scaling == Scaling::none) return plain;
    if (rope.scaling == Scaling::linear) return plain / rope.factor;
    if (rope.scaling == Scaling::llama3) return plain / tensors_.at("rope_freqs.weight").at(pair);
    // YaRN ramps from the pair that turned 32 times in the first context to the one that did once.
    const double turns_of_first = 1.0 * options_.context / rope.factor / (2 * std::numbers::pi);
    const double pairs_per_log = count / std::log(double{rope.base});
    const double from = std::max(0.0, std::floor(pairs_per_log * std::log(turns_of_first / 32)));
    const double to = std::ceil(pairs_per_log * std::log(turns_of_first));
    const double ramp = std::clamp((index - from) / (to - from), 0.0, 1.0);
    return plain * (1 - ramp) + plain / rope.factor * ramp;
  }

  Vector turned(Vector heads, std::size_t position) const {
    const random_model::Rope& rope = options_.rope;
    const std::size_t pairs = (rope.dimensions != 0 ? rope.dimensions : options_.head_size) / 2;
    const double gain = rope.scaling == Scaling::yarn ? 1 + std::log(rope.factor) / 10 : 1;
    const bool interleaves = options_.architecture == "llama";
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const double angle = static_cast<double>(position) * frequency(pair, pairs);
      for (std::size_t head = 0; head < heads.size(); head += options_.head_size) {
        double& a = heads[head + (interleaves ? 2 * pair : pair)];
        double& b = heads[head + (interleaves ? 2 * pair + 1 : pair + pairs)];
        std::tie(a, b) = std::pair(gain * (a * std::cos(angle) - b * std::sin(angle)),
                                   gain * (a * std::sin(angle) + b * std::cos(angle)));
      }
    }
    return heads;
  }

  Vector attend(std::size_t layer, const std::string& block, const Vector& in) {
    std::vector<Vector>& keys = keys_[layer];
    std::vector<Vector>& values = values_[layer];
    const auto placed = [&](const std::string& name) {
      const Vector heads = linear(name, in);
      const bool has_norm = options_.architecture == "qwen3";
      return turned(has_norm ? normalized(name + "_norm", heads) : heads, values.size());
    };
    const Vector queries = placed(block + "attn_q");
    keys.push_back(placed(block + "attn_k"));
    values.push_back(linear(block + "attn_v", in));

    const std::size_t size = options_.head_size;
    Vector mixed(queries.size());
    for (std::size_t head = 0; head < options_.heads; ++head) {
      const std::size_t shared = head / (options_.heads / options_.key_heads) * size;
      double total = 0;
      for (std::size_t at = 0; at < keys.size(); ++at) {
        const double score = dot(&queries[head * size], &keys[at][shared], size);
        const double weight = std::exp(score / std::sqrt(size));
        total += weight;
        for (std::size_t i = 0; i < size; ++i) {
          mixed[head * size + i] += weight * values[at][shared + i];
        }
      }
      for (std::size_t i = 0; i < size; ++i) mixed[head * size + i] /= total;
    }
    return mixed;
  }

  const Options& options_;
  std::map<std::string, Vector> tensors_;
  /// By layer and position.
  std::vector<std::vector<Vector>> keys_;
  std::vector<std::vector<Vector>> values_;
};

}  // namespace

std::vector<Vector> logits(const Gguf& file, const Options& options,
                           std::span<const std::uint32_t> tokens) {
  Network network(file, options);
  std::vector<Vector> all;
  for (const std::uint32_t token : tokens) all.push_back(network.next(token));
  return all;
}

}  // namespace llm::reference
