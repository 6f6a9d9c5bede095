#include "llm/utf8.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace llm {
namespace {

constexpr std::string_view replacement = "\uFFFD";

/// The first and second bytes that a character of some length may have. The narrower ranges rule
/// out overlong forms, surrogates, and code points past U+10FFFF.
struct Form {
  std::uint8_t first_from, first_to, second_from, second_to, length;
};

constexpr Form forms[] = {
    {0x00, 0x7f, 0x00, 0x00, 1}, {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3},
    {0xe1, 0xec, 0x80, 0xbf, 3}, {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3},
    {0xf0, 0xf0, 0x90, 0xbf, 4}, {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4}};

struct Start {
  /// The bytes at the start of a text that fit one character.
  std::size_t length;
  bool is_whole;
};

Start start_of(std::string_view text) {
  const auto within = [&](std::size_t i, std::uint8_t from, std::uint8_t to) {
    return i < text.size() && static_cast<std::uint8_t>(text[i]) >= from &&
           static_cast<std::uint8_t>(text[i]) <= to;
  };
  for (const Form& form : forms) {
    if (!within(0, form.first_from, form.first_to)) continue;
    std::size_t length = 1;
    if (form.length > 1 && within(1, form.second_from, form.second_to)) {
      for (length = 2; length < form.length && within(length, 0x80, 0xbf);) ++length;
    }
    return {length, length == form.length};
  }
  return {0, false};
}

}  // namespace

std::size_t valid_prefix(std::string_view text) {
  std::size_t offset = 0;
  for (Start start = start_of(text); start.is_whole; start = start_of(text.substr(offset))) {
    offset += start.length;
  }
  return offset;
}

std::string Utf8Stream::push(std::string_view bytes) {
  pending_ += bytes;
  std::string_view rest = pending_;
  std::string whole;
  while (!rest.empty()) {
    const Start start = start_of(rest);
    if (!start.is_whole && start.length == rest.size()) break;
    whole += start.is_whole ? rest.substr(0, start.length) : replacement;
    rest.remove_prefix(std::max<std::size_t>(start.length, 1));
  }
  pending_.erase(0, pending_.size() - rest.size());
  return whole;
}

std::string Utf8Stream::finish() {
  return std::string(std::exchange(pending_, {}).empty() ? "" : replacement);
}

}  // namespace llm
