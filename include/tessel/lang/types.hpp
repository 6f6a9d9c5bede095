// The scalar types of the language, and the rules by which they combine.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <tessel/support/small_float.hpp>

namespace tessel {

/// A floating-point type that a device can hold.
template <class T>
concept FloatElement = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, Half> ||
                       std::same_as<T, BFloat16>;

/// A type that a device value or a buffer can hold.
template <class T>
concept Element =
    FloatElement<T> || (std::integral<T> && sizeof(T) <= 8 && std::same_as<T, std::remove_cv_t<T>>);

/// An `Element`, with or without `const`.
template <class T>
concept MaybeConstElement = Element<std::remove_const_t<T>>;

template <Element T>
class Val;

namespace detail {

enum class Kind : std::uint8_t {
  boolean,
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  u64,
  i64,
  f16,
  bf16,
  f32,
  f64
};

template <Element T>
consteval Kind find_kind() {
  if (std::same_as<T, bool>) return Kind::boolean;
  if (std::same_as<T, Half>) return Kind::f16;
  if (std::same_as<T, BFloat16>) return Kind::bf16;
  if (std::same_as<T, float>) return Kind::f32;
  if (std::same_as<T, double>) return Kind::f64;
  const int unsigned_kind = 1 + 2 * __builtin_ctz(sizeof(T));
  return static_cast<Kind>(unsigned_kind + std::is_signed_v<T>);
}

template <MaybeConstElement T>
inline constexpr Kind kind_of = find_kind<std::remove_const_t<T>>();

template <Kind K>
struct KindType;
#define TESSEL_DETAIL_KIND(kind, type) \
  template <>                          \
  struct KindType<Kind::kind> {        \
    using Type = type;                 \
  };
TESSEL_DETAIL_KIND(boolean, bool)
TESSEL_DETAIL_KIND(u8, std::uint8_t)
TESSEL_DETAIL_KIND(i8, std::int8_t)
TESSEL_DETAIL_KIND(u16, std::uint16_t)
TESSEL_DETAIL_KIND(i16, std::int16_t)
TESSEL_DETAIL_KIND(u32, std::uint32_t)
TESSEL_DETAIL_KIND(i32, std::int32_t)
TESSEL_DETAIL_KIND(u64, std::uint64_t)
TESSEL_DETAIL_KIND(i64, std::int64_t)
TESSEL_DETAIL_KIND(f16, Half)
TESSEL_DETAIL_KIND(bf16, BFloat16)
TESSEL_DETAIL_KIND(f32, float)
TESSEL_DETAIL_KIND(f64, double)
#undef TESSEL_DETAIL_KIND

template <Kind K>
using ValOf = Val<typename KindType<K>::Type>;

constexpr bool is_float(Kind kind) { return kind >= Kind::f16; }

constexpr bool is_signed(Kind kind) {
  return kind == Kind::i8 || kind == Kind::i16 || kind == Kind::i32 || kind == Kind::i64;
}

constexpr unsigned byte_size(Kind kind) {
  constexpr unsigned sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(kind)];
}

/// C++'s integer promotion.
constexpr Kind promoted(Kind kind) { return kind < Kind::u32 ? Kind::i32 : kind; }

/// The type in which a maths function takes its argument: integers count as `double`.
constexpr Kind floating(Kind kind) { return is_float(kind) ? kind : Kind::f64; }

/// The type of an operand, and whether it is a host value.
struct OperandType {
  Kind kind;
  bool on_host;
};

/// The type of `c ? a : b`.
constexpr OperandType merged(OperandType a, OperandType b) {
  const bool on_host = a.on_host && b.on_host;
  if (a.kind == b.kind) return {a.kind, on_host};
  if (a.on_host && !b.on_host && a.kind == Kind::f64 && is_float(b.kind)) return b;
  if (b.on_host && !a.on_host && b.kind == Kind::f64 && is_float(a.kind)) return a;
  const Kind low = promoted(a.kind < b.kind ? a.kind : b.kind);
  const Kind high = promoted(a.kind < b.kind ? b.kind : a.kind);
  if (low == Kind::f16 && high == Kind::bf16) return {Kind::f32, on_host};
  if (is_float(high) || byte_size(low) < byte_size(high)) return {high, on_host};
  return {is_signed(low) ? high : low, on_host};
}

template <Element T>
T element_of(const Val<T>&);

template <class T>
concept OnDevice = requires(const T& value) { detail::element_of(value); };

template <class T>
concept PlainEnum = std::is_enum_v<T> && std::is_convertible_v<T, int>;

template <class T>
concept OnHost = Element<T> || PlainEnum<T> || std::same_as<T, long double>;

/// A host number as the `Element` that stands for it.
template <OnHost T>
constexpr auto as_element(T value) {
  if constexpr (PlainEnum<T>) {
    return +value;
  } else if constexpr (Element<T>) {
    return value;
  } else {
    return static_cast<double>(value);
  }
}

}  // namespace detail

/// A device value or a host number.
template <class T>
concept Number = detail::OnDevice<T> || detail::OnHost<T>;

namespace detail {

template <Number T>
consteval OperandType find_operand_type() {
  if constexpr (OnDevice<T>) {
    return {kind_of<decltype(element_of(std::declval<const T&>()))>, false};
  } else {
    return {kind_of<decltype(as_element(T{}))>, true};
  }
}

template <Number T>
inline constexpr OperandType type_of = find_operand_type<T>();

/// The type of `c ? a : b`, and of `a + b`.
template <Number A, Number B>
inline constexpr Kind merged_kind = merged(type_of<A>, type_of<B>).kind;
template <Number A, Number B>
inline constexpr Kind arithmetic_kind = promoted(merged_kind<A, B>);
template <Number A, Number B, Number C>
inline constexpr Kind merged_kind3 = merged(merged(type_of<A>, type_of<B>), type_of<C>).kind;

/// Numbers of which at least one is on the device.
template <class... T>
concept Traced = (Number<T> && ...) && (OnDevice<T> || ...);

template <class T>
concept Whole = Number<T> && (!is_float(type_of<T>.kind));

template <class T>
concept Any = true;

/// False, but only once a template is instantiated.
template <Any...>
inline constexpr bool refused = false;

}  // namespace detail
}  // namespace tessel
