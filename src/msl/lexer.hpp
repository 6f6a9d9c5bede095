// From bytes to tokens. Comments, line splices, `#line` and Metal's own includes leave none.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessel::msl {

enum class TokenKind : std::uint8_t {
  word,
  number,
  /// A string or a character.
  quoted,
  /// `>` is always a token by itself, since it may close a template's arguments.
  punctuation,
  /// A whole `#pragma unroll(N)`, whose text is N.
  unroll,
  /// Any other `#pragma`, or the word `_Pragma`.
  pragma,
  end,
};

struct Token {
  TokenKind kind = TokenKind::end;
  bool follows_space = false;
  /// Without line splices.
  std::string_view text;
  /// Bytes of the source.
  std::size_t begin = 0;
  std::size_t end = 0;

  bool is(std::string_view spelling) const { return text == spelling; }
};

/// The tokens of a source, and the text that they point into.
class Tokens {
 public:
  /// Refuses a very long source, stray bytes, and directives that could change what the text means.
  explicit Tokens(std::string_view source);
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  /// The last is of the kind `end`.
  std::span<const Token> all() const { return tokens_; }

 private:
  std::string spliced_;
  std::vector<Token> tokens_;
};

/// The line of a byte, from 1. A line ends with LF, CR or both.
std::size_t line_of(std::string_view source, std::size_t offset);

}  // namespace tessel::msl
