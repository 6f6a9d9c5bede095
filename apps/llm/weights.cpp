#include "llm/weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "llm/arena.hpp"

namespace llm {
namespace {

using Bytes = Arena::Bytes;

/// A tensor's name, and its rows or, for a vector, its elements.
using Wanted = std::initializer_list<std::pair<std::string, std::size_t>>;

/// Goes through the tensors twice: to check and measure them, and then to copy them.
class Loader {
 public:
  Loader(const tessel::Device& device, const Gguf& file, const Shape& shape)
      : device_(device), file_(file), shape_(shape) {}

  Weights load() {
    if (file_.find("blk.0.attn_qkv.weight") != nullptr)
      file_.refuse("its queries, keys and values are one tensor; convert it without --fuse-qkv");
    take_all();
    for (const FileTensor& tensor : file_.tensors()) {
      if (!taken_.contains(&tensor) && tensor.name != "rope_freqs.weight")
        file_.refuse(fmt::format("it has a tensor {}, which is unsupported", shown(tensor.name)));
    }
    is_copying_ = true;
    return take_all();
  }

 private:
  /// The file's pages leave memory after each such piece.
  static constexpr std::size_t piece_bytes = std::size_t{16} << 20;

  const FileTensor& checked(const std::string& name, std::size_t rows, std::size_t columns) {
    const FileTensor* tensor = file_.find(name);
    if (tensor == nullptr) file_.refuse(fmt::format("it has no tensor {}", name));
    if (tensor->rows != rows || tensor->columns != columns) {
      file_.refuse(fmt::format("its tensor {} is {} by {}, not {} by {}", name, tensor->rows,
                               tensor->columns, rows, columns));
    }
    if (tensor->bytes.size() > most_bytes_) {
      file_.refuse(
          fmt::format("its tensor {} has {} bytes, but {} takes at most {}; use a smaller "
                      "block type, or another device",
                      name, tensor->bytes.size(), device_.name(), most_bytes_));
    }
    taken_.insert(tensor);
    return *tensor;
  }

  Bytes copy(std::span<const FileTensor* const> tensors) {
    std::size_t size = 0;
    for (const FileTensor* tensor : tensors) size += tensor->bytes.size();
    copied_bytes_ += size;
    if (!is_copying_) {
      arena_.expect(size);
      return {};
    }
    Bytes own = arena_.take(size);
    std::size_t offset = 0;
    for (const FileTensor* tensor : tensors) {
      for (auto rest = tensor->bytes; !rest.empty();) {
        const auto piece = rest.first(std::min(rest.size(), piece_bytes));
        own.view(offset, piece.size()).write(piece);
        file_.forget(piece);
        offset += piece.size();
        rest = rest.subspan(piece.size());
      }
    }
    return own;
  }

  Vector vector(const std::string& prefix, Wanted wanted) {
    std::vector<const FileTensor*> tensors;
    for (const auto& [name, size] : wanted) {
      tensors.push_back(&checked(prefix + name, 1, size));
      if (tensors.back()->type != TensorType::f32)
        file_.refuse(fmt::format("its tensor {}{} is not F32", prefix, name));
    }
    return copy(tensors).as<float>();
  }

  /// Neighbours of one type become one matrix, and so one launch.
  Linear linear(const std::string& prefix, Wanted wanted, std::size_t columns) {
    std::vector<const FileTensor*> tensors;
    for (const auto& [name, rows] : wanted)
      tensors.push_back(&checked(prefix + name + ".weight", rows, columns));
    Linear parts;
    for (auto first = tensors.begin(), end = first; first != tensors.end(); first = end) {
      std::size_t rows = 0;
      for (std::size_t bytes = 0; end != tensors.end() && (*end)->type == (*first)->type; ++end) {
        bytes += (*end)->bytes.size();
        if (bytes > most_bytes_) break;
        rows += (*end)->rows;
      }
      parts.push_back({(*first)->type, rows, columns, copy({first, end})});
    }
    return parts;
  }

  Layer layer(const std::string& prefix) {
    const std::size_t queries = shape_.heads * shape_.head_size;
    const std::size_t keys = shape_.key_heads * shape_.head_size;
    Layer layer;
    layer.attention_norm = vector(prefix, {{"attn_norm.weight", shape_.width}});
    layer.to_heads =
        linear(prefix, {{"attn_q", queries}, {"attn_k", keys}, {"attn_v", keys}}, shape_.width);
    if (shape_.has_biases)
      layer.head_biases =
          vector(prefix, {{"attn_q.bias", queries}, {"attn_k.bias", keys}, {"attn_v.bias", keys}});
    if (shape_.normalizes_heads)
      layer.head_norms = vector(prefix, {{"attn_q_norm.weight", shape_.head_size},
                                         {"attn_k_norm.weight", shape_.head_size}});
    layer.from_heads = linear(prefix, {{"attn_output", shape_.width}}, queries);
    layer.hidden_norm = vector(prefix, {{"ffn_norm.weight", shape_.width}});
    layer.to_hidden =
        linear(prefix, {{"ffn_gate", shape_.hidden}, {"ffn_up", shape_.hidden}}, shape_.width);
    layer.from_hidden = linear(prefix, {{"ffn_down", shape_.width}}, shape_.hidden);
    return layer;
  }

  Weights take_all() {
    const FileTensor* table = file_.find("token_embd.weight");
    const std::size_t vocabulary = table != nullptr ? std::max<std::size_t>(table->rows, 1) : 0;
    const bool is_tied = file_.find("output.weight") == nullptr;
    Weights weights{linear("", {{"token_embd", vocabulary}}, shape_.width)[0], {}, {}, {}};
    copied_bytes_ = is_tied ? weights.embeddings.bytes.size() : 0;
    while (weights.layers.size() < shape_.layers)
      weights.layers.push_back(layer(fmt::format("blk.{}.", weights.layers.size())));
    weights.output_norm = vector("", {{"output_norm.weight", shape_.width}});
    weights.output =
        is_tied ? Linear{weights.embeddings} : linear("", {{"output", vocabulary}}, shape_.width);
    weights.streamed_bytes = copied_bytes_;
    return weights;
  }

  const tessel::Device& device_;
  const Gguf& file_;
  const Shape& shape_;
  /// A kernel's indices have 32 bits.
  std::size_t most_bytes_ = std::min<std::size_t>(device_.features().max_buffer_bytes, UINT32_MAX) /
                            Arena::alignment * Arena::alignment;
  bool is_copying_ = false;
  std::set<const FileTensor*> taken_;
  std::size_t copied_bytes_ = 0;
  Arena arena_{device_};
};

}  // namespace

Weights load_weights(const tessel::Device& device, const Gguf& file, const Shape& shape) {
  return Loader(device, file, shape).load();
}

}  // namespace llm
