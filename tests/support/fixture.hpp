// The fixture of the conformance suite, which runs each test on every device, and its helpers.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tessel/tessel.hpp>

namespace tessel::test {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// The parameter is the device's name. All tests share one open device of each name.
class Conformance : public testing::TestWithParam<std::string> {
 protected:
  Conformance();
  /// Fails the test if it left an error behind, which the next test would otherwise meet.
  void TearDown() override;

  /// Fails unless the device runs a kernel correctly.
  void expect_device_works(SourceLocation where = SourceLocation::current()) const;

  Device device;

 private:
  testing::ScopedTrace trace_;
};

/// Gives `is_there`. If not, the test is reported as skipped, unless what it still runs fails.
bool has_or_skip(bool is_there, std::string_view feature);

/// The same for a type, which is there unless it is `double`.
template <Element T>
bool offers(const Device& device) {
  return has_or_skip(!std::same_as<T, double> || device.features().float64, "F64");
}

/// A grid of one block.
inline Grid one_block(u32 x, u32 y = 1, u32 z = 1) { return {.threads = {x, y, z}}; }

/// The elements of a vector of any scalar type, as bits.
struct Lanes {
  template <Element T>
  explicit Lanes(const std::vector<T>& values) : kind(detail::kind_of<T>) {
    for (const T value : values) bits.push_back(detail::bits_of(value));
  }

  detail::Kind kind;
  std::vector<u64> bits;
};

/// "u8", "f32" and so on.
std::string_view type_name(detail::Kind kind);

/// Compares bits, but any NaN matches any other. A failure names the type and the lanes, with what
/// each of `inputs` holds there. If the test's device may flush subnormal numbers, a lane with one
/// among its inputs may hold anything.
void expect_lanes(const Lanes& actual, const Lanes& expected, std::string_view what,
                  std::initializer_list<Lanes> inputs, SourceLocation where);

/// Reads a buffer, which must hold exactly `expected`.
template <Element T>
void expect_holds(const Buffer<T>& buffer, const std::type_identity_t<std::vector<T>>& expected,
                  std::string_view what = "", SourceLocation where = SourceLocation::current()) {
  expect_lanes(Lanes(buffer.read()), Lanes(expected), what, {}, where);
}

/// `function(0)` to `function(count - 1)`.
template <Element T, class Function>
std::vector<T> tabulate(std::size_t count, Function function) {
  std::vector<T> values(count);
  for (u32 i = 0; i < count; ++i) values[i] = static_cast<T>(function(i));
  return values;
}

/// Reads a buffer, whose element `i` must be `expected(i)`.
template <Element T, class Function>
void expect_each(const Buffer<T>& buffer, Function expected, std::string_view what = "",
                 SourceLocation where = SourceLocation::current()) {
  expect_holds(buffer, tabulate<T>(buffer.size(), expected), what, where);
}

/// `first`, `first + 1` and so on.
template <Element T>
std::vector<T> sequence(std::size_t count, u32 first = 0) {
  return tabulate<T>(count, [first](u32 i) { return first + i; });
}

/// Several results from one kernel, which saves compiling one for each.
template <Element T>
using Columns = std::vector<Slice<T>>;

/// The argument for `Columns`: `count` buffers of `size` zeros.
template <Element T>
std::vector<Buffer<T>> columns(const Device& device, std::size_t count, std::size_t size) {
  std::vector<Buffer<T>> buffers;
  while (buffers.size() < count) buffers.push_back(device.alloc<T>(size));
  return buffers;
}

/// Notes the line below the call, for `marked_line`.
void mark_next_line(SourceLocation where = SourceLocation::current());
/// Stands for the "file.cpp:line" of the latest mark among the texts of `expect_error`,
/// which looks it up after the kernel has been traced.
inline const std::string marked_line = "<marked line>";

/// "49,152".
std::string with_separators(u64 number);

/// Each text must be in the message, and must not be part of a longer number there.
void expect_mentions(std::string_view message, const std::vector<std::string>& texts,
                     SourceLocation where = SourceLocation::current());

void expect_error(bool (*has_type)(const Error*), const std::function<void()>& work,
                  const std::vector<std::string>& texts, SourceLocation where);

/// `work` must throw an `E` whose message mentions the texts.
template <std::derived_from<Error> E>
void expect_error(const std::function<void()>& work, const std::vector<std::string>& texts = {},
                  SourceLocation where = SourceLocation::current()) {
  const auto has_type = [](const Error* e) { return dynamic_cast<const E*>(e) != nullptr; };
  expect_error(has_type, work, texts, where);
}

/// What `work` writes to standard output, or to standard error.
std::string captured_stdout(const std::function<void()>& work);
std::string captured_stderr(const std::function<void()>& work);

}  // namespace tessel::test
