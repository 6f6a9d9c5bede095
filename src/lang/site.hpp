// The places in a kernel that can report to the host, and the text of what they report.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <tessel/lang/types.hpp>
#include <tessel/support/error.hpp>

namespace tessel::lang {

using detail::Kind;

/// A check, a print or a barrier.
struct Site {
  SourceLocation where;
  std::string format;
  std::vector<Kind> kinds;
  /// Whether Tessel wrote the format. Its integers then have separators.
  bool built_in = true;

  /// The format, filled with one word for each kind. Throws fmt::format_error if they do not fit.
  std::string text(std::span<const std::uint64_t> words) const;
};

/// "u8", "f32" and so on.
const char* name_of(Kind kind);
std::string name_of(detail::ElementType type);
/// A number as Tessel's own messages show it. Its bits are the low ones of `word`.
std::string shown(Kind kind, std::uint64_t word);

}  // namespace tessel::lang
