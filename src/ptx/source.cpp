#include <tessel/ptx/source.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <mutex>

namespace tessel::ptx {
namespace {

/// The part of a line around a column, in printable characters, and a caret under that column.
std::string excerpt(std::string_view line, std::size_t column) {
  constexpr std::size_t reach = 100;
  const std::size_t at = std::min(column - 1, line.size());
  const std::size_t first = at - std::min(at, reach);
  std::string shown(line.substr(first, 2 * reach));
  std::ranges::replace_if(shown, [](char c) { return c != '\t' && (c < ' ' || c > '~'); }, '?');
  std::string lead = shown.substr(0, at - first);
  std::ranges::replace_if(lead, [](char c) { return c != '\t'; }, ' ');
  return fmt::format("{}\n{}^\n", shown, lead);
}

}  // namespace

/// Only messages need them, so they are found on first use.
struct Source::Lines {
  std::once_flag found;
  std::vector<std::uint32_t> starts;
};

Source::Source(std::string text, std::string name)
    : text_(std::move(text)), name_(std::move(name)), lines_(std::make_shared<Lines>()) {
  if (text_.size() >= std::numeric_limits<std::uint32_t>::max()) {
    throw InvalidModule(name_ + ":1:1: error: a module must be smaller than 4 GiB");
  }
  // With only carriage returns for line endings, the first `//` would swallow the whole module.
  if (text_.find('\n') == std::string::npos) std::ranges::replace(text_, '\r', '\n');
}

const std::vector<std::uint32_t>& Source::line_starts() const {
  std::call_once(lines_->found, [&] {
    lines_->starts.push_back(text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (auto end = text_.find('\n'); end != std::string::npos; end = text_.find('\n', end + 1)) {
      lines_->starts.push_back(static_cast<std::uint32_t>(end + 1));
    }
  });
  return lines_->starts;
}

Position Source::position(std::uint32_t offset) const {
  const std::vector<std::uint32_t>& starts = line_starts();
  offset = std::max(offset, starts.front());
  const auto next = std::ranges::upper_bound(starts, offset);
  return {static_cast<std::uint32_t>(next - starts.begin()), offset - *(next - 1) + 1};
}

std::string_view Source::line(std::uint32_t number) const {
  const std::vector<std::uint32_t>& starts = line_starts();
  if (number == 0 || number > starts.size()) return {};
  const std::size_t end = number < starts.size() ? starts[number] - 1 : text_.size();
  std::string_view rest = std::string_view(text_).substr(0, end).substr(starts[number - 1]);
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  return rest;
}

std::string to_string(std::span<const Diagnostic> diagnostics, const Source& source) {
  std::string text;
  for (const auto& [span, message] : diagnostics) {
    const auto [line, column] = source.position(span.begin);
    text += fmt::format("{}:{}:{}: error: {}\n{}", source.name(), line, column, message,
                        excerpt(source.line(line), column));
  }
  return text;
}

}  // namespace tessel::ptx
