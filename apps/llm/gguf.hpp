// Model files in the GGUF format, versions 2 and 3.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <tessel/lang/quantized.hpp>

namespace llm {

/// A file that cannot be used. The message starts with its path.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A text from a file, for a message: in quotes, with escapes, and cut short if it is long.
std::string shown(std::string_view text);

/// The types that can be read, by the numbers that files give them.
enum class TensorType : std::uint32_t {
  f32 = 0,
  f16 = 1,
  q4_0 = 2,
  q4_1 = 3,
  q5_0 = 6,
  q5_1 = 7,
  q8_0 = 8,
  q4_k = 12,
  q5_k = 13,
  q6_k = 14,
  bf16 = 30
};

/// How a type is stored. A block of a plain float type is one value.
struct Storage {
  std::string_view name;
  std::size_t block_values;
  std::size_t block_bytes;
};

/// Nothing for the plain float types.
std::optional<tessel::Quantization> quantization_of(TensorType type);
Storage storage_of(TensorType type);

/// `columns` is the file's first dimension, and `rows` the product of the others.
struct FileTensor {
  std::string_view name;
  TensorType type;
  std::size_t rows;
  std::size_t columns;
  std::span<const std::uint8_t> bytes;
};

/// A file mapped into memory. Every view that it gives lasts as long as it does.
class Gguf {
 public:
  /// Checks the header and the place of every tensor, and reads none of their values.
  explicit Gguf(const std::filesystem::path& path);
  /// The same for bytes in memory, which must outlive it. Messages call them `name`.
  Gguf(std::span<const std::uint8_t> bytes, std::filesystem::path name);

  /// Metadata. An absent key gives nothing, and one of another type is refused.
  std::optional<std::uint64_t> whole(std::string_view key) const;
  std::optional<double> real(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<std::string_view> text(std::string_view key) const;
  std::optional<std::vector<std::uint64_t>> wholes(std::string_view key) const;
  std::optional<std::vector<std::string_view>> texts(std::string_view key) const;

  /// Null if there is no such tensor.
  const FileTensor* find(std::string_view name) const;
  /// In the order of their bytes in the file.
  const std::vector<FileTensor>& tensors() const { return tensors_; }

  /// Drops some bytes of the file, and those near them, from resident memory. They can still be
  /// read.
  void forget(std::span<const std::uint8_t> bytes) const;
  /// Throws a `FileError`.
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  class Cursor;
  /// A value, or an array of `count`, that is known to lie inside the file.
  struct Entry {
    std::uint32_t type;
    bool is_array;
    std::uint64_t count;
    std::span<const std::uint8_t> bytes;
  };

  void map();
  void read_header();
  void read_signature(Cursor& cursor) const;
  void read_entry(Cursor& cursor);
  void read_tensors(Cursor& cursor, std::uint64_t count);
  const Entry* entry(std::string_view key, std::string_view kind, bool is_array) const;
  std::uint64_t read_whole(Cursor& cursor, std::uint32_t type, std::string_view key) const;

  std::filesystem::path path_;
  std::shared_ptr<void> mapping_;
  std::span<const std::uint8_t> bytes_;
  std::map<std::string_view, Entry> metadata_;
  std::vector<FileTensor> tensors_;
  std::map<std::string_view, std::size_t> tensor_indices_;
};

}  // namespace llm
