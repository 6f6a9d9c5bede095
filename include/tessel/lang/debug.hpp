// Printing and assertions inside a kernel.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <tessel/lang/val.hpp>

namespace tessel {
namespace detail {

/// A format string, with the line that gives it.
struct Format {
  template <std::convertible_to<std::string_view> S>
  Format(const S& format, SourceLocation at = SourceLocation::current())
      : text(format), where(at) {}

  std::string_view text;
  SourceLocation where;
};

void print(const Format& format, std::initializer_list<Operand> values);
void check(const Operand& condition, const Format& format, std::initializer_list<Operand> values);

}  // namespace detail

/// Writes a line to standard output at the next `read()` or `sync()`. The format is that of
/// `std::format`: `print("x = {:.3f}", x)`.
template <Number... T>
void print(const detail::Format& format, const T&... values) {
  detail::print(format, {values...});
}

/// Ends the thread where `condition` does not hold, and makes the next `read()` or `sync()` throw
/// a `KernelError` with this message. `Bounds::unchecked` does not remove it.
template <Number C, Number... T>
void check(const C& condition, const detail::Format& message, const T&... values) {
  static_assert(sizeof...(T) <= 4, "the message of a check can show at most four values");
  detail::check(condition, message, {values...});
}

template <Number C>
void check(const C& condition, SourceLocation where = SourceLocation::current()) {
  detail::check(condition, {"", where}, {});
}

}  // namespace tessel
