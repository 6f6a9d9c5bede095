#include "msl/edits.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tessel::msl {

Edits::Edits(std::string_view source) : source_(source) {
  const std::size_t first = source.find_first_of("\r\n");
  if (first == source.npos) return;
  line_end_ = source.substr(first, source.substr(first).starts_with("\r\n") ? 2 : 1);
}

void Edits::replace(const Token& first, const Token& last, std::string text) {
  edits_.push_back({first.begin, last.end, std::move(text)});
}

void Edits::erase(const Token& token) {
  const bool has_space = source_.substr(token.end).starts_with(' ');
  edits_.push_back({token.begin, token.end + (has_space ? 1 : 0), ""});
}

void Edits::insert_after(const Token& token, std::string text) {
  edits_.push_back({token.end, token.end, std::move(text)});
}

void Edits::insert_line_before(const Token& token, const Token& model, std::string_view line) {
  const std::string_view own = indentation_of(token);
  const std::string_view wanted = indentation_of(model);
  const std::string_view more = wanted.starts_with(own) ? wanted.substr(own.size()) : "";
  edits_.push_back({token.begin, token.begin, fmt::format("{}{}{}{}", more, line, line_end_, own)});
}

std::string_view Edits::indentation_of(const Token& token) const {
  constexpr std::size_t widest = 256;
  const std::size_t width = std::min(token.begin, widest);
  const std::string_view before = source_.substr(token.begin - width, width);
  const std::size_t last = before.find_last_not_of(" \t");
  const bool starts_line = last != before.npos && (before[last] == '\n' || before[last] == '\r');
  return starts_line ? before.substr(last + 1) : "";
}

std::string Edits::apply() {
  std::ranges::stable_sort(edits_, {}, &Edit::begin);
  std::string result;
  std::size_t copied = 0;
  for (const auto& [begin, end, text] : edits_) {
    result.append(source_.substr(copied, begin - copied)).append(text);
    copied = end;
  }
  return result.append(source_.substr(copied));
}

}  // namespace tessel::msl
