#include "runtime/dispatch.hpp"

#include <gtest/gtest.h>

namespace tessel::runtime {
namespace {

TEST(Dispatch, NoPartHasMoreBlocksThanThirtyTwoBitsCount) {
  std::uint64_t total = 0;
  for_each_dispatch({70'000, 40'000, 5}, {65'535, 65'535, 65'535}, [&](const Dispatch& part) {
    const std::uint64_t blocks = std::uint64_t{part.count[0]} * part.count[1] * part.count[2];
    EXPECT_LE(blocks, std::uint64_t{1} << 31);
    EXPECT_LE(part.count[0], 65'535U);
    total += blocks;
  });
  EXPECT_EQ(total, std::uint64_t{70'000} * 40'000 * 5);
}

}  // namespace
}  // namespace tessel::runtime
