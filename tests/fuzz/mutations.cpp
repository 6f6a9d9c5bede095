#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "fuzz/targets.hpp"

namespace tessel::fuzz {
namespace {

struct Piece {
  std::size_t start;
  std::size_t size;
};

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A word or a number, or else one byte.
Piece any_token(std::string_view text, Random& random) {
  std::size_t start = below(text.size(), random);
  std::size_t end = start + 1;
  if (!is_in_word(text[start])) return {start, 1};
  while (start > 0 && is_in_word(text[start - 1])) --start;
  while (end < text.size() && is_in_word(text[end])) ++end;
  return {start, end - start};
}

/// One that starts as wanted, unless those are rare.
template <std::predicate<char> Test>
Piece token_where(std::string_view text, Random& random, const Test& is_wanted) {
  Piece token = any_token(text, random);
  for (int tries = 0; tries < 50 && !is_wanted(text[token.start]); ++tries)
    token = any_token(text, random);
  return token;
}

/// With its end.
Piece any_line(std::string_view text, Random& random) {
  const std::size_t start = text.rfind('\n', below(text.size(), random)) + 1;
  return {start, std::min(text.find('\n', start), text.size() - 1) + 1 - start};
}

/// A power of two or a neighbour of one, and often a small one.
std::uint64_t edge_number(Random& random) {
  const std::size_t exponent = below(below(2, random) == 0 ? 8 : 65, random);
  return (exponent < 64 ? std::uint64_t{1} << exponent : 0) + below(4, random) / 2 -
         below(4, random) / 3;
}

}  // namespace

void mutate_text(std::string& text, Random& random) {
  if (text.empty()) return;
  const auto copy_of = [&](Piece piece) { return text.substr(piece.start, piece.size); };
  const auto put = [&](Piece piece, const std::string& other) {
    text.replace(piece.start, piece.size, other);
  };
  const Piece token = any_token(text, random);
  const Piece word = token_where(text, random, is_in_word);
  const Piece number = token_where(text, random, is_digit);
  const Piece line = any_line(text, random);
  const char initial = text[word.start];
  switch (below(10, random)) {
    case 0: return put(token, "");
    case 1: return put(token, copy_of(any_token(text, random)));
    case 2: return put({token.start, 0}, copy_of({word.start, below(24, random)}));
    case 3: return put(word, copy_of(token_where(text, random, is_in_word)));
    case 4:
      return put(word, copy_of(token_where(text, random, [=](char c) { return c == initial; })));
    case 5:
    case 6: return put(number, std::to_string(edge_number(random)));
    case 7: return put(line, "");
    case 8: return put({line.start, 0}, copy_of(any_line(text, random)));
    default: return mutate_bytes(text, random);
  }
}

void mutate_bytes(std::string& bytes, Random& random) {
  if (bytes.empty()) return;
  const std::size_t at = below(bytes.size(), random);
  const std::size_t kind = below(16, random);
  if (kind == 0) return bytes.resize(at);
  const std::uint64_t number = kind < 8 ? random() : edge_number(random);
  const std::size_t width = kind < 8 ? 1 : std::size_t{1} << kind % 4;
  std::memcpy(&bytes[at], &number, std::min(width, bytes.size() - at));
}

}  // namespace tessel::fuzz
