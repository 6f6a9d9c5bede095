// Text to tokens, one at a time, with the comments between them set aside.
#pragma once

#include <deque>
#include <string_view>

#include <tessel/ptx/source.hpp>

namespace tessel::ptx {

enum class TokenKind : std::uint8_t {
  end,
  /// A name, with any modifiers or selectors that touch it: `ld.global.f32`, `%tid.x`.
  word,
  /// One name that begins with a dot.
  dotted,
  number,
  string,
  symbol,
  /// A comment or a string with no end.
  unterminated,
  /// A byte that PTX has no use for.
  stray
};

struct Token {
  TokenKind kind = TokenKind::end;
  /// How many line endings lie between it and the token or comment before it.
  std::uint32_t line_breaks = 0;
  std::string_view text = {};
};

class Lexer {
 public:
  /// The NUL after a string ends every token, so no loop has to look out for its end.
  explicit Lexer(const std::string& text);

  /// Replaces `token` with the next. `line_breaks` are added to those before it.
  void read(Token& token, std::uint32_t line_breaks = 0);
  Span span_of(const Token& token) const {
    const auto begin = static_cast<std::uint32_t>(token.text.data() - first_);
    return {begin, begin + static_cast<std::uint32_t>(token.text.size())};
  }

  /// Whether the last token is all of an item of a list, as far as the next byte shows.
  bool ends_item() const {
    return peek() == ',' || peek() == ';' || peek() == ']' || peek() == '}';
  }
  /// Passes a comma that touches the last token, if there is one.
  bool skip_comma() {
    const bool is_there = peek() == ',';
    at_ += is_there ? 1 : 0;
    return is_there;
  }
  /// A guess at the length of the list that begins with the last token, from the commas nearby.
  std::size_t guess_items(const Token& last) const;
  /// A guess at the length of the block that is open, from its size. No text is counted twice.
  std::size_t guess_statements();

  /// Those that have been passed, until the parser takes them.
  std::deque<Token> comments;

 private:
  /// `ahead` is 1 only if the text has not ended.
  char peek(std::ptrdiff_t ahead = 0) const { return at_[ahead]; }
  std::string_view rest() const { return {at_, last_}; }
  std::size_t comment_length() const;
  void read_other(Token& token);
  bool skip_comments(std::uint32_t line_breaks);
  TokenKind scan();
  void skip_number();

  const char* first_;
  const char* at_;
  const char* last_;
  const char* counted_ = first_;
};

}  // namespace tessel::ptx
