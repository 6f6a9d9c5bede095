// Changes to a source that leave all other bytes as they are, and follow its layout.
#pragma once

#include "msl/lexer.hpp"

namespace tessel::msl {

class Edits {
 public:
  explicit Edits(std::string_view source);

  void replace(const Token& first, const Token& last, std::string text);
  /// Takes one space after it along.
  void erase(const Token& token);
  void insert_after(const Token& token, std::string text);
  /// Puts a line before a token, which then starts a line with the indentation that it had. The new
  /// line is indented as `model` is.
  void insert_line_before(const Token& token, const Token& model, std::string_view line);

  /// Edits at one place keep the order in which they were made.
  std::string apply();

 private:
  struct Edit {
    std::size_t begin;
    std::size_t end;
    std::string text;
  };

  /// Empty unless the token starts its line.
  std::string_view indentation_of(const Token& token) const;

  std::string_view source_;
  std::string_view line_end_ = "\n";
  std::vector<Edit> edits_;
};

}  // namespace tessel::msl
