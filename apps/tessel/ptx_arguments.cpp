#include "ptx_arguments.hpp"

#include <unistd.h>

#include <charconv>
#include <map>
#include <set>

#include "npy.hpp"
#include "program.hpp"

namespace commands {
namespace {

namespace fs = std::filesystem;
using tessel::PtxArgument;
using tessel::ptx::Argument;

[[noreturn]] void refuse(const std::string& word, const std::string& reason) {
  throw CLI::ValidationError(word, reason);
}

template <class T>
  requires std::is_arithmetic_v<T>
T number_in(const std::string& word, std::string_view text, int base = 10) {
  if (std::integral<T> && base == 10 && text.starts_with("0x"))
    return number_in<T>(word, text.substr(2), 16);
  T number{};
  std::from_chars_result result{};
  if constexpr (std::integral<T>) {
    result = std::from_chars(text.begin(), text.end(), number, base);
  } else {
    result = std::from_chars(text.begin(), text.end(), number);
  }
  if (result.ec != std::errc() || result.ptr != text.end())
    refuse(word, "\"" + std::string(text) + "\" is no number that its type holds");
  return number;
}

template <tessel::Element T>
KernelArgument scalar(const std::string& word, std::string_view text) {
  if constexpr (std::is_arithmetic_v<T>) {
    const T number = number_in<T>(word, text);
    return {{{number, number}}};
  } else {
    const T number = number_in<double>(word, text);
    const auto kind =
        std::same_as<T, tessel::Half> ? Argument::Kind::floating : Argument::Kind::bytes;
    return {{{Argument(kind, &number, sizeof number), number}}};
  }
}

struct TypeRow {
  /// As .npy names it. It has no bf16, so that is saved as its bits.
  std::string_view npy;
  KernelArgument (*scalar)(const std::string& word, std::string_view text);

  std::size_t bytes() const { return static_cast<std::size_t>(npy.back() - '0'); }
};

/// `b32` is `u32`, and `i32` is `s32`.
const TypeRow& type_named(const std::string& word, std::string name) {
  static const std::map<std::string, TypeRow> types = {
      {"u8", {"|u1", scalar<std::uint8_t>}},   {"u16", {"<u2", scalar<std::uint16_t>}},
      {"u32", {"<u4", scalar<std::uint32_t>}}, {"u64", {"<u8", scalar<std::uint64_t>}},
      {"s8", {"|i1", scalar<std::int8_t>}},    {"s16", {"<i2", scalar<std::int16_t>}},
      {"s32", {"<i4", scalar<std::int32_t>}},  {"s64", {"<i8", scalar<std::int64_t>}},
      {"f16", {"<f2", scalar<tessel::Half>}},  {"bf16", {"<u2", scalar<tessel::BFloat16>}},
      {"f32", {"<f4", scalar<float>}},         {"f64", {"<f8", scalar<double>}}};
  if (name.starts_with('i')) name[0] = 's';
  if (name.starts_with('b') && name != "bf16") name[0] = 'u';
  if (!types.contains(name)) {
    refuse(word,
           "write a value as u32:5 or bytes:00ff, with a type from u8 to u64, s8 to s64, f16, "
           "bf16, f32 or f64; "
           "and a buffer as in:FILE, inout:FILE or out:FILE:TYPE:COUNT");
  }
  return types.at(name);
}

std::size_t physical_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

bool is_npy(const fs::path& path) {
  return CLI::detail::to_lower(path.extension().string()) == ".npy";
}

KernelArgument from_hex(const std::string& word, std::string_view digits) {
  if (digits.size() % 2 != 0) refuse(word, "each byte takes two hexadecimal digits");
  std::vector<std::byte> bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = std::byte{number_in<std::uint8_t>(word, digits.substr(2 * i, 2), 16)};
  return {{{Argument(Argument::Kind::bytes, bytes.data(), bytes.size()),
            PtxArgument::from_bytes(bytes)}}};
}

KernelArgument from_file(const fs::path& path, bool is_saved) {
  const std::string contents = program::read_file(path, physical_memory());
  try {
    const std::string name = CLI::detail::to_lower(path.filename().string());
    if (name.ends_with(".npz") || name.ends_with(".npy.gz"))
      throw std::runtime_error("it is an archive; save the array by itself, as .npy");
    const auto start = static_cast<std::ptrdiff_t>(is_npy(path) ? npy_header_size(contents) : 0);
    return {.elements = {contents.begin() + start, contents.end()},
            .output = is_saved ? path : fs::path(),
            .header = {contents.begin(), contents.begin() + start}};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot use " + path.string() + ": " + error.what());
  }
}

/// The file's name may have colons of its own.
KernelArgument new_file(const std::string& word, const std::string& rest) {
  const std::size_t last = rest.rfind(':');
  const std::size_t before = last != rest.npos && last > 0 ? rest.rfind(':', last - 1) : rest.npos;
  if (before == rest.npos || before == 0) refuse(word, "write it as out:FILE:TYPE:COUNT");
  const fs::path path = rest.substr(0, before);
  const TypeRow& type = type_named(word, rest.substr(before + 1, last - before - 1));
  const auto count = number_in<std::size_t>(word, std::string_view(rest).substr(last + 1));
  const std::size_t memory = physical_memory();
  if (count > memory / type.bytes())
    refuse(word, "it exceeds this machine's " + std::to_string(memory) + " bytes of memory");
  return {.elements = std::vector<std::uint8_t>(count * type.bytes()),
          .output = path,
          .header = is_npy(path) ? npy_header(type.npy, count) : ""};
}

}  // namespace

std::vector<KernelArgument> read_arguments(const std::vector<std::string>& words) {
  std::vector<KernelArgument> arguments;
  std::set<fs::path> outputs;
  for (const std::string& word : words) {
    const std::string kind = word.substr(0, word.find(':'));
    const std::string rest = word.substr(std::min(kind.size() + 1, word.size()));
    if (kind == "in" || kind == "inout") {
      arguments.push_back(from_file(rest, kind == "inout"));
    } else {
      arguments.push_back(kind == "out"     ? new_file(word, rest)
                          : kind == "bytes" ? from_hex(word, rest)
                                            : type_named(word, kind).scalar(word, rest));
    }
    const fs::path& output = arguments.back().output;
    const bool is_file = !output.empty() && !fs::is_other(output);
    if (is_file && !outputs.insert(fs::weakly_canonical(fs::absolute(output))).second)
      refuse(word, "another argument is saved to the same file");
  }
  return arguments;
}

void save_outputs(std::span<const KernelArgument> arguments) {
  std::vector<program::NewFile> files;
  for (const KernelArgument& argument : arguments) {
    const std::string_view elements(reinterpret_cast<const char*>(argument.elements.data()),
                                    argument.elements.size());
    if (!argument.output.empty()) files.push_back({argument.output, {argument.header, elements}});
  }
  program::save_files(files);
}

}  // namespace commands
