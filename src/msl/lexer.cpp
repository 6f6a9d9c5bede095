#include "msl/lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "msl/refusal.hpp"

namespace tessel::msl {
namespace {

using namespace std::string_view_literals;

constexpr auto byte_order_mark = "\xEF\xBB\xBF"sv;
constexpr auto no_break_space = "\xC2\xA0"sv;
/// How Unicode's other spaces begin in UTF-8. Compilers skip them, so they must not join a name.
constexpr std::array other_spaces = {"\xC2\x85"sv, "\xE1\x9A\x80"sv, "\xE1\xA0\x8E"sv, "\xE2\x80"sv,
                                     "\xE2\x81"sv, "\xE3\x80\x80"sv, byte_order_mark};
constexpr std::array long_punctuation = {"<<="sv, "<<"sv, "<="sv, "->"sv, "++"sv, "--"sv, "&&"sv,
                                         "||"sv,  "=="sv, "!="sv, "+="sv, "-="sv, "*="sv, "/="sv,
                                         "%="sv,  "&="sv, "|="sv, "^="sv, "::"sv};
constexpr auto short_punctuation = "(){}[]<>;,.:?+-*/%&|^~!=#"sv;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/// From `at` on, the spliced text is `removed` bytes behind the source.
struct Splice {
  std::size_t at = 0;
  std::size_t removed = 0;
};

/// Joins each line that ends with a backslash to the next. As in clang, blanks may come between.
std::vector<Splice> splice_lines(std::string_view source, std::string& spliced) {
  std::vector<Splice> splices(1);
  spliced.reserve(source.size());
  std::size_t copied = 0;
  for (auto at = source.find('\\'); at != source.npos; at = source.find('\\', at + 1)) {
    std::size_t end = at + 1;
    while (end < source.size() && is_blank(source[end])) ++end;
    if (end == source.size() || !is_line_end(source[end])) continue;
    spliced += source.substr(copied, at - copied);
    copied = end + (source.substr(end).starts_with("\r\n") ? 2 : 1);
    splices.push_back({spliced.size(), copied - spliced.size()});
  }
  spliced += source.substr(copied);
  return splices;
}

class Lexer {
 public:
  Lexer(std::string_view text, std::vector<Splice> splices)
      : text_(text), splices_(std::move(splices)) {}

  void read(std::vector<Token>& tokens) {
    if (looks_at("\xFF\xFE") || looks_at("\xFE\xFF")) {
      refuse(0, "the file is in UTF-16; save it as UTF-8");
    }
    if (looks_at(byte_order_mark)) at_ = byte_order_mark.size();
    bool starts_line = true;
    for (skip_space(); at_ < text_.size(); skip_space()) {
      if (is_line_end(peek())) {
        ++at_;
        starts_line = true;
      } else if (std::exchange(starts_line, false) && peek() == '#') {
        directive(tokens);
      } else {
        tokens.push_back(token());
      }
    }
    const std::size_t end = tokens.empty() ? 0 : tokens.back().end;
    tokens.push_back({TokenKind::end, true, "", end, end});
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }
  bool looks_at(std::string_view start) const { return text_.substr(at_).starts_with(start); }

  std::size_t origin(std::size_t at) const {
    return at + std::prev(std::ranges::upper_bound(splices_, at, {}, &Splice::at))->removed;
  }
  [[noreturn]] void refuse(std::size_t at, const std::string& reason) const {
    throw Refusal(origin(at), reason);
  }

  /// Up to the next token or the end of the line.
  void skip_space() {
    while (true) {
      if (is_blank(peek())) {
        ++at_;
      } else if (peek() == '/' && peek(1) == '/') {
        skip_line_comment();
      } else if (peek() == '/' && peek(1) == '*') {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == text_.npos) refuse(at_, "cannot parse: this comment has no end");
        at_ = close + 2;
      } else if (looks_at(no_break_space)) {
        at_ += no_break_space.size();
      } else {
        return;
      }
    }
  }

  void skip_line_comment() {
    const std::size_t start = at_;
    while (!is_line_end(peek())) ++at_;
    const std::string_view comment = text_.substr(start, at_ - start);
    if (comment.substr(0, comment.find_last_not_of(" \t") + 1).ends_with("?\?/")) {
      refuse(start, "ambiguous: this comment ends with a trigraph, and may go on in the next line");
    }
  }

  bool is_in_word() const {
    if (is_ascii(peek())) return is_letter(peek()) || is_digit(peek());
    return !looks_at(no_break_space) &&
           std::ranges::none_of(other_spaces, [&](auto space) { return looks_at(space); });
  }

  void skip_number() {
    while (is_in_word() || peek() == '.' || (peek() == '\'' && is_digit(peek(1)))) {
      const bool has_sign =
          "eEpP"sv.find(peek()) != text_.npos && (peek(1) == '+' || peek(1) == '-');
      at_ += has_sign ? 2 : 1;
    }
  }

  void skip_quoted() {
    const std::size_t start = at_++;
    for (; peek() != text_[start]; at_ += peek() == '\\' ? 2U : 1U) {
      if (is_line_end(peek())) refuse(start, "cannot parse: this quotation has no end");
    }
    ++at_;
  }

  TokenKind skip_token() {
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      skip_number();
      return TokenKind::number;
    }
    if (is_in_word()) {
      while (is_in_word()) ++at_;
      return TokenKind::word;
    }
    if (peek() == '"' || peek() == '\'') {
      skip_quoted();
      return TokenKind::quoted;
    }
    if (short_punctuation.find(peek()) == text_.npos) {
      refuse(at_,
             fmt::format("cannot parse: stray byte 0x{:02X}", static_cast<unsigned char>(peek())));
    }
    const auto* const longer = std::ranges::find_if(
        long_punctuation, [&](auto each) { return each[0] == peek() && looks_at(each); });
    at_ += longer == long_punctuation.end() ? 1 : longer->size();
    return TokenKind::punctuation;
  }

  Token token() {
    const std::size_t start = at_;
    const TokenKind kind = skip_token();
    const std::string_view text = text_.substr(start, at_ - start);
    const bool follows_space = std::exchange(last_end_, at_) != start;
    return {text == "_Pragma" ? TokenKind::pragma : kind, follows_space, text, origin(start),
            origin(at_ - 1) + 1};
  }

  void directive(std::vector<Token>& tokens) {
    const std::size_t start = at_++;
    std::vector<Token> words;
    for (skip_space(); !is_line_end(peek()); skip_space()) words.push_back(token());
    if (words.empty() || words[0].is("line") || words[0].kind == TokenKind::number) return;
    if (words[0].is("pragma")) {
      const bool unrolls = words.size() == 5 && words[1].is("unroll") && words[2].is("(") &&
                           words[3].kind == TokenKind::number && words[4].is(")");
      tokens.push_back({unrolls ? TokenKind::unroll : TokenKind::pragma, true,
                        unrolls ? words[3].text : "#pragma", origin(start), words.back().end});
    } else if (!words[0].is("include")) {
      refuse(start, fmt::format("'#{}' could change what the text means; preprocess the shader "
                                "first",
                                words[0].text));
    } else if (words.size() < 4 || !words[1].is("<") ||
               !(words[2].text.starts_with("metal_") || words[2].is("simd"))) {
      refuse(start, "this header is not one of Metal's own, and could change what the text means");
    }
  }

  std::string_view text_;
  std::vector<Splice> splices_;
  std::size_t at_ = 0;
  std::size_t last_end_ = 0;
};

}  // namespace

Tokens::Tokens(std::string_view source) {
  // A tree may take 200 times the size of its text.
  constexpr std::size_t most_mebibytes = 16;
  if (source.size() > most_mebibytes << 20) {
    throw Refusal(0, fmt::format("the shader exceeds the limit of {} MiB; compile each entry point "
                                 "to a file of its own",
                                 most_mebibytes));
  }
  std::vector<Splice> splices = splice_lines(source, spliced_);
  Lexer(spliced_, std::move(splices)).read(tokens_);
}

std::size_t line_of(std::string_view source, std::size_t offset) {
  std::size_t line = 1;
  for (std::size_t at = 0; at < offset; ++at) {
    if (is_line_end(source[at]) && !source.substr(at).starts_with("\r\n")) ++line;
  }
  return line;
}

}  // namespace tessel::msl
