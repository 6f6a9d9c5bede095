// Runs a device function and gives its result as host values, with no kernel or buffer to write.
//
// A parameter takes what a launch would give it. Besides, a Slice takes a contiguous range, which
// is written back unless the slice is const; and an Array, a Simd or a Mask takes any range.
#pragma once

#include <tessel/testing/transfer.hpp>
#include <tessel/testing/trial.hpp>

namespace tessel {

/// Where the harness runs a function: a `Device`, or `{device, Math::strict}`.
struct TestDevice {
  TestDevice(Device on, Math choice = Math::standard, SourceLocation at = SourceLocation::current())
      : device(std::move(on)), math(choice), where(at) {}

  Device device;
  Math math;
  SourceLocation where;
};

namespace detail {

/// How many ranges deep a type is.
template <class T>
inline constexpr int range_depth = 0;
template <Range T>
inline constexpr int range_depth<T> =
    1 + range_depth<std::remove_cvref_t<decltype(*std::begin(std::declval<const T&>()))>>;

/// Whether an argument holds an input for each thread.
template <class P, class A>
concept PerThread = Loadable<P> && (range_depth<std::remove_cvref_t<A>> > range_depth<HostOf<P>>);

/// One argument of the harness. This kind is left to its `Binding`.
template <class P, class A>
struct Input {
  Input(Trial&, A& given) : argument(given) {}
  void record(const Trial&, Arguments& list) const { Binding<P>::record(list, argument); }
  P make(const Trial&) const { return Binding<P>::make(argument); }

  A& argument;
};

template <Loadable P, Any A>
struct Input<P, A> {
  Input(Trial& trial, A& given) {
    Table table;
    if constexpr (PerThread<P, A>) {
      for (const auto& item : given) {
        table.seek(table.rows());
        Transfer<P>::put(table, item);
      }
    } else {
      table.seek(0);
      Transfer<P>::put(table, given);
    }
    number = trial.add_table(table, !PerThread<P, A>);
  }
  void record(const Trial& trial, Arguments& list) const { trial.record(list, number); }
  P make(const Trial& trial) const {
    Row row = trial.row_of(number);
    return Transfer<P>::load(row);
  }

  std::size_t number;
};

template <MaybeConstStorable T, Contiguous A>
struct Input<Slice<T>, A> {
  static_assert(std::same_as<RangeElement<A>, std::remove_const_t<T>>,
                "a Slice<T> takes a contiguous range of the same T");
  static_assert(
      std::is_const_v<T> ||
          !std::is_const_v<std::remove_pointer_t<decltype(std::data(std::declval<A&>()))>>,
      "a Slice<T> is written back, so its range cannot be const; use Slice<const T> to only read");

  Input(Trial& trial, A& given)
      : number(trial.add_memory(std::data(given), std::size(given), element_type_of<T>,
                                !std::is_const_v<T>)) {}
  void record(const Trial& trial, Arguments& list) const { trial.record(list, number); }
  Slice<T> make(const Trial&) const { return Slice<T>(next_parameter()); }

  std::size_t number;
};

inline constexpr auto is_read_only = []<Any P>(std::type_identity<P>) {
  return !requires(P& memory) {
    requires Storable<typename P::Type>;
    requires std::same_as<P, Slice<typename P::Type>> || std::same_as<P, Tensor<typename P::Type>>;
  };
};

template <class P>
concept Written = !all_parts<std::remove_cvref_t<P>, is_read_only>();

template <class P>
concept Passable = Loadable<std::remove_cvref_t<P>> || Bindable<std::remove_cvref_t<P>>;

template <Any R, Any... P>
consteval bool suits_harness(R (*)(P...)) {
  return (Passable<P> && ...) && (std::is_void_v<R> ? (Written<P> || ...) : Returnable<R>);
}

template <Any F>
consteval bool check_harnessed() {
  constexpr bool suits =
      requires(const F& function) { requires detail::suits_harness(decltype(+function){}); };
  static_assert(
      suits,
      "harness takes a function, or a lambda with no capture and no auto. Its parameters "
      "and its result may be Val, Simd, Mask, Array, Slice, trace-time values, and structs "
      "or tuples of these. It must return something, or write to a Slice");
  return suits;
}

/// What the harness gives for a function that it has refused, so that no second error follows.
struct NoResult {
  template <Any T>
  operator T() const;
};

/// Runs the trial. Gives the result of each thread, or nothing for a function that has none.
template <bool Many, Any R, Any... P, Any... A>
auto run_threads(Trial trial, R (*function)(P...), A&... arguments) {
  static_assert(sizeof...(P) == sizeof...(A), "harness needs one argument for each parameter");
  static_assert(Many || !(PerThread<std::remove_cvref_t<P>, A> || ...),
                "this parameter takes one value; for a range of inputs, use harness_map");
  using Inputs = std::tuple<Input<std::remove_cvref_t<P>, A>...>;
  const Inputs inputs{Input<std::remove_cvref_t<P>, A>(trial, arguments)...};
  const auto record = [&]([[maybe_unused]] Arguments& list) {
    std::apply(
        [&](const auto&... input) {
          ((input.record(trial, list),
            end_argument(list, signature_with<std::remove_cvref_t<P>>())),
           ...);
        },
        inputs);
  };
  const auto call = [&](P&&... parameters) {
    if constexpr (std::is_void_v<R>) {
      function(static_cast<P&&>(parameters)...);
      trial.finish([](Row&) {});
    } else {
      const R& result = function(static_cast<P&&>(parameters)...);
      trial.finish([&](Row& row) { Transfer<std::remove_cvref_t<R>>::store(row, result); });
    }
  };
  const auto trace = [&] {
    std::apply([&](const auto&... input) { InOrder<P...>{call, input.make(trial)...}; }, inputs);
  };
  Table table = trial.run({reinterpret_cast<void (*)()>(function),
                           &type_tag<Trial, R, Types<P...>, Inputs>, record, trace});
  if constexpr (!std::is_void_v<R>) {
    std::vector<HostOf<R>> results;
    results.reserve(table.rows());
    while (results.size() < table.rows()) {
      trial.seek_result(table, results.size());
      results.push_back(Transfer<std::remove_cvref_t<R>>::take(table));
    }
    return results;
  }
}

template <bool Many, Any F, Any... A>
auto run_on(const TestDevice& on, std::optional<Extent> block, const F& function, A&... arguments) {
  if constexpr (!check_harnessed<F>()) {
    return NoResult();
  } else {
    const auto run = [&] {
      return run_threads<Many>({on.device, on.math, block, on.where}, +function, arguments...);
    };
    if constexpr (Many || std::is_void_v<decltype(run())>) {
      return run();
    } else {
      return typename decltype(run())::value_type(std::move(run()[0]));
    }
  }
}

/// What tells the forms that take no device from those that do.
template <class F>
concept NotDevice = !std::convertible_to<F, TestDevice>;

}  // namespace detail

/// Runs `function` on one thread, and gives its result: a `Val<T>` as a `T`, a `Simd<T, N>` as a
/// `std::array`, an `Array` or a `Slice` as a `std::vector`, and a tuple or a struct part by part.
template <detail::Any F, detail::Any... A>
auto harness(const TestDevice& on, const F& function, A&&... arguments) {
  return detail::run_on<false>(on, Extent{1}, function, arguments...);
}

/// Runs it once for each input, in one launch, and gives a `std::vector` of the results. An
/// argument that is a range of values for its parameter gives one to each thread, and the others
/// are shared.
template <detail::Any F, detail::Any... A>
auto harness_map(const TestDevice& on, const F& function, A&&... arguments) {
  return detail::run_on<true>(on, std::nullopt, function, arguments...);
}

/// The same on one block. A range of inputs has one for each of its threads, with x running
/// fastest.
template <detail::Any F, detail::Any... A>
auto harness_block(const TestDevice& on, const Extent& threads, const F& function,
                   A&&... arguments) {
  return detail::run_on<true>(on, threads, function, arguments...);
}

/// The same on one whole warp, of `features().warp_size` threads.
template <detail::Any F, detail::Any... A>
auto harness_warp(const TestDevice& on, const F& function, A&&... arguments) {
  return harness_block(on, on.device.features().warp_size, function, arguments...);
}

/// Each of these with no device takes the one that `Device::open()` gives.
template <detail::NotDevice F, detail::Any... A>
auto harness(const F& function, A&&... arguments) {
  return harness({detail::kept_device(), Math::standard, {}}, function, arguments...);
}

template <detail::NotDevice F, detail::Any... A>
auto harness_map(const F& function, A&&... arguments) {
  return harness_map({detail::kept_device(), Math::standard, {}}, function, arguments...);
}

template <detail::Any F, detail::Any... A>
auto harness_block(const Extent& threads, const F& function, A&&... arguments) {
  return harness_block({detail::kept_device(), Math::standard, {}}, threads, function,
                       arguments...);
}

template <detail::NotDevice F, detail::Any... A>
auto harness_warp(const F& function, A&&... arguments) {
  return harness_warp({detail::kept_device(), Math::standard, {}}, function, arguments...);
}

}  // namespace tessel
