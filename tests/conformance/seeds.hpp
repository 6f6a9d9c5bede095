// The seeds of the tests that draw their kernels at random.
#pragma once

#include <cstdlib>
#include <numeric>

#include "support/fixture.hpp"

namespace tessel::test {

/// `usual` seeds from 0 on, unless TESSEL_RANDOM_SEEDS and TESSEL_RANDOM_FIRST_SEED say otherwise.
inline std::vector<u64> seeds(u64 usual) {
  const auto setting = [](const char* name, u64 fallback) -> u64 {
    const char* text = std::getenv(name);
    return text ? std::stoull(text) : fallback;
  };
  std::vector<u64> all(setting("TESSEL_RANDOM_SEEDS", usual));
  std::iota(all.begin(), all.end(), setting("TESSEL_RANDOM_FIRST_SEED", 0));
  return all;
}

}  // namespace tessel::test
