// The types that the harness carries. For each, a Transfer names its `Host` type, and has `store`
// and `take` for the way back from the device. If it can be an input, it has `put` and `load` too.
#pragma once

#include <cstring>

#include <tessel/runtime/keys.hpp>
#include <tessel/testing/table.hpp>

namespace tessel::detail {

template <class P>
struct Transfer {};

template <class R>
concept Returnable = requires { typename Transfer<std::remove_cvref_t<R>>::Host; };

template <Returnable R>
using HostOf = typename Transfer<std::remove_cvref_t<R>>::Host;

template <class P>
concept Loadable = Transfer<P>::is_loadable;

/// Whether `test` holds for a parameter's type and for all that it holds. `Outer` are the types
/// that hold it, since a tree holds its own type.
template <Any P, auto test, Any... Outer>
consteval bool all_parts() {
  if constexpr (!test(std::type_identity<P>())) {
    return false;
  } else if constexpr (!(std::same_as<P, Outer> || ...) &&
                       requires { typename Binding<P>::Parts; }) {
    return []<Any... Q>(Types<Q...>) {
      return (all_parts<Q, test, P, Outer...>() && ...);
    }(typename Binding<P>::Parts());
  } else {
    return true;
  }
}

inline constexpr auto is_bound = []<Any P>(std::type_identity<P>) {
  return !requires { typename Binding<P>::Refused; };
};
inline constexpr auto stays_on_host = []<Any P>(std::type_identity<P>) {
  return PlainKey<P> || Text<P> || Storable<P> || requires { typename Binding<P>::Parts; };
};

/// A type that a kernel can take.
template <class P>
concept Bindable = all_parts<P, is_bound>();

/// A type with no device value in it.
template <class P>
concept TraceTime = all_parts<P, stays_on_host>();

/// Writes one element, converted as a launch would.
template <Storable T, Any A>
void put_element(std::uint8_t* place, const A& value) {
  if constexpr (std::same_as<A, T>) {
    std::memcpy(place, &value, sizeof(T));
  } else if constexpr (Element<T> && OnHost<A>) {
    static_assert(FloatElement<T> || Whole<A>,
                  "a floating-point argument does not fit an integer parameter; cast it");
    const std::uint64_t bits = fitted_bits(kind_of<T>, value, {});
    std::memcpy(place, &bits, sizeof(T));
  } else {
    static_assert(std::is_convertible_v<A, T>, "the argument does not convert to its parameter");
    put_element<T, T>(place, value);
  }
}

template <Storable T, Range R>
void put_elements(Table& table, const R& values) {
  std::uint8_t* place = table.put(length_of(values), sizeof(T));
  for (const auto& value : values) {
    put_element<T>(place, value);
    place += sizeof(T);
  }
}

/// One element at a time, since a `std::vector<bool>` has no bytes to copy to.
template <Storable T, Any Items>
Items with_elements(Items items, const std::uint8_t* bytes) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    std::array<std::uint8_t, sizeof(T)> element;
    std::memcpy(element.data(), bytes + i * sizeof(T), sizeof(T));
    items[i] = __builtin_bit_cast(T, element);
  }
  return items;
}

template <TraceTime T>
struct Transfer<T> {
  /// A view would not outlive the trace.
  using Host = std::conditional_t<std::same_as<T, std::string_view>, std::string, T>;

  static void store(Row& row, const T& value) { row.add_constant(std::make_shared<Host>(value)); }
  static Host take(Table& table) {
    return *static_cast<const Host*>(table.take().first.constant.get());
  }
};

template <Storable T>
struct Stored {
  using Type = T;
};
template <Storable T, std::size_t N>
struct Stored<T[N]> {
  using Type = std::array<typename Stored<T>::Type, N>;
};

template <Storable T>
struct Transfer<Val<T>> {
  using Host = typename Stored<T>::Type;
  static constexpr bool is_loadable = true;

  template <Any A>
  static void put(Table& table, const A& value) {
    put_element<std::conditional_t<std::same_as<A, T>, T, Host>>(table.put(1, sizeof(T)), value);
  }
  static Val<T> load(Row& row) { return row.next<T>(1)[{0, {}}]; }
  static void store(Row& row, const Val<T>& value) { row.next<T>(1)[{0, {}}] = value; }
  static Host take(Table& table) {
    return with_elements<Host>(std::array<Host, 1>(), table.take().second)[0];
  }
};

void require_lanes(unsigned wanted, std::size_t given);

/// From a range of its lanes, or from a number for all of them.
template <Element T, unsigned N>
struct Transfer<Simd<T, N>> {
  using Host = std::conditional_t<N == any_width, std::vector<T>, std::array<T, N>>;
  static constexpr bool is_loadable = true;

  static void put(Table& table, const Range auto& lanes) {
    require_lanes(N, length_of(lanes));
    put_elements<T>(table, lanes);
  }
  template <OnHost A>
    requires(N != any_width)
  static void put(Table& table, const A& number) {
    put(table, std::vector<A>(N, number));
  }
  static Simd<T, N> load(Row& row) {
    const unsigned lanes = row.next_count();
    return {tessel::load(row.next<T>(lanes), {0, {}}, Width{lanes}), {}};
  }
  static void store(Row& row, const Simd<T, N>& lanes) {
    tessel::store(row.next<T>(lanes.size()), {0, {}}, lanes);
  }
  static Host take(Table& table) {
    const auto [column, bytes] = table.take();
    Host lanes{};
    if constexpr (N == any_width) lanes.resize(column.count);
    return with_elements<T>(std::move(lanes), bytes);
  }
};

template <Storable T>
struct ArrayResult {
  using Host = std::vector<T>;

  static void store(Row& row, const Any auto& array) {
    copy_elements<T>(row.next<T>(array.size()), array, array.size());
  }
  static Host take(Table& table) {
    const auto [column, bytes] = table.take();
    return with_elements<T>(Host(column.count), bytes);
  }
};

template <Storable T>
struct Transfer<Shared<T>> : ArrayResult<T> {};
template <Storable T>
struct Transfer<Constant<T>> : ArrayResult<T> {};

template <Storable T>
struct Transfer<Array<T>> : ArrayResult<T> {
  static constexpr bool is_loadable = true;

  static void put(Table& table, const Range auto& values) { put_elements<T>(table, values); }
  static Array<T> load(Row& row) {
    Array<T> array(row.next_count(), uninitialized, {});
    copy_elements<T>(array, row.next<T>(array.size()), array.size());
    return array;
  }
};

template <MaybeConstStorable E>
struct Transfer<Slice<E>> {
  using T = std::remove_const_t<E>;
  using Host = std::vector<T>;

  static void store(Row& row, const Slice<const T>& slice) {
    Transfer<U32>::store(row, slice.size());
    const Slice<T> room = row.next_open(slice);
    for (const U32& i : ForGuard(0U, slice.size(), 1, {})) room[{i, {}}] = slice[{i, {}}];
  }
  static Host take(Table& table) {
    Host elements(Transfer<U32>::take(table));
    return with_elements<T>(std::move(elements), table.take().second);
  }
};

/// Its length is known while tracing.
template <Returnable R>
  requires(!TraceTime<R>)
struct Transfer<std::vector<R>> {
  using Host = std::vector<HostOf<R>>;
  static constexpr bool is_loadable = Loadable<R>;

  static void put(Table& table, const Range auto& items) {
    table.put(length_of(items), 0);
    for (const auto& item : items) Transfer<R>::put(table, item);
  }
  static std::vector<R> load(Row& row) {
    std::vector<R> items;
    const unsigned count = row.skip();
    items.reserve(count);
    while (items.size() < count) items.push_back(Transfer<R>::load(row));
    return items;
  }
  static void store(Row& row, const std::vector<R>& items) {
    Transfer<std::size_t>::store(row, items.size());
    for (const R& item : items) Transfer<R>::store(row, item);
  }
  static Host take(Table& table) {
    Host items;
    const std::size_t count = Transfer<std::size_t>::take(table);
    while (items.size() < count) items.push_back(Transfer<R>::take(table));
    return items;
  }
};

template <Returnable R>
  requires(!TraceTime<R>)
struct Transfer<std::optional<R>> {
  using Host = std::optional<HostOf<R>>;

  static void store(Row& row, const std::optional<R>& item) {
    Transfer<bool>::store(row, item.has_value());
    if (item) Transfer<R>::store(row, *item);
  }
  static Host take(Table& table) {
    return Transfer<bool>::take(table) ? Host(Transfer<R>::take(table)) : std::nullopt;
  }
};

/// What has the host's values of these fields: the same template if that fits, and else a tuple.
template <Any P, Returnable... F>
struct HostFields {
  using Type = std::tuple<HostOf<F>...>;
};
template <template <class...> class P, Returnable... A, Returnable... F>
  requires requires(HostOf<F>... fields) { P<HostOf<A>...>{fields...}; } &&
           TraceTime<P<HostOf<A>...>>
struct HostFields<P<A...>, F...> {
  using Type = P<HostOf<A>...>;
};
template <Returnable R, std::size_t N, Returnable... F>
struct HostFields<std::array<R, N>, F...> {
  using Type = std::array<HostOf<R>, N>;
};

template <Any P, Any Fields>
struct FieldsTransfer {};

template <Any P, Returnable... F>
struct FieldsTransfer<P, Types<F...>> {
  using Host = typename HostFields<P, F...>::Type;
  static constexpr bool is_loadable = (Loadable<F> && ...);

  static void put(Table& table, const HasFields auto& whole) {
    visit_fields(whole, [&](const auto&... parts) { (Transfer<F>::put(table, parts), ...); });
  }
  static P load(Row& row) { return P{Transfer<F>::load(row)...}; }
  static void store(Row& row, const P& whole) {
    visit_fields(whole, [&](const F&... parts) { (Transfer<F>::store(row, parts), ...); });
  }
  static Host take(Table& table) { return Host{Transfer<F>::take(table)...}; }
};

template <HasFields P>
  requires(!TraceTime<P>)
struct Transfer<P> : FieldsTransfer<P, FieldTypes<P>> {};

}  // namespace tessel::detail
