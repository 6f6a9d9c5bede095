#include <bit>

#include "reference.hpp"
#include "support/elementwise.hpp"

namespace tessel::test {
namespace {

using namespace reference;

/// Reverses the order of groups of `group` bits.
template <class U>
U reversed(U x, unsigned group) {
  u64 result = 0;
  for (unsigned at = 0; at < 8 * sizeof(U); at += group) {
    result = result << group | (u64{x} >> at & ((1u << group) - 1));
  }
  return static_cast<U>(result);
}

template <class T>
void bit_functions(Slice<const T> in, Slice<u64> out) {
  const Val<T> x = in[global_id()];
  const I32 count = cast<i32>(global_id()) - 70;
  u32 row = 0;
  const auto put = [&](const auto&... values) {
    for (const U64& bits : {to_bits(values)...}) out[row++ * in.size() + global_id()] = bits;
  };
  put(popcount(x), countl_zero(x), countr_zero(x), countl_one(x), countr_one(x), bit_width(x));
  put(has_single_bit(x), bit_floor(x), bit_ceil(x), rotl(x, count), rotr(x, count), rotl(x, 3));
  put(byteswap(x), bit_reverse(x));
}

template <class T>
void expect_bit_functions(const Device& device) {
  using U = std::make_unsigned_t<T>;
  std::vector<T> values = edge_values<T>();
  for (u64 i = 0; i < 128; ++i)
    values.push_back(static_cast<T>(i * 0x9e37'79b9'7f4a'7c15 >> i / 2));
  Expected expected;
  int count = -70;
  for (const T value : values) {
    const auto x = static_cast<U>(value);
    std::size_t row = 0;
    const auto put = [&](const char* name, auto result) { expected.add(row++, name, result); };
    put("popcount", std::popcount(x));
    put("countl_zero", std::countl_zero(x));
    put("countr_zero", std::countr_zero(x));
    put("countl_one", std::countl_one(x));
    put("countr_one", std::countr_one(x));
    put("bit_width", static_cast<int>(std::bit_width(x)));
    put("has_single_bit", std::has_single_bit(x));
    put("bit_floor", std::bit_floor(x));
    put("bit_ceil", x > std::bit_floor(std::numeric_limits<U>::max()) ? U{0} : std::bit_ceil(x));
    put("rotl", std::rotl(x, count));
    put("rotr", std::rotr(x, count++));
    put("rotl by 3", std::rotl(x, 3));
    put("byteswap", reversed(x, 8));
    put("bit_reverse", reversed(x, 1));
  }
  const auto out = device.alloc<u64>(expected.rows() * values.size());
  device.launch(bit_functions<T>, Grid::cover(values.size()), device.upload(values), out);
  expected.compare(out, {Lanes(values)});
}

TEST_P(Conformance, BitFunctionsMatchTheHost) {
  expect_bit_functions<u8>(device);
  expect_bit_functions<i8>(device);
  expect_bit_functions<u16>(device);
  expect_bit_functions<i16>(device);
  expect_bit_functions<u32>(device);
  expect_bit_functions<i32>(device);
  expect_bit_functions<u64>(device);
  expect_bit_functions<i64>(device);
}

template <class T>
void expect_mul_high(const Device& device) {
  __extension__ using Wide = unsigned __int128;
  std::vector<T> as;
  std::vector<T> bs;
  std::vector<T> expected;
  for (const T a : edge_values<T>()) {
    for (const T b : edge_values<T>()) {
      as.push_back(a);
      bs.push_back(b);
      const Wide product = static_cast<Wide>(a) * static_cast<Wide>(b);
      expected.push_back(static_cast<T>(product >> 8 * sizeof(T)));
    }
  }
  const auto actual = elementwise<T>(device, [](auto a, auto b) { return mul_high(a, b); }, as, bs);
  expect_lanes(Lanes(actual), Lanes(expected), "mul_high", {Lanes(as), Lanes(bs)},
               SourceLocation::current());
}

TEST_P(Conformance, MulHighGivesTheUpperHalf) {
  expect_mul_high<u32>(device);
  expect_mul_high<i32>(device);
  expect_mul_high<u64>(device);
  expect_mul_high<i64>(device);
}

}  // namespace
}  // namespace tessel::test
