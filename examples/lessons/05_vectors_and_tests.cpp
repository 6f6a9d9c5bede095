// Lesson 5: a struct, explicit vectors, and testing a device function with no kernel around it.
#include <cmath>
#include <numeric>

#include <tessel/testing.hpp>

#include "expect.hpp"

using namespace tessel;

// 32 weights in 34 bytes. One line makes `Val<Block>` and `Slice<Block>` work.
struct Block {
  Half scale;
  std::int8_t q[32];
};
TESSEL_STRUCT(Block, scale, q)

// One thread takes all 32 lanes at once. A comparison gives a mask, and `select` applies it.
F32 positive_sum(const Val<Block>& block) {
  const Simd<std::int8_t, 32> q = load<32>(block.q, 0);
  return cast<float>(block.scale) * reduce_sum(select(q > 0, q, 0));
}

// A view is a reference to some lanes. The right side is read whole before any lane is written.
Simd<int, 6> shift_even_lanes(Simd<int, 6> v) {
  strided<2, 2>(v, 2) = strided<2, 2>(v, 0);
  return v;
}

int main() {
  Block block{Half(0.5f), {}};
  std::iota(std::begin(block.q), std::end(block.q), -28);
  expect(harness(positive_sum, block) == 3, "a struct goes in, and a float comes out");
  expect(harness(shift_even_lanes, std::array{0, 1, 2, 3, 4, 5}) == std::array{0, 1, 0, 3, 2, 5},
         "a Simd goes in and comes out as an array");

  std::vector<float> inputs(1000);
  std::iota(inputs.begin(), inputs.end(), 0.0f);
  const Comparison found = compare_with_host(
      {.ulps = 2}, [](F32 x) { return log(x); }, [](double x) { return std::log(x); }, inputs);
  std::cout << found;  // the device, lane, input and distance of each disagreement
  expect(static_cast<bool>(found), "every device is within 2 ULPs of the host");
}
