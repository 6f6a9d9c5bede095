// Runs a device function on many inputs, and compares devices with the host or with each other.
#pragma once

#include <iosfwd>

#include <tessel/testing/harness.hpp>

namespace tessel {

struct CompareOptions {
  /// How many representable floats apart two results may be. Integers must be equal, any NaN
  /// matches any other, an infinity matches only itself, and with 0 the signs of zeros must agree.
  std::uint64_t ulps = 0;
  Math math = Math::strict;
  /// With none, every device of this machine.
  std::vector<Device> devices = {};
  /// With it, the function runs as in `harness_block`, and otherwise as in `harness_map`.
  std::optional<Extent> block = {};
};

/// One number on which a device disagrees.
struct Mismatch {
  std::string device = {};
  /// "host", or another device.
  std::string reference = {};
  /// The thread, and so the position in each range of inputs.
  std::size_t lane = 0;
  /// Which number of that thread's result it is, if that has several.
  std::optional<std::size_t> part = {};
  std::string input = {};
  std::string actual = {};
  std::string expected = {};
  /// None if only one is finite, or if the results differ in length.
  std::optional<std::uint64_t> ulps = {};
};

/// `Comparison::require` throws it.
class ComparisonError : public Error {
 public:
  using Error::Error;
};

/// What a comparison has found. It is true if all agree.
struct [[nodiscard]] Comparison {
  explicit operator bool() const { return mismatch_count == 0; }
  /// A line for each of `mismatches`. It is empty if all agree.
  std::string report() const;
  /// Throws the report, unless all agree.
  void require() const;
  friend std::ostream& operator<<(std::ostream& stream, const Comparison& comparison);

  /// The devices that ran.
  std::vector<std::string> devices;
  std::size_t mismatch_count = 0;
  /// The first ten of each device.
  std::vector<Mismatch> mismatches;
  /// The greatest distance between finite floats, whether it was allowed or not.
  std::uint64_t max_ulps = 0;
};

namespace detail {

/// The numbers of each thread's result, one thread after another.
struct Outcome {
  std::string name;
  std::vector<Operand> numbers = {};
  /// Where each thread's numbers end.
  std::vector<std::size_t> ends = {};
};

/// Throws unless there are at least `least`.
std::vector<Device> devices_to_compare(const CompareOptions& options, std::size_t least);
/// `input_of` adds the numbers of one thread's arguments.
void compare_outcomes(Comparison& comparison, const Outcome& actual, const Outcome& expected,
                      std::uint64_t ulps, Callback<std::size_t, std::vector<Operand>&> input_of);

template <Any T>
void add_numbers(std::vector<Operand>& numbers, const T& value) {
  if constexpr (OnHost<T>) {
    numbers.emplace_back(value);
  } else if constexpr (std::is_enum_v<T>) {
    add_numbers(numbers, static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (is_comptime_number<T>) {
    add_numbers(numbers, value.get());
  } else if constexpr (requires {
                         value.has_value();
                         value.get();
                       }) {
    add_numbers(numbers, value.get());
  } else if constexpr (requires { value.has_value(); }) {
    add_numbers(numbers, value.has_value());
    if (value) add_numbers(numbers, *value);
  } else if constexpr (Range<T>) {
    for (const auto& item : value) add_numbers(numbers, item);
  } else if constexpr (Described<T>) {
    Record<T>::for_each_field(value, [&](const auto& part, auto) { add_numbers(numbers, part); });
  } else if constexpr (HasFields<T>) {
    visit_fields(value, [&](const auto&... parts) { (add_numbers(numbers, parts), ...); });
  } else {
    static_assert(refused<T>,
                  "only numbers, and ranges, tuples and structs of them, can be compared");
  }
}

template <Any P, Any A>
decltype(auto) argument_of(const A& argument, std::size_t thread) {
  if constexpr (PerThread<std::remove_cvref_t<P>, A>) {
    return *std::ranges::next(std::begin(argument), static_cast<std::ptrdiff_t>(thread));
  } else {
    return argument;
  }
}

/// With a `Reference` of `std::nullptr_t`, the first device is the reference.
template <Any Reference, Any R, Any... P, Any... A>
Comparison compare_with(const CompareOptions& options, const Reference& reference,
                        R (*function)(P...), const A&... arguments) {
  static_assert(!(Written<P> || ...), "a comparison takes the result, so slices must be const");
  constexpr bool on_host = !std::is_null_pointer_v<Reference>;
  const auto input_of = [&]([[maybe_unused]] std::size_t thread,
                            [[maybe_unused]] std::vector<Operand>& numbers) {
    (
        [&] {
          if constexpr (Loadable<std::remove_cvref_t<P>>)
            add_numbers(numbers, argument_of<P>(arguments, thread));
        }(),
        ...);
  };
  const auto add_thread = [](Outcome& outcome, const auto& result) {
    add_numbers(outcome.numbers, result);
    outcome.ends.push_back(outcome.numbers.size());
  };

  Comparison comparison;
  std::optional<Outcome> expected;
  for (const Device& device : devices_to_compare(options, on_host ? 1 : 2)) {
    comparison.devices.push_back(device.name());
    Outcome actual{device.name()};
    for (const auto& result :
         run_on<true>({device, options.math, {}}, options.block, function, arguments...)) {
      add_thread(actual, result);
    }
    if constexpr (on_host) {
      if (!expected) expected = {"host"};
      while (expected->ends.size() < actual.ends.size()) {
        add_thread(*expected, reference(argument_of<P>(arguments, expected->ends.size())...));
      }
    }
    if (expected) compare_outcomes(comparison, actual, *expected, options.ulps, input_of);
    if (!expected) expected = std::move(actual);
  }
  return comparison;
}

template <class F>
concept NotOptions = !std::same_as<F, CompareOptions>;

}  // namespace detail

/// Maps `function` over the arguments on each device, and calls `reference` with each thread's on
/// the host. Where that gives a wider float, it is rounded to the device's type.
template <detail::Any F, detail::Any Reference, detail::Any... A>
Comparison compare_with_host(const CompareOptions& options, const F& function,
                             const Reference& reference, const A&... arguments) {
  if constexpr (detail::check_harnessed<F>()) {
    return detail::compare_with(options, reference, +function, arguments...);
  } else {
    return {};
  }
}

/// Compares each device with the first. Throws if there is only one, since nothing would be tested.
template <detail::Any F, detail::Any... A>
Comparison compare_devices(const CompareOptions& options, const F& function,
                           const A&... arguments) {
  return compare_with_host(options, function, nullptr, arguments...);
}

/// Both, with the default options.
template <detail::NotOptions F, detail::Any Reference, detail::Any... A>
Comparison compare_with_host(const F& function, const Reference& reference, const A&... arguments) {
  return compare_with_host({}, function, reference, arguments...);
}

template <detail::NotOptions F, detail::Any... A>
Comparison compare_devices(const F& function, const A&... arguments) {
  return compare_devices({}, function, arguments...);
}

}  // namespace tessel
