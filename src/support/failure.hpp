// Throwing errors in the project's one form: the place, the fact and the remedy.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include <tessel/support/error.hpp>

namespace tessel {

/// "file:line".
std::string to_string(SourceLocation where);
/// `text` after "file:line: ", or alone if the place is unknown.
std::string located(SourceLocation where, std::string_view text);
/// A number with commas between its thousands, in any locale.
std::string grouped(std::uint64_t number);

template <class T>
concept Formattable = fmt::is_formattable<T>::value;

template <std::derived_from<Error> E, Formattable... A>
[[noreturn]] void fail(SourceLocation where, fmt::format_string<const A&...> format,
                       const A&... arguments) {
  throw E(located(where, fmt::format(format, arguments...)));
}

/// Reports a broken invariant of Tessel's own.
[[noreturn]] void internal_error(std::string_view what,
                                 SourceLocation where = SourceLocation::current());

}  // namespace tessel
