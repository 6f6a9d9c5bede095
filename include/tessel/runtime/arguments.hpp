// How a host argument becomes a kernel parameter.
//
// Each kind of parameter has a Binding. At every launch, `record` adds the argument's run-time
// values and its part of the kernel's key. When the kernel has to be traced, `make` builds the
// parameter from the same argument, taking run-time values in the order in which they were
// recorded.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <tessel/lang/comptime.hpp>
#include <tessel/runtime/buffer.hpp>

namespace tessel {
namespace runtime {
class Arguments;
}

/// Stands for any value, slice or tensor in a call of `emit`.
struct Placeholder {
  /// The number of dimensions, if it stands for a tensor.
  unsigned rank = 1;
};

namespace detail {

using runtime::Arguments;

void record_key(Arguments& arguments, const void* data, std::size_t bytes);
/// Each of these takes a null pointer for a placeholder.
void record_scalar(Arguments& arguments, Kind kind, const Operand* value);
void record_slice(Arguments& arguments, Kind kind, bool writable, const Span* span);
void record_tensor(Arguments& arguments, Kind kind, bool writable, const Span* span,
                   const Layout& layout);
/// The next recorded value, slice or tensor, as a parameter of the kernel being traced.
Handle next_parameter();

template <class T>
  requires std::is_trivially_copyable_v<T>
void record_key(Arguments& arguments, const T& value) {
  record_key(arguments, &value, sizeof value);
}

template <class P>
struct Binding {
  static_assert(!FloatElement<P> && !std::is_floating_point_v<P>,
                "a bare floating-point parameter would compile the kernel again for each value; "
                "use F32 or F64 to pass it at run time, or ComptimeFloat to compile it in");
  static_assert(!std::is_pointer_v<P>,
                "a kernel cannot take a pointer; use Slice for device memory, and a container or "
                "std::string for trace-time values");
  static_assert(
      FloatElement<P> || std::is_floating_point_v<P> || std::is_pointer_v<P>,
      "a kernel parameter must be a Val, Slice or Tensor; an integer, bool, enum, string, "
      "ComptimeFloat, Ratio or a lambda that captures nothing; or a vector, array, pair, "
      "tuple, optional or variant of these");

  static void record(Arguments&, const Any auto&) {}
  static P make(const Any auto& argument) { return argument; }
};

template <Element T>
struct Binding<Val<T>> {
  template <OnHost A>
  static void record(Arguments& arguments, const A& argument) {
    static_assert(FloatElement<T> || Whole<A>,
                  "a floating-point argument does not fit an integer parameter; cast it");
    const Operand value(argument);
    record_scalar(arguments, kind_of<T>, &value);
  }
  static void record(Arguments& arguments, Placeholder) {
    record_scalar(arguments, kind_of<T>, nullptr);
  }
  static Val<T> make(const Any auto&) { return Val<T>(next_parameter()); }
};

template <MaybeConstElement T>
struct Binding<Slice<T>> {
  template <Any A>
  static void record(Arguments& arguments, const A& argument) {
    if constexpr (std::same_as<A, Buffer<std::remove_const_t<T>>>) {
      record_slice(arguments, kind_of<T>, !std::is_const_v<T>, &argument.span());
    } else {
      static_assert(std::same_as<A, Placeholder>,
                    "a Slice<T> parameter takes a Buffer<T> of the same T; see Device::upload");
      record_slice(arguments, kind_of<T>, !std::is_const_v<T>, nullptr);
    }
  }
  static Slice<T> make(const Any auto&) { return Slice<T>(next_parameter()); }
};

template <MaybeConstElement T>
struct Binding<Tensor<T>> {
  template <Any A>
  static void record(Arguments& arguments, const A& argument) {
    if constexpr (std::same_as<A, TensorView<std::remove_const_t<T>>>) {
      record_tensor(arguments, kind_of<T>, !std::is_const_v<T>, &argument.buffer().span(),
                    argument.layout());
    } else {
      static_assert(std::same_as<A, Placeholder>,
                    "a Tensor<T> parameter takes buffer.tensor(shape) of a Buffer<T>");
      Layout layout;
      layout.rank = argument.rank;
      record_tensor(arguments, kind_of<T>, !std::is_const_v<T>, nullptr, layout);
    }
  }
  static Tensor<T> make(const Any auto&) { return Tensor<T>(next_parameter()); }
};

template <Any T>
inline constexpr bool is_comptime_number = std::same_as<T, Ratio>;
template <FloatElement F>
inline constexpr bool is_comptime_number<ComptimeFloat<F>> = true;

/// A trace-time value whose bytes are its key.
template <class P>
  requires std::integral<P> || std::is_enum_v<P> || is_comptime_number<P> || std::is_empty_v<P>
struct Binding<P> {
  static void record(Arguments& arguments, const Any auto& argument) {
    if constexpr (!std::is_empty_v<P>) record_key(arguments, make(argument));
  }
  template <Any A>
  static P make(const A& argument) {
    static_assert(std::is_convertible_v<A, P>, "the argument does not convert to its parameter");
    return static_cast<P>(argument);
  }
};

template <class P>
  requires std::same_as<P, std::string> || std::same_as<P, std::string_view>
struct Binding<P> {
  static void record(Arguments& arguments, std::string_view text) {
    record_key(arguments, text.size());
    record_key(arguments, text.data(), text.size());
  }
  static P make(std::string_view text) { return P(text); }
};

template <Any P>
struct Binding<std::vector<P>> {
  static void record(Arguments& arguments, const Any auto& items) {
    record_key(arguments, std::size(items));
    for (const auto& item : items) Binding<P>::record(arguments, item);
  }
  static std::vector<P> make(const Any auto& items) {
    std::vector<P> parameters;
    parameters.reserve(std::size(items));
    for (const auto& item : items) parameters.push_back(Binding<P>::make(item));
    return parameters;
  }
};

/// A tuple, a pair or an array, from any of these with as many elements.
template <class P>
  requires(std::tuple_size<P>::value > 0)
struct Binding<P> {
  template <std::size_t I>
  using Part = Binding<std::remove_cvref_t<std::tuple_element_t<I, P>>>;
  using Positions = std::make_index_sequence<std::tuple_size_v<P>>;

  template <Any A>
  static void record(Arguments& arguments, const A& parts) {
    static_assert(std::tuple_size_v<A> == std::tuple_size_v<P>,
                  "the argument has more or fewer elements than its parameter");
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (Part<I>::record(arguments, std::get<I>(parts)), ...);
    }(Positions{});
  }
  static P make(const Any auto& parts) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return P{Part<I>::make(std::get<I>(parts))...};
    }(Positions{});
  }
};

/// From an optional, from `std::nullopt`, or from a bare argument.
template <Any P>
struct Binding<std::optional<P>> {
  template <Any A>
  static void record(Arguments& arguments, const std::optional<A>& argument) {
    argument ? record(arguments, *argument) : record(arguments, std::nullopt);
  }
  static void record(Arguments& arguments, const std::nullopt_t&) { record_key(arguments, false); }
  static void record(Arguments& arguments, const Any auto& argument) {
    record_key(arguments, true);
    Binding<P>::record(arguments, argument);
  }

  template <Any A>
  static std::optional<P> make(const std::optional<A>& argument) {
    return argument ? make(*argument) : make(std::nullopt);
  }
  static std::optional<P> make(const std::nullopt_t&) { return std::nullopt; }
  static std::optional<P> make(const Any auto& argument) {
    return std::optional<P>(std::in_place, Binding<P>::make(argument));
  }
};

/// From a variant whose alternatives are the arguments for these, in the same order.
template <Any... P>
struct Binding<std::variant<P...>> {
  using Variant = std::variant<P...>;

  template <std::size_t I = 0, Any... A>
    requires(sizeof...(A) == sizeof...(P))
  static void record(Arguments& arguments, const std::variant<A...>& argument) {
    if constexpr (I + 1 < sizeof...(P)) {
      if (argument.index() != I) return record<I + 1>(arguments, argument);
    }
    record_key(arguments, I);
    Binding<std::variant_alternative_t<I, Variant>>::record(arguments, std::get<I>(argument));
  }

  template <std::size_t I = 0, Any... A>
  static Variant make(const std::variant<A...>& argument) {
    if constexpr (I + 1 < sizeof...(P)) {
      if (argument.index() != I) return make<I + 1>(argument);
    }
    return Variant(std::in_place_index<I>,
                   Binding<std::variant_alternative_t<I, Variant>>::make(std::get<I>(argument)));
  }
};

}  // namespace detail
}  // namespace tessel
