// What must hold of each reader of files, whatever its input is. libfuzzer.cpp searches for an
// input that breaks a target, and properties_test.cpp tries a few seeded ones in every build.
#pragma once

#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tessel::fuzz {

using Random = std::mt19937_64;

struct Target {
  /// Gives whether the reader took the input. Any exception is a finding.
  bool (*check)(std::string_view input);
  /// Inputs that it takes.
  std::vector<std::string> (*seeds)();
  /// One small change, of a kind that the format often survives.
  void (*mutate)(std::string& input, Random& random);
};

extern const Target ptx_syntax;
extern const Target ptx_emulation;
extern const Target msl;
extern const Target gguf;
extern const Target npy;
extern const Target cache_import;

/// Readers refuse with a `std::runtime_error`, so this cannot be taken for a refusal.
inline void require(bool holds, std::string_view property, std::string_view details = {}) {
  if (!holds) throw std::logic_error(std::string(property).append("\n").append(details));
}

/// Deletes, copies or replaces a token, a line or a few bytes.
void mutate_text(std::string& text, Random& random);
/// Sets a byte, writes a number at the edge of some range, or cuts the end.
void mutate_bytes(std::string& bytes, Random& random);

/// Adds a line of PTX from the table of forms, or else changes the text.
void mutate_ptx(std::string& text, Random& random);

/// The files in a folder of tests/ that have this extension, in the order of their names.
std::vector<std::string> files_in(std::string_view folder, std::string_view extension);

/// Below `count`, which must not be 0.
inline std::size_t below(std::size_t count, Random& random) { return random() % count; }

}  // namespace tessel::fuzz
