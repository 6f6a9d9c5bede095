// The fields of a plain aggregate, found with no help from its author.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace tessel::detail {

template <class T>
concept Any = true;

template <Any... T>
struct Types {};

template <std::size_t = 0>
struct Anything {
  /// Never called. Clang still wants a body once a field's constexpr constructor has used it.
  template <Any T>
  operator T() const {
    __builtin_unreachable();
  }
};

/// The most fields, and the most initialisers, of which each element of an array takes one.
inline constexpr std::size_t max_fields = 24;
inline constexpr std::size_t max_initializers = 64;

template <Any S, std::size_t... I>
consteval bool takes(std::index_sequence<I...>) {
  return requires { S{Anything<I>()...}; };
}

/// With braces around one initialiser, which makes it stand for a whole array.
template <Any S, std::size_t... Before, std::size_t... After>
consteval bool takes(std::index_sequence<Before...>, std::index_sequence<After...>) {
  return requires { S{Anything<Before>()..., {Anything<>(), Anything<>()}, Anything<After>()...}; };
}

/// The longest list that it takes. Shorter ones fail too, until each field that has no default
/// constructor is reached.
template <Any S, std::size_t N = 0, bool Taken = false>
consteval std::size_t initializer_count() {
  constexpr bool fits = takes<S>(std::make_index_sequence<N>());
  if constexpr (Taken && !fits) {
    return N - 1;
  } else if constexpr (N > max_initializers) {
    return 0;
  } else {
    return initializer_count<S, N + 1, fits>();
  }
}

/// How many initialisers the field takes that starts at `First`, if it is an array, and else 1.
template <Any S, std::size_t First, std::size_t Total, std::size_t Length = 1>
consteval std::size_t field_length() {
  if constexpr (First + Length > Total) {
    return 1;
  } else if constexpr (takes<S>(std::make_index_sequence<First>(),
                                std::make_index_sequence<Total - First - Length>())) {
    return Length;
  } else {
    return field_length<S, First, Total, Length + 1>();
  }
}

template <Any S, std::size_t Total = initializer_count<S>(), std::size_t First = 0>
consteval std::size_t count_fields() {
  if constexpr (First == Total) {
    return 0;
  } else {
    return 1 + count_fields<S, Total, First + field_length<S, First, Total>()>();
  }
}

template <Any S>
struct AnyBase {
  template <Any B>
    requires(std::is_base_of_v<B, S> && !std::is_same_v<B, S>)
  operator B() const;
};

template <Any S, std::size_t... I>
consteval bool has_base(std::index_sequence<I...>) {
  return requires { S{AnyBase<S>(), Anything<I>()...}; };
}

/// A struct with public fields, and with no constructor and no base.
template <class S>
concept Aggregate = std::is_class_v<S> && std::is_aggregate_v<S> &&
                    !requires { std::tuple_size<S>::value; } && initializer_count<S>() > 0 &&
                    !has_base<S>(std::make_index_sequence<initializer_count<S>() - 1>()) &&
                    count_fields<S>() <= max_fields;

/// Calls `visit` with all the fields.
template <Aggregate S, Any Visit>
decltype(auto) visit_fields(const S& value, const Visit& visit) {
  constexpr std::size_t count = count_fields<S>();
#define TESSEL_DETAIL_FIELDS(number, ...) \
  if constexpr (count == (number)) {      \
    const auto& [__VA_ARGS__] = value;    \
    return visit(__VA_ARGS__);            \
  }
  TESSEL_DETAIL_FIELDS(1, a)
  TESSEL_DETAIL_FIELDS(2, a, b)
  TESSEL_DETAIL_FIELDS(3, a, b, c)
  TESSEL_DETAIL_FIELDS(4, a, b, c, d)
  TESSEL_DETAIL_FIELDS(5, a, b, c, d, e)
  TESSEL_DETAIL_FIELDS(6, a, b, c, d, e, f)
  TESSEL_DETAIL_FIELDS(7, a, b, c, d, e, f, g)
  TESSEL_DETAIL_FIELDS(8, a, b, c, d, e, f, g, h)
  TESSEL_DETAIL_FIELDS(9, a, b, c, d, e, f, g, h, i)
  TESSEL_DETAIL_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  TESSEL_DETAIL_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  TESSEL_DETAIL_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  TESSEL_DETAIL_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  TESSEL_DETAIL_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  TESSEL_DETAIL_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  TESSEL_DETAIL_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  TESSEL_DETAIL_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  TESSEL_DETAIL_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  TESSEL_DETAIL_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  TESSEL_DETAIL_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  TESSEL_DETAIL_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  TESSEL_DETAIL_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  TESSEL_DETAIL_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  TESSEL_DETAIL_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
#undef TESSEL_DETAIL_FIELDS
}

/// A tuple, a pair or a `std::array`.
template <class S>
concept TupleLike = requires { std::tuple_size<S>::value; };

template <TupleLike S, Any Visit>
decltype(auto) visit_fields(const S& value, const Visit& visit) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) -> decltype(auto) {
    using std::get;
    return visit(get<I>(value)...);
  }(std::make_index_sequence<std::tuple_size_v<S>>());
}

template <class S>
concept HasFields = Aggregate<S> || TupleLike<S>;

struct ListTypes {
  template <Any... T>
  Types<T...> operator()(const T&...) const {
    return {};
  }
};

/// The `Types` of the fields.
template <HasFields S>
using FieldTypes = decltype(detail::visit_fields(std::declval<const S&>(), ListTypes()));

}  // namespace tessel::detail
