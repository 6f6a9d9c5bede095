#include "stand_in/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == text.npos ? text.size() : at + end.size();
}

/// The length up to the first of `ends` that no backslash escapes.
std::size_t length_before(std::string_view text, std::string_view ends) {
  std::size_t length = 1;
  while (length < text.size() && ends.find(text[length]) == ends.npos) {
    const std::size_t escaped = text.substr(length + 1).starts_with("\r\n") ? 2 : 1;
    length += text[length] == '\\' ? 1 + escaped : 1;
  }
  return std::min(length, text.size());
}

std::size_t length_of_first(std::string_view text) {
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("//")) return length_before(text, "\n");
  if (text[0] == '#') {
    const std::string_view line = text.substr(0, length_before(text, "\n"));
    return std::min(line.size(), std::min(line.find("//"), line.find("/*")));
  }
  if (text[0] == '"') return std::min(length_before(text, "\"\n") + 1, text.size());
  if (text[0] == '\'') return std::min(length_before(text, "'\n") + 1, text.size());
  if (!is_in_word(text[0])) return 1;
  const bool number = is_digit(text[0]);
  const auto end = std::ranges::find_if_not(
      text, [&](char c) { return is_in_word(c) || (number && (c == '.' || c == '\'')); });
  return static_cast<std::size_t>(end - text.begin());
}

int depth_change(const Token& token) {
  if (token == "(" || token == "[" || token == "{") return 1;
  return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

}  // namespace

bool Token::is_word() const { return is_in_word(text.front()) && !is_number(); }
bool Token::is_number() const { return is_digit(text.front()); }

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  int line = 1;
  while (!source.empty()) {
    const std::string_view text = source.substr(0, length_of_first(source));
    const bool is_space = std::isspace(static_cast<unsigned char>(text[0])) != 0;
    if (!is_space && !text.starts_with("//") && !text.starts_with("/*"))
      tokens.push_back({text, line});
    line += static_cast<int>(std::ranges::count(text, '\n'));
    source.remove_prefix(text.size());
  }
  return tokens;
}

Tokens bracketed(Tokens tokens) {
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    depth += depth_change(tokens[i]);
    if (depth == 0) return tokens.first(i + 1);
  }
  throw Finding(Finding::Kind::compile, tokens.front().line, "this bracket is never closed");
}

std::vector<Tokens> items_of(Tokens list) {
  std::vector<Tokens> items;
  std::size_t first = 1;
  int depth = 0;
  for (std::size_t i = 1; i < list.size(); ++i) {
    if (i + 1 == list.size() || (depth == 0 && list[i] == ",")) {
      if (i > first) items.push_back(list.subspan(first, i - first));
      first = i + 1;
    }
    depth += depth_change(list[i]) + int{list[i] == "<"} - int{list[i] == ">"};
  }
  return items;
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (!text.empty() && !(token == ":" && text.back() == ':')) text += ' ';
    text += token.text;
  }
  return text;
}

void Respelling::replace(const Token& token, std::string text) {
  text.append(static_cast<std::size_t>(std::ranges::count(token.text, '\n')), '\n');
  const auto offset = static_cast<std::size_t>(token.text.data() - source_.data());
  replacements_[offset] = {token.text.size(), std::move(text)};
}

void Respelling::drop_if_line_marker(const Token& token) {
  if (!token.is_directive()) return;
  const std::vector<Token> words = tokenize(token.text.substr(1));
  if (!words.empty() && (words[0] == "line" || words[0].is_number())) replace(token, "");
}

std::string Respelling::text() const {
  std::string result;
  std::size_t done = 0;
  for (const auto& [offset, replacement] : replacements_) {
    result += source_.substr(done, offset - done);
    result += replacement.second;
    done = offset + replacement.first;
  }
  return result += source_.substr(done);
}

}  // namespace tessel::stand_in
