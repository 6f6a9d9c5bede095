// Just enough reading of C++ to find a kernel's parameters and to respell words in place.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessel::stand_in {

/// A word, a number, a string, a whole preprocessor directive or one character of punctuation.
struct Token {
  std::string_view text;
  int line;

  bool operator==(std::string_view other) const { return text == other; }
  bool is_word() const;
  bool is_number() const;
  bool is_directive() const { return text.front() == '#'; }
};
using Tokens = std::span<const Token>;

/// The tokens refer to `source`. Comments are dropped.
std::vector<Token> tokenize(std::string_view source);

/// The tokens up to the bracket that closes the first, both included. Throws if there is none.
Tokens bracketed(Tokens tokens);

/// The parts of a bracketed list, between its outermost commas.
std::vector<Tokens> items_of(Tokens list);

/// The tokens with a space between each two.
std::string spelled(Tokens tokens);

/// Replacements of tokens that leave every other token on its line.
class Respelling {
 public:
  explicit Respelling(std::string_view source) : source_(source) {}
  void replace(const Token& token, std::string text);
  /// Blanks a directive if it is a `#line`, so that diagnostics count the lines as they are.
  void drop_if_line_marker(const Token& token);
  std::string text() const;

 private:
  std::string_view source_;
  std::map<std::size_t, std::pair<std::size_t, std::string>> replacements_;
};

}  // namespace tessel::stand_in
