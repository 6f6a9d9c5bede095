// The targets of `make fuzz`, on their seeds and on the same few mutations of them in each run.
#include <gtest/gtest.h>

#include "fuzz/targets.hpp"

namespace tessel::fuzz {
namespace {

/// Gives whether the reader took it.
bool passes(const Target& target, const std::string& input) {
  try {
    return target.check(input);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what() << "\nfor " << testing::PrintToString(input);
    return false;
  }
}

void try_mutations(const Target& target, int rounds) {
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) ASSERT_TRUE(passes(target, seed)) << seed;
  Random random(1);
  int taken = 0;
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    std::string input = seeds[below(seeds.size(), random)];
    for (std::size_t left = 1 + below(3, random); left > 0; --left) target.mutate(input, random);
    taken += passes(target, input) ? 1 : 0;
  }
  // Mutations that were all refused, or all taken, would show little.
  EXPECT_GT(taken, rounds / 20);
  EXPECT_LT(taken, rounds - rounds / 20);
}

TEST(Properties, OfPtxSyntax) { try_mutations(ptx_syntax, 4000); }
TEST(Properties, OfPtxEmulation) { try_mutations(ptx_emulation, 1500); }
TEST(Properties, OfMsl) { try_mutations(msl, 1000); }
TEST(Properties, OfGguf) { try_mutations(gguf, 3000); }
TEST(Properties, OfNpy) { try_mutations(npy, 3000); }
TEST(Properties, OfCacheImport) { try_mutations(cache_import, 3000); }

}  // namespace
}  // namespace tessel::fuzz
