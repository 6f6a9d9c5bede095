// Writes GGUF version 3. A quantized block is random bits under a chosen scale, so every level and
// every sub-scale occurs.
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

#include <tessel/support/small_float.hpp>

#include "random_model/random_model.hpp"

namespace random_model {
namespace {

using llm::TensorType;
using Random = std::mt19937_64;

constexpr std::size_t alignment = 32;
/// A larger tensor repeats parts of a run of this many values.
constexpr std::size_t run_values = 1 << 19;

/// The number that GGUF gives each alternative of `Value`.
constexpr std::uint32_t value_types[] = {7, 4, 10, 5, 6, 8, 9, 9};

struct Scales {
  std::size_t offset;
  /// Of a block of random bits whose scale is 1.
  float deviation;
  /// The scale of minima that centres the values on zero, or 0 in a type without minima.
  float minimum;
};

const std::map<TensorType, Scales>& scales() {
  static const std::map<TensorType, Scales> table = {
      {TensorType::q8_0, {0, 74, 0}},        {TensorType::q4_0, {0, 4.6F, 0}},
      {TensorType::q5_0, {0, 9.2F, 0}},      {TensorType::q4_k, {0, 258, 7.5F}},
      {TensorType::q5_k, {0, 527, 15.5F}},   {TensorType::q6_k, {208, 1366, 0}},
      {TensorType::q5_1, {0, 9.2F, -15.5F}}, {TensorType::q4_1, {0, 4.6F, -7.5F}}};
  return table;
}

template <class T>
  requires std::is_arithmetic_v<T>
void append(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append(std::string& out, const std::string& text) {
  append<std::uint64_t>(out, text.size());
  out += text;
}

template <std::regular T>
void append(std::string& out, const std::vector<T>& values) {
  append(out, value_types[Value(T()).index()]);
  append<std::uint64_t>(out, values.size());
  for (const T& value : values) append(out, value);
}

/// Between -1 and 1.
float uniform(Random& random) { return static_cast<float>(random() >> 40) * 0x1p-23F - 1; }

void append_block(std::string& out, const Tensor& tensor, Random& random) {
  if (!llm::quantization_of(tensor.type)) {
    const float value = tensor.mean + tensor.deviation * std::sqrt(3.0F) * uniform(random);
    if (tensor.type == TensorType::f32) append(out, value);
    if (tensor.type == TensorType::f16)
      append(out, std::bit_cast<std::uint16_t>(tessel::Half(value)));
    if (tensor.type == TensorType::bf16)
      append(out, std::bit_cast<std::uint16_t>(tessel::BFloat16(value)));
    return;
  }
  const std::size_t start = out.size();
  const std::size_t end = start + llm::storage_of(tensor.type).block_bytes;
  while (out.size() < end) append(out, random());
  out.resize(end);
  const Scales& form = scales().at(tensor.type);
  const float draw = uniform(random);
  const float scale = (draw + std::copysign(0.5F, draw)) * tensor.deviation / form.deviation;
  const tessel::Half pair[] = {tessel::Half(scale), tessel::Half(scale * form.minimum)};
  std::memcpy(&out[start + form.offset], pair, form.minimum != 0 ? sizeof pair : sizeof pair[0]);
}

std::size_t size_of(const Tensor& tensor) {
  const llm::Storage storage = llm::storage_of(tensor.type);
  std::size_t values = 1;
  for (const std::uint64_t dimension : tensor.dimensions) values *= dimension;
  return values / storage.block_values * storage.block_bytes;
}

std::size_t padding_after(std::size_t size) { return (alignment - size % alignment) % alignment; }

void write_tensor(std::ostream& file, const Tensor& tensor, Random& random) {
  const llm::Storage storage = llm::storage_of(tensor.type);
  const std::size_t size = size_of(tensor);
  const std::size_t run_blocks = run_values / storage.block_values;
  std::string run;
  for (const float value : tensor.values) append(run, value);
  while (run.size() < std::min(size, run_blocks * storage.block_bytes)) {
    append_block(run, tensor, random);
  }
  for (std::size_t left = size, start = 0; left > 0;) {
    const std::string_view part = std::string_view(run).substr(start, left);
    file << part;
    left -= part.size();
    start = random() % (run_blocks / 2) * storage.block_bytes;
  }
  file << std::string(padding_after(size), '\0');
}

std::string header_of(const Contents& contents) {
  std::string out = "GGUF";
  append<std::uint32_t>(out, 3);
  append<std::uint64_t>(out, contents.tensors.size());
  append<std::uint64_t>(out, contents.metadata.size());
  for (const auto& [key, value] : contents.metadata) {
    append(out, key);
    append(out, value_types[value.index()]);
    std::visit([&](const auto& held) { append(out, held); }, value);
  }
  std::uint64_t offset = 0;
  for (const Tensor& tensor : contents.tensors) {
    append(out, tensor.name);
    append(out, static_cast<std::uint32_t>(tensor.dimensions.size()));
    for (const std::uint64_t dimension : tensor.dimensions) append(out, dimension);
    append(out, static_cast<std::uint32_t>(tensor.type));
    append(out, offset);
    offset += size_of(tensor);
    offset += padding_after(offset);
  }
  out.append(padding_after(out.size()), '\0');
  return out;
}

}  // namespace

void write(const std::filesystem::path& path, const Contents& contents) {
  std::ofstream file(path, std::ios::binary);
  Random random(1);
  file << header_of(contents);
  for (const Tensor& tensor : contents.tensors) write_tensor(file, tensor, random);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
}

}  // namespace random_model
