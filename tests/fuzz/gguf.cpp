// Reading a model's file, its shape, its weights and its tokenizer, and tokenizing a text.
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "fuzz/targets.hpp"
#include "llm/shape.hpp"
#include "llm/tokenizer.hpp"
#include "llm/utf8.hpp"
#include "llm/weight_tensors.hpp"
#include "random_model/random_model.hpp"
#include "support/files.hpp"

namespace tessel::fuzz {
namespace {

constexpr const char* name = "model.gguf";
/// A seed has its prompt here, so that it changes too.
constexpr const char* prompt_key = "prompt";

void check_tensors(const llm::Gguf& file, std::span<const std::uint8_t> bytes) {
  const std::uint8_t* end = bytes.data();
  for (const llm::FileTensor& tensor : file.tensors()) {
    const llm::Storage storage = storage_of(tensor.type);
    require(tensor.bytes.size() / storage.block_bytes / tensor.rows * storage.block_values ==
                tensor.columns,
            "a tensor has the bytes of its shape", tensor.name);
    require(tensor.bytes.data() >= end && file.find(tensor.name) == &tensor,
            "tensors lie apart, each under its name", tensor.name);
    end = tensor.bytes.data() + tensor.bytes.size();
  }
  require(end <= bytes.data() + bytes.size(), "tensors lie within the file");
}

/// The kernels take their sizes from the shape, so each tensor must have what they will read.
void check_weights(const llm::Gguf& file, const llm::Shape& shape) {
  const llm::WeightTensors weights = find_weights(file, shape);
  std::size_t count = file.find("rope_freqs.weight") != nullptr ? 1 : 0;
  const auto matrix = [&](const llm::Stack& stack, std::size_t rows, std::size_t columns) {
    for (const llm::FileTensor* tensor : stack) {
      require(tensor->columns == columns, "a matrix has the width of its input", tensor->name);
      rows -= tensor->rows;
    }
    require(rows == 0, "a matrix has a row for each output");
    count += stack.size();
  };
  const auto vector = [&](const llm::Stack& stack, std::size_t size) {
    std::size_t bytes = 0;
    for (const llm::FileTensor* tensor : stack) bytes += tensor->bytes.size();
    require(bytes == size * sizeof(float), "a vector has a float for each element");
    count += stack.size();
  };
  const std::size_t vocabulary = weights.embeddings.at(0)->rows;
  const std::size_t all_heads = (shape.heads + 2 * shape.key_heads) * shape.head_size;
  matrix(weights.embeddings, vocabulary, shape.width);
  require(weights.layers.size() == shape.layers, "each layer has its tensors");
  for (const llm::LayerTensors& layer : weights.layers) {
    vector(layer.attention_norm, shape.width);
    matrix(layer.to_heads, all_heads, shape.width);
    vector(layer.head_biases, shape.has_biases ? all_heads : 0);
    vector(layer.head_norms, shape.normalizes_heads ? 2 * shape.head_size : 0);
    matrix(layer.from_heads, shape.width, shape.heads * shape.head_size);
    vector(layer.hidden_norm, shape.width);
    matrix(layer.to_hidden, 2 * shape.hidden, shape.width);
    matrix(layer.from_hidden, shape.width, shape.hidden);
  }
  vector(weights.output_norm, shape.width);
  if (!weights.output.empty()) matrix(weights.output, vocabulary, shape.width);
  require(count == file.tensors().size(), "each tensor has one use");
}

void check_shape(const llm::Gguf& file) {
  const llm::Shape shape(file);
  const auto is_finite = [](float value) { return std::isfinite(value); };
  require(is_finite(shape.epsilon) && is_finite(shape.rope.magnitude) &&
              std::ranges::all_of(shape.rope.frequencies, is_finite),
          "the numbers of a shape are finite");
  require(2 * shape.rope.frequencies.size() <= shape.head_size, "what turns lies within a head");
  check_weights(file, shape);
}

void check_tokenizer(const llm::Gguf& file) {
  const llm::Tokenizer tokenizer(file);
  const llm::Splitter splitter(file);
  std::string_view prompt = file.text(prompt_key).value_or("");
  prompt = prompt.substr(0, llm::valid_prefix(prompt));
  std::string joined;
  for (const std::string_view word : splitter.split(prompt)) joined += word;
  require(joined == prompt, "the words make up the text", prompt);
  llm::Utf8Stream stream;
  std::string text;
  for (const llm::Token token : tokenizer.encode(prompt)) {
    require(token < tokenizer.size(), "each token is in the vocabulary");
    text += stream.push(tokenizer.decode(token));
  }
  text += stream.finish();
  require(llm::valid_prefix(text) == text.size(), "what is printed is UTF-8");
}

template <std::invocable Read>
bool is_taken(const Read& read) {
  try {
    read();
    return true;
  } catch (const llm::FileError& error) {
    const std::string_view message = error.what();
    require(message.starts_with(name) && message.size() < 2000 &&
                llm::valid_prefix(message) == message.size() &&
                std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }),
            "a refusal is one short line of text that names the file", message);
    return false;
  }
}

bool check(std::string_view input) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  std::optional<llm::Gguf> file;
  if (!is_taken([&] { file.emplace(bytes, name); })) return false;
  check_tensors(*file, bytes);
  const bool has_shape = is_taken([&] { check_shape(*file); });
  return is_taken([&] { check_tokenizer(*file); }) && has_shape;
}

std::string bytes_of(const random_model::Contents& contents) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("tessel-seed-" + std::to_string(getpid()));
  write(path, contents);
  std::string bytes = test::contents_of(path);
  std::filesystem::remove(path);
  return bytes;
}

/// A model cut down to what its readers look at, so that most changes reach them.
std::string seed(const char* architecture, random_model::Scaling scaling, const char* splitter) {
  random_model::Contents contents = random_model::describe(
      {.architecture = architecture,
       .layers = 1,
       .width = 2,
       .heads = 2,
       .key_heads = 1,
       .head_size = 8,
       .hidden = 32,
       .tied = scaling == random_model::Scaling::none,
       .rope = {.scaling = scaling},
       .type_of = [](std::string_view tensor) {
         return tensor.ends_with("down.weight") ? llm::TensorType::q4_0 : llm::TensorType::f16;
       }});
  for (random_model::Tensor& tensor : contents.tensors) {
    if (tensor.name == "token_embd.weight" || tensor.name == "output.weight")
      tensor.dimensions[1] = 14;
  }
  auto& metadata = contents.metadata;
  metadata["general.alignment"] = std::uint32_t{32};
  metadata["tokenizer.ggml.pre"] = splitter;
  metadata["tokenizer.ggml.tokens"] = std::vector<std::string>{
      "h", "e", "l", "Ġ", "1", "Ã", "©", "he", "ll", "hell", "Ã©", "<a>", "<a>b", "</s>"};
  metadata["tokenizer.ggml.token_type"] =
      std::vector<std::int32_t>{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 3, 3};
  metadata["tokenizer.ggml.merges"] = std::vector<std::string>{"h e", "l l", "he ll", "Ã ©"};
  metadata["tokenizer.ggml.bos_token_id"] = std::uint32_t{12};
  metadata["tokenizer.ggml.eos_token_id"] = std::uint64_t{13};
  metadata["tokenizer.ggml.add_eos_token"] = true;
  metadata[prompt_key] = "hell<a>b He'll  1111 é<a>\r\n 漢字!</s>";
  return bytes_of(contents);
}

std::vector<std::string> seeds() {
  using enum random_model::Scaling;
  return {seed("llama", llama3, "llama-bpe"), seed("qwen2", yarn, "qwen2"),
          seed("qwen3", linear, "tekken"), seed("llama", none, "default"),
          seed("llama", none, "deepseek-coder")};
}

}  // namespace

const Target gguf = {check, seeds, mutate_bytes};

}  // namespace tessel::fuzz
