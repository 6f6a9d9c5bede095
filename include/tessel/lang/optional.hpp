// A value that may be absent, decided at run time. (A `std::optional` parameter is decided while
// tracing.)
#pragma once

#include <optional>

#include <tessel/lang/debug.hpp>
#include <tessel/lang/structs.hpp>

namespace tessel {

/// The host's side of `Val<Optional<T>>`, with a layout that devices know.
template <Storable T>
struct Optional {
  constexpr Optional() = default;
  constexpr Optional(std::nullopt_t) {}
  constexpr Optional(const T& value) : payload(value), present(true) {}
  constexpr Optional(const std::optional<T>& other)
      : payload(other.value_or(T{})), present(other) {}

  constexpr bool has_value() const { return present; }
  /// The same as a `std::optional`.
  constexpr std::optional<T> get() const { return present ? std::optional(payload) : std::nullopt; }
  constexpr bool operator==(const Optional& other) const { return get() == other.get(); }

  T payload = {};
  bool present = false;
};

template <Storable T>
TESSEL_STRUCT(Optional<T>, payload, present)

/// It starts empty.
template <Storable T>
class Val<Optional<T>> : public detail::Record<Optional<T>> {
  using Base = detail::Record<Optional<T>>;

 public:
  using Base::Base;
  Val() = default;
  Val(std::nullopt_t) {}
  Val(const std::optional<T>& host) : Base(Optional<T>(host)) {}
  template <std::convertible_to<Val<T>> U>
  Val(const U& value) : Base(value, true) {}

  Bool has_value() const { return cast<bool>(this->present); }

  /// The value. A thread that finds none fails, as in `check`.
  Val<T> value(SourceLocation where = SourceLocation::current()) const {
    check(this->present, {"this Optional has no value", where});
    return this->payload;
  }

  Val<T> value_or(const Val<T>& fallback) const {
    return select(this->present, this->payload, fallback);
  }
  void reset() { this->present = false; }
};

}  // namespace tessel
