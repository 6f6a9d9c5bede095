// The language's rules on the host: C++, with the results that it leaves open defined.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/fixture.hpp"

namespace tessel::test::reference {

template <class T>
concept Small = FloatElement<T> && sizeof(T) == 2;

template <Element To, Element From>
To convert(From x) {
  if constexpr (Small<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (FloatElement<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    return static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

/// Integers are computed without a sign, so that they wrap. A `float` has enough digits that
/// rounding twice does no harm to a 16-bit result.
template <Element T>
auto widen(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<u64>(x);
  } else {
    return +x;
  }
}

template <Element T>
T add(T a, T b) {
  return static_cast<T>(widen(a) + widen(b));
}

template <Element T>
T subtract(T a, T b) {
  return static_cast<T>(widen(a) - widen(b));
}

template <Element T>
T multiply(T a, T b) {
  return static_cast<T>(widen(a) * widen(b));
}

template <Element T>
T negate(T a) {
  return static_cast<T>(-widen(a));
}

template <Element T>
T divide(T a, T b) {
  if constexpr (std::integral<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return negate(a);
  }
  return static_cast<T>(a / b);
}

template <std::integral T>
T modulo(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return 0;
  return static_cast<T>(a % b);
}

template <std::integral T, std::integral N>
auto shift_left(T a, N count) {
  return +a << (widen(count) % (8 * sizeof(+a)));
}

template <std::integral T, std::integral N>
auto shift_right(T a, N count) {
  return +a >> (widen(count) % (8 * sizeof(+a)));
}

template <Element T>
T minimum(T a, T b) {
  return b < a || a != a ? b : a;
}

template <Element T>
T maximum(T a, T b) {
  return b > a || a != a ? b : a;
}

/// The values of a type at which arithmetic and conversions go wrong first.
template <Element T>
std::vector<T> edge_values() {
  std::vector<T> values;
  if constexpr (std::same_as<T, bool>) {
    values = {false, true};
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    // The last four lie on or just above a tie of bf16, f32 and f64, and of bf16 past f64's digits.
    for (const i64 x : {0L,
                        1L,
                        2L,
                        3L,
                        7L,
                        31L,
                        32L,
                        33L,
                        64L,
                        100L,
                        255L,
                        65'520L,
                        -1L,
                        -2L,
                        -8L,
                        0x1'0000'0000L,
                        0x101'0001L,
                        0x4000'0040'0000'0001L,
                        0x20'0000'0000'0003L,
                        0x4040'0000'0000'0001L}) {
      values.push_back(static_cast<T>(x));
    }
    values.insert(values.end(),
                  {Limits::min(), Limits::min() + 1, Limits::max() - 1, Limits::max()});
  } else {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (const double x : {0.0,
                           0.1,
                           0.5,
                           1.0,
                           1.5,
                           2.5,
                           3.0,
                           127.5,
                           128.0,
                           255.9,
                           256.0,
                           32'768.0,
                           65'504.0,
                           65'520.0,
                           0x1p31,
                           0x1p32,
                           0x1p63,
                           0x1p64,
                           3.4e38,
                           1.7e308,
                           0x1p-24,
                           0x1p-25,
                           0x1p-133,
                           0x1p-149,
                           0x1p-1074,
                           infinity,
                           1 + 0x1p-11 + 0x1p-40,
                           1 + 0x1p-8 + 0x1p-40}) {
      values.insert(values.end(), {static_cast<T>(x), static_cast<T>(-x)});
    }
    values.push_back(std::numeric_limits<float>::quiet_NaN());
  }
  return values;
}

/// `Device::upload`, for a `std::vector<bool>` too.
template <Element T>
Buffer<T> upload(const Device& device, const std::vector<T>& values) {
  if constexpr (std::same_as<T, bool>) {
    return device.upload(std::vector<u8>(values.begin(), values.end())).template as<bool>();
  } else {
    return device.upload(values);
  }
}

/// The bits of a device value, so that results of many types fit in one buffer.
template <Element T>
U64 to_bits(const Val<T>& value) {
  if constexpr (std::same_as<T, bool>) {
    return value;
  } else {
    using Wide = std::conditional_t<sizeof(T) == 4, u32, u64>;
    return bit_cast<
        std::conditional_t<sizeof(T) == 1, u8, std::conditional_t<sizeof(T) == 2, u16, Wide>>>(
        value);
  }
}

/// Results of many types, by name. `add` takes one from the host; those of one name are the lanes
/// of a row of what a kernel wrote with `to_bits`.
class Expected {
 public:
  template <Element T>
  void add(std::size_t row, const char* name, T value) {
    if (row == rows_.size()) rows_.push_back({name, Lanes(std::vector<T>{})});
    rows_[row].lanes.bits.push_back(detail::bits_of(value));
  }

  std::size_t rows() const { return rows_.size(); }
  const Lanes& row(std::size_t index) const { return rows_.at(index).lanes; }

  void compare(const Buffer<u64>& results, std::initializer_list<Lanes> inputs,
               SourceLocation where = SourceLocation::current()) const {
    const std::vector<u64> bits = results.read();
    auto next = bits.begin();
    for (const auto& [name, expected] : rows_) {
      Lanes actual = expected;
      for (u64& lane : actual.bits) lane = *next++;
      expect_lanes(actual, expected, name, inputs, where);
    }
  }

 private:
  struct Row {
    const char* name;
    Lanes lanes;
  };
  std::vector<Row> rows_;
};

}  // namespace tessel::test::reference
