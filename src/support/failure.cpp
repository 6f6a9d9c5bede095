#include "support/failure.hpp"

#include <fmt/format.h>

namespace tessel {

std::string to_string(SourceLocation where) { return fmt::format("{}:{}", where.file, where.line); }

std::string located(SourceLocation where, std::string_view text) {
  return where.line == 0 ? std::string(text) : fmt::format("{}: {}", to_string(where), text);
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

void internal_error(std::string_view what, SourceLocation where) {
  fail<InternalError>(where, "{}; this is a bug in Tessel", what);
}

}  // namespace tessel
