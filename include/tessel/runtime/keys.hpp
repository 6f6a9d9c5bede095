// The bindings of trace-time values, and of all that holds other parameters. Their contents,
// lengths and alternatives make up the key under which a kernel is kept.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>

#include <tessel/lang/comptime.hpp>
#include <tessel/runtime/arguments.hpp>

namespace tessel::detail {

template <Any T>
inline constexpr bool is_comptime_number = std::same_as<T, Ratio>;
template <FloatElement F>
inline constexpr bool is_comptime_number<ComptimeFloat<F>> = true;

/// A trace-time value whose bytes are its key.
template <class P>
concept PlainKey =
    std::integral<P> || std::is_enum_v<P> || is_comptime_number<P> || std::is_empty_v<P>;

template <class P>
concept Text = std::same_as<P, std::string> || std::same_as<P, std::string_view>;

template <class R>
concept Range = requires(const R& range) { std::begin(range) != std::end(range); };

template <Range R>
using ItemOf = std::iter_value_t<decltype(std::begin(std::declval<const R&>()))>;

template <Range R>
std::size_t length_of(const R& range) {
  return static_cast<std::size_t>(std::ranges::distance(std::begin(range), std::end(range)));
}

template <PlainKey P>
struct Binding<P> {
  static void record(Arguments& arguments, const Any auto& argument) {
    if constexpr (!std::is_empty_v<P>) record_key(arguments, make(argument));
  }
  template <Any A>
  static P make(const A& argument) {
    static_assert(std::is_convertible_v<A, P>, "the argument does not convert to its parameter");
    if constexpr (Element<P> && OnHost<A> && !std::same_as<P, bool> && !std::same_as<P, A>) {
      static_assert(Whole<A>,
                    "a floating-point argument does not fit an integer parameter; cast it");
      return static_cast<P>(fitted_bits(kind_of<P>, argument, {}));
    } else {
      return static_cast<P>(argument);
    }
  }
};

template <Text P>
struct Binding<P> {
  static void record(Arguments& arguments, std::string_view text) {
    record_key(arguments, text.size());
    record_key(arguments, text.data(), text.size());
  }
  static P make(std::string_view text) { return P(text); }
};

/// An array, a span, or a container of the standard's kind. A class of your own is none, even if it
/// derives from one, since the state that it has beside its items would be missing from the key.
template <Any P>
inline constexpr bool is_only_items = std::is_array_v<P>;
template <Any T>
inline constexpr bool is_only_items<std::initializer_list<T>> = true;
template <Any T, std::size_t N>
inline constexpr bool is_only_items<std::span<T, N>> = true;
template <template <class...> class C, Any... A>
  requires(std::same_as<A, typename C<A...>::allocator_type> || ...)
inline constexpr bool is_only_items<C<A...>> = true;

template <class P>
concept Container = Range<P> && !Text<P> && is_only_items<P> && !Aggregate<P>;

/// From any range of arguments for its items.
template <Container P>
struct Binding<P> {
  using Item = Binding<ItemOf<P>>;
  using Parts = Types<ItemOf<P>>;

  static void record(Arguments& arguments, const Range auto& items) {
    record_key(arguments, length_of(items));
    for (const auto& item : items) Item::record(arguments, item);
  }

  template <Range A>
  static auto make(const A& items) {
    if constexpr (std::is_convertible_v<const A&, P>) {
      return P(items);
    } else {
      P made;
      if constexpr (requires { made.reserve(1); }) made.reserve(length_of(items));
      for (const auto& item : items) {
        if constexpr (requires { made.push_back(Item::make(item)); }) {
          made.push_back(Item::make(item));
        } else {
          made.insert(Item::make(item));
        }
      }
      return made;
    }
  }
};

/// A struct, a tuple, a pair or a `std::array`, from any of these with as many fields.
template <HasFields P>
  requires(!PlainKey<P>)
struct Binding<P> {
  using Parts = FieldTypes<P>;

  static void record(Arguments& arguments, const HasFields auto& whole) {
    visit_fields(whole, [&](const auto&... parts) { record_parts(Parts(), arguments, parts...); });
  }

  template <HasFields A>
  static P make(const A& whole) {
    if constexpr (std::same_as<A, P>) {
      return whole;
    } else {
      return visit_fields(whole, [](const auto&... parts) { return make_from(Parts(), parts...); });
    }
  }

 private:
  template <Any... F, Any... A>
  static void record_parts(Types<F...>, [[maybe_unused]] Arguments& arguments, const A&... parts) {
    static_assert(sizeof...(F) == sizeof...(A),
                  "the argument has more or fewer elements than its parameter");
    (Binding<F>::record(arguments, parts), ...);
  }

  template <Any... F, Any... A>
  static P make_from(Types<F...>, const A&... parts) {
    return P{Binding<F>::make(parts)...};
  }
};

/// A long `std::array`, from another. Compilers limit how many items a fold may have.
template <Any P, std::size_t N>
  requires(N > max_initializers)
struct Binding<std::array<P, N>> {
  using Parts = Types<P>;

  template <Any A>
  static void record(Arguments& arguments, const std::array<A, N>& items) {
    for (const A& item : items) Binding<P>::record(arguments, item);
  }

  template <Any A>
  static std::array<P, N> make(const std::array<A, N>& items) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::array<P, N>{Binding<P>::make(items[I])...};
    }(std::make_index_sequence<N>());
  }
};

/// From an optional, from `std::nullopt`, or from a bare argument.
template <Any P>
struct Binding<std::optional<P>> {
  using Parts = Types<P>;

  template <Any A>
  static void record(Arguments& arguments, const std::optional<A>& argument) {
    record_key(arguments, argument.has_value());
    if (argument) Binding<P>::record(arguments, *argument);
  }
  static void record(Arguments& arguments, const std::nullopt_t&) { record_key(arguments, false); }
  static void record(Arguments& arguments, const Any auto& argument) {
    record_key(arguments, true);
    Binding<P>::record(arguments, argument);
  }

  template <Any A>
  static std::optional<P> make(const std::optional<A>& argument) {
    if (!argument) return std::nullopt;
    return std::optional<P>(std::in_place, Binding<P>::make(*argument));
  }
  static std::optional<P> make(const std::nullopt_t&) { return std::nullopt; }
  static std::optional<P> make(const Any auto& argument) {
    return std::optional<P>(std::in_place, Binding<P>::make(argument));
  }
};

/// From a variant whose alternatives are the arguments for these, in the same order; or from a
/// trace-time value that is one of them.
template <Any... P>
struct Binding<std::variant<P...>> {
  using Variant = std::variant<P...>;
  using Parts = Types<P...>;

  template <std::size_t I = 0, Any... A>
    requires(sizeof...(A) == sizeof...(P))
  static void record(Arguments& arguments, const std::variant<A...>& argument) {
    if constexpr (I + 1 < sizeof...(P)) {
      if (argument.index() != I) return record<I + 1>(arguments, argument);
    }
    record_key(arguments, I);
    Binding<std::variant_alternative_t<I, Variant>>::record(arguments, std::get<I>(argument));
  }
  static void record(Arguments& arguments, const Any auto& alternative) {
    record(arguments, Variant(alternative));
  }

  template <std::size_t I = 0, Any... A>
  static Variant make(const std::variant<A...>& argument) {
    if constexpr (I + 1 < sizeof...(P)) {
      if (argument.index() != I) return make<I + 1>(argument);
    }
    return Variant(std::in_place_index<I>,
                   Binding<std::variant_alternative_t<I, Variant>>::make(std::get<I>(argument)));
  }
  static Variant make(const Any auto& alternative) { return Variant(alternative); }
};

}  // namespace tessel::detail
