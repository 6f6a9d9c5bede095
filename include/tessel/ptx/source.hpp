// The text of a module, places in it, and what is wrong there.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tessel/support/error.hpp>

namespace tessel::ptx {

/// Bytes of the source, from `begin` up to `end`. A node that a program has made has none.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// Both count from 1.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

class Source {
 public:
  /// `name` is what messages call it.
  Source(std::string text, std::string name);

  const std::string& text() const { return text_; }
  const std::string& name() const { return name_; }
  Position position(std::uint32_t offset) const;
  /// Without its line ending.
  std::string_view line(std::uint32_t number) const;

 private:
  struct Lines;

  const std::vector<std::uint32_t>& line_starts() const;

  std::string text_;
  std::string name_;
  std::shared_ptr<Lines> lines_;
};

struct Diagnostic {
  Span span;
  std::string message;
};

/// Each as "file:line:column: error: message", with its line and a caret.
std::string to_string(std::span<const Diagnostic> diagnostics, const Source& source);

/// A module has errors. The message has them all, as `to_string` gives them.
class InvalidModule : public Error {
 public:
  using Error::Error;
};

}  // namespace tessel::ptx
