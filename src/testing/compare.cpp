#include <tessel/testing/compare.hpp>

#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "ir/fold.hpp"
#include "lang/values.hpp"

namespace tessel {
namespace detail {
namespace {

constexpr std::size_t max_listed = 10;
constexpr std::size_t max_input_numbers = 16;

std::string shown(const Operand& number) { return lang::shown(number.kind, number.bits); }

std::string shown(const std::vector<Operand>& numbers) {
  std::vector<std::string> texts;
  for (const Operand& number : numbers) {
    texts.push_back(texts.size() < max_input_numbers ? shown(number) : "...");
    if (texts.size() > max_input_numbers) break;
  }
  return fmt::format("{}", fmt::join(texts, "; "));
}

/// A whole number, or a float's place among all of its type: a sign and a magnitude.
Count rank_of(const Operand& number) {
  const ir::Type type = lang::stored_type(number.kind);
  if (is_signed(number.kind)) return type.as_signed(number.bits);
  if (!is_float(number.kind)) return number.bits;
  const auto magnitude = static_cast<std::int64_t>(number.bits & ~type.sign_bit());
  return (number.bits & type.sign_bit()) != 0 ? -magnitude : magnitude;
}

std::optional<std::uint64_t> distance(const Operand& a, const Operand& b) {
  if (is_float(a.kind) != is_float(b.kind)) return std::nullopt;
  if (is_float(a.kind)) {
    const double x = ir::float_value(lang::stored_type(a.kind), a.bits);
    const double y = ir::float_value(lang::stored_type(b.kind), b.bits);
    if (std::isnan(x) && std::isnan(y)) return 0;
    if ((!std::isfinite(x) || !std::isfinite(y)) && a.bits != b.bits) return std::nullopt;
  }
  const Count x = rank_of(a);
  const Count y = rank_of(b);
  std::uint64_t sum = 0;
  if (x.negative == y.negative) {
    return std::max(x.magnitude, y.magnitude) - std::min(x.magnitude, y.magnitude);
  }
  return __builtin_add_overflow(x.magnitude, y.magnitude, &sum) ? ~std::uint64_t{0} : sum;
}

/// Nothing if the two agree.
std::optional<Mismatch> compared(Comparison& comparison, const Operand& actual, Operand expected,
                                 std::uint64_t ulps) {
  if (is_float(actual.kind)) {
    expected.bits = fitted_bits(actual.kind, expected, {});
    expected.kind = actual.kind;
  }
  const std::optional<std::uint64_t> apart = distance(actual, expected);
  if (apart && is_float(actual.kind)) {
    comparison.max_ulps = std::max(comparison.max_ulps, *apart);
    const bool zeros_differ = actual.bits != expected.bits && rank_of(actual).magnitude == 0;
    if (*apart <= ulps && !(ulps == 0 && zeros_differ)) return std::nullopt;
  } else if (apart == 0) {
    return std::nullopt;
  }
  return Mismatch{.actual = shown(actual), .expected = shown(expected), .ulps = apart};
}

std::span<const Operand> numbers_of(const Outcome& outcome, std::size_t thread) {
  const std::size_t first = thread == 0 ? 0 : outcome.ends[thread - 1];
  return std::span(outcome.numbers).subspan(first, outcome.ends[thread] - first);
}

}  // namespace

std::vector<Device> devices_to_compare(const CompareOptions& options, std::size_t least) {
  std::vector<Device> devices = options.devices;
  if (devices.empty()) {
    for (const auto& [name, description, has] : Device::list()) {
      if (has.float64 && has.atomics64 && has.subnormals) devices.push_back(kept_device(name));
    }
  }
  if (devices.size() < least) {
    fail<ArgumentError>({}, "this comparison needs {} devices, but there {} {}; {}", least,
                        devices.size() == 1 ? "is" : "are", devices.size(),
                        "skip it where Device::list() has too few");
  }
  return devices;
}

void compare_outcomes(Comparison& comparison, const Outcome& actual, const Outcome& expected,
                      std::uint64_t ulps, Callback<std::size_t, std::vector<Operand>&> input_of) {
  std::size_t listed = 0;
  const auto add = [&](Mismatch mismatch, std::size_t thread) {
    ++comparison.mismatch_count;
    if (listed++ >= max_listed) return;
    std::vector<Operand> input;
    input_of(thread, input);
    mismatch.device = actual.name;
    mismatch.reference = expected.name;
    mismatch.lane = thread;
    mismatch.input = shown(input);
    comparison.mismatches.push_back(std::move(mismatch));
  };
  for (std::size_t thread = 0; thread < actual.ends.size(); ++thread) {
    const std::span<const Operand> got = numbers_of(actual, thread);
    const std::span<const Operand> wanted = numbers_of(expected, thread);
    if (got.size() != wanted.size()) {
      add({.actual = fmt::format("{} numbers", grouped(got.size())),
           .expected = grouped(wanted.size())},
          thread);
      continue;
    }
    for (std::size_t i = 0; i < got.size(); ++i) {
      std::optional<Mismatch> mismatch = compared(comparison, got[i], wanted[i], ulps);
      if (mismatch && got.size() > 1) mismatch->part = i;
      if (mismatch) add(std::move(*mismatch), thread);
    }
  }
}

}  // namespace detail

std::string Comparison::report() const {
  std::string text;
  for (const Mismatch& mismatch : mismatches) {
    text +=
        fmt::format("{}, lane {}, input ({}): {}{}, but {} has {}{}\n", mismatch.device,
                    mismatch.lane, mismatch.input,
                    mismatch.part ? fmt::format("number {} of the result is ", *mismatch.part)
                                  : "the result is ",
                    mismatch.actual, mismatch.reference, mismatch.expected,
                    mismatch.ulps ? fmt::format(" ({} ULP apart)", grouped(*mismatch.ulps)) : "");
  }
  if (mismatch_count > mismatches.size()) {
    text += fmt::format("and {} more\n", grouped(mismatch_count - mismatches.size()));
  }
  return text;
}

void Comparison::require() const {
  if (mismatch_count != 0) throw ComparisonError(report());
}

std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  return stream << comparison.report();
}

}  // namespace tessel
