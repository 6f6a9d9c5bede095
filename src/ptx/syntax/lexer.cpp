#include "ptx/syntax/lexer.hpp"

#include <algorithm>
#include <array>

namespace tessel::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

constexpr auto name_characters = [] {
  std::array<bool, 256> table = {};
  for (char c = '$'; c <= 'z'; ++c) {
    table[static_cast<unsigned char>(c)] = is_digit(c) || is_letter(c) || c == '_' || c == '$';
  }
  return table;
}();

constexpr auto bracket_steps = [] {
  std::array<signed char, 256> table = {};
  table['('] = table['['] = table['{'] = 1;
  table[')'] = table[']'] = table['}'] = -1;
  return table;
}();

constexpr bool is_in_name(char c) { return name_characters[static_cast<unsigned char>(c)]; }

bool is_line_marker(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t", 1), line.size()));
  return line.starts_with("line") || (!line.empty() && is_digit(line.front()));
}

/// The first `}` that begins a line.
std::size_t end_of_body(std::string_view text) {
  std::size_t at = text.find('}', 1);
  while (at != std::string_view::npos && text[at - 1] != '\n') at = text.find('}', at + 1);
  return at;
}

}  // namespace

Lexer::Lexer(std::string_view text) : first_(text.data()), at_(first_), last_(at_ + text.size()) {
  if (text.starts_with("\xEF\xBB\xBF")) at_ += 3;
  while (last_ != at_ && last_[-1] == '\0') --last_;
}

/// Of the comment that starts here; 0 if none does, or if it has no end.
std::size_t Lexer::comment_length() const {
  const std::string_view text = rest();
  if (text.starts_with("/*")) {
    const std::size_t close = text.find("*/", 2);
    return close == std::string_view::npos ? 0 : close + 2;
  }
  if (text.starts_with("//") || text.starts_with("@@DWARF") ||
      (text.starts_with('#') && is_line_marker(text))) {
    return text.substr(0, text.find('\n')).find_last_not_of(" \t\r") + 1;
  }
  return 0;
}

void Lexer::read(Token& token) {
  std::uint32_t line_breaks = at_ == first_ ? 1 : 0;
  for (;;) {
    const char c = peek();
    if (c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1a') {
      line_breaks += c == '\n' ? 1 : 0;
      ++at_;
      continue;
    }
    const std::size_t length = c == '/' || c == '#' || c == '@' ? comment_length() : 0;
    if (length == 0) break;
    comments.push_back({TokenKind::string, line_breaks, {at_, length}});
    at_ += length;
    line_breaks = 0;
  }
  const char* begin = at_;
  token.kind = scan();
  token.line_breaks = line_breaks;
  token.text = {begin, at_};
}

std::size_t Lexer::guess_items(const Token& last) const {
  constexpr std::ptrdiff_t reach = 256;
  std::size_t items = 1;
  int depth = 0;
  const char* end = at_ + std::min(reach, last_ - at_);
  for (const char* at = last.text.data(); at != end && *at != ';' && *at != '\n' && depth >= 0;
       ++at) {
    items += *at == ',' && depth == 0 ? 1 : 0;
    depth += bracket_steps[static_cast<unsigned char>(*at)];
  }
  return items;
}

std::size_t Lexer::guess_statements() {
  constexpr std::size_t usual_line = 24;
  if (at_ < counted_) return 0;
  const std::string_view body = rest().substr(0, end_of_body(rest()));
  counted_ = at_ + body.size();
  return body.size() / usual_line;
}

void Lexer::skip_name() {
  const char* at = at_ + 1;
  while (at != last_ && is_in_name(*at)) ++at;
  at_ = at;
}

void Lexer::skip_modifier() {
  skip_name();
  while (peek() == ':' && peek(1) == ':' && is_in_name(peek(2))) {
    ++at_;
    skip_name();
  }
}

/// Takes all that could belong to a number. The parser says whether it is one.
void Lexer::skip_number() {
  const bool is_decimal = peek() != '0' || !is_letter(peek(1)) || (peek(1) | 0x20) == 'e';
  skip_name();
  if (!is_decimal) return;
  if (peek() == '.' && (!is_letter(peek(1)) || (peek(1) | 0x20) == 'e') &&
      !rest().starts_with(".ex") && !rest().starts_with(".en")) {
    skip_name();
  }
  if ((at_[-1] | 0x20) == 'e' && (peek() == '+' || peek() == '-')) skip_name();
}

TokenKind Lexer::scan() {
  if (at_ == last_) return TokenKind::end;
  const char c = *at_;
  if (is_digit(c)) {
    skip_number();
    return TokenKind::number;
  }
  if (is_in_name(c) || (c == '%' && is_in_name(peek(1)))) {
    skip_name();
    while (peek() == '.' && is_in_name(peek(1))) skip_modifier();
    return TokenKind::word;
  }
  if (c == '.' && is_in_name(peek(1))) {
    const char* dot = at_;
    skip_modifier();
    // `.5` and `.5e3` are numbers, but `.2d` and `.32x32b` are modifiers.
    if (!is_digit(dot[1]) ||
        !std::all_of(dot + 1, at_, [](char d) { return is_digit(d) || (d | 0x20) == 'e'; })) {
      return TokenKind::dotted;
    }
    at_ = dot;
    skip_number();
    return TokenKind::number;
  }
  if (c == '"') {
    const std::size_t close = rest().find('"', 1);
    at_ = close != std::string_view::npos ? at_ + close + 1 : last_;
    return close != std::string_view::npos ? TokenKind::string : TokenKind::unterminated;
  }
  if (c == '/' && peek(1) == '*') {
    at_ = last_;
    return TokenKind::unterminated;
  }
  ++at_;
  switch (c) {
    case '<':
    case '>': at_ += peek() == c || peek() == '=' ? 1 : 0; break;
    case '=':
    case '!': at_ += peek() == '=' ? 1 : 0; break;
    case '&':
    case '|': at_ += peek() == c ? 1 : 0; break;
    default: break;
  }
  return c > ' ' && c <= '~' ? TokenKind::symbol : TokenKind::stray;
}

}  // namespace tessel::ptx
