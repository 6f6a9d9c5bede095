#include <utility>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 100;

/// Runs `Function` on 0 to 99: once with a value for each thread, so that warps diverge, and once
/// with a value for each block, so that they do not.
template <class Function>
void expect_function(const Device& device, Function, int (*host)(int),
                     SourceLocation where = SourceLocation::current()) {
  const auto kernel = [](Slice<i32> out, bool uniform) {
    const I32 result = Function{}(cast<i32>(uniform ? block_id() : global_id()));
    out[global_id()] = result;
  };
  const auto divergent = device.alloc<i32>(count);
  device.launch(kernel, Grid::cover(count), divergent, false);
  expect_each(divergent, [&](u32 i) { return host(static_cast<int>(i)); }, "divergent", where);
  const auto uniform = device.alloc<i32>(count * 40);
  device.launch(kernel, Grid{.blocks = {count}, .threads = {40}}, uniform, true);
  expect_each(uniform, [&](u32 i) { return host(static_cast<int>(i / 40)); }, "uniform", where);
}

TEST_P(Conformance, IfChainsAndNests) {
  const auto kernel = [](I32 x) {
    I32 y = -1;
    If (x < 10) {
      y = 1;
    } else If (x % 2 == 0) {
      If (x % 3 == 0)
        y = 2;
      else
        y = x;
    } else If (x % 5) {
      If (x > 50) y = 3;
    } else {
      y += 100;
    }
    return y;
  };
  expect_function(device, kernel, [](int x) {
    if (x < 10) return 1;
    if (x % 2 == 0) return x % 3 == 0 ? 2 : x;
    if (x % 5) return x > 50 ? 3 : -1;
    return 99;
  });
}

TEST_P(Conformance, IfTestsItsConditionOnce) {
  const auto kernel = [](I32 x) {
    Bool odd = x & 1;
    If (odd)
      odd = false;
    else
      x += 1000;
    If (true) x += 1;
    If (false) x = 0;
    return x;
  };
  expect_function(device, kernel, [](int x) { return x % 2 ? x + 1 : x + 1001; });
}

TEST_P(Conformance, IfPicksOneOfTwoStructs) {
  const auto kernel = [](I32 x) {
    struct Point {
      I32 x;
      F32 y;
    };
    const Point first{x, 0.5f};
    const Point second{-x, 4};
    Point chosen = first;
    If (x % 3 == 0) chosen = second;
    return cast<i32>(chosen.x + chosen.y * 2) + first.x;
  };
  expect_function(device, kernel, [](int x) { return x % 3 == 0 ? 8 : 2 * x + 1; });
}

TEST_P(Conformance, AVariableThatStartsConstantChangesInALoop) {
  const auto kernel = [](I32 x) {
    I32 stride = 256 / 2;
    I32 sum;
    While (stride > x) {
      sum += stride;
      stride /= 2;
    }
    return sum * 1000 + stride;
  };
  expect_function(device, kernel, [](int x) {
    int stride = 128;
    int sum = 0;
    for (; stride > x; stride /= 2) sum += stride;
    return sum * 1000 + stride;
  });
}

TEST_P(Conformance, WhileBreaksAndContinues) {
  const auto kernel = [](I32 x) {
    I32 steps = 0;
    While (true) {
      If (x <= 1) Break();
      ++steps;
      If (x % 2 == 0) {
        x /= 2;
        Continue();
      }
      x = 3 * x + 1;
    }
    return steps;
  };
  expect_function(device, kernel, [](int x) {
    int steps = 0;
    for (; x > 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
    return steps;
  });
}

TEST_P(Conformance, WhileEvaluatesItsConditionEachTime) {
  const auto kernel = [](I32 x) {
    I32 tests = 0;
    While (tests++ < x % 7) {
      If (tests == 2) Continue();
      x += 7;
    }
    return x * 10 + tests;
  };
  expect_function(device, kernel, [](int x) {
    int tests = 0;
    while (tests++ < x % 7) x += tests == 2 ? 0 : 7;
    return x * 10 + tests;
  });
}

TEST_P(Conformance, BreakAndContinueApplyToTheInnermostLoop) {
  const auto kernel = [](I32 x) {
    I32 sum = 0;
    For (i, 0, x % 9) {
      If (i == 2) Continue();
      For (j, i, 8) {
        If ((j + x) % 3 == 0) Continue();
        If (i * j > x / 4) Break();
        I32 k = j;
        While (k > 0) {
          k -= 2;
          If (k == 3) Break();
          sum += k + i;
        }
      }
      If (sum > 60) Break();
      sum += 1;
    }
    return sum;
  };
  expect_function(device, kernel, [](int x) {
    int sum = 0;
    for (int i = 0; i < x % 9; ++i) {
      if (i == 2) continue;
      for (int j = i; j < 8; ++j) {
        if ((j + x) % 3 == 0) continue;
        if (i * j > x / 4) break;
        for (int k = j - 2; k > -2 && k != 3; k -= 2) sum += k + i;
      }
      if (sum > 60) break;
      sum += 1;
    }
    return sum;
  });
}

// The index is the same in all lanes within the loop, but not once they have left it.
TEST_P(Conformance, EachThreadKeepsTheValueWithWhichItLeftALoop) {
  const auto kernel = [](I32 x) {
    I32 last = -1;
    For (i, 0, 9) {
      last = i * 3;
      If (i * i >= x) Break();
    }
    return last;
  };
  expect_function(device, kernel, [](int x) {
    int i = 0;
    while (i < 8 && i * i < x) ++i;
    return i * 3;
  });
}

TEST_P(Conformance, LoopsCarryValuesThatSwap) {
  const auto kernel = [](I32 x) {
    I32 a = 1;
    I32 b = 2;
    I32 c = 3;
    For (i, 0, x) {
      std::swap(a, b);
      std::swap(b, c);
    }
    return a * 100 + b * 10 + c;
  };
  expect_function(device, kernel, [](int x) { return x % 3 == 0 ? 123 : x % 3 == 1 ? 231 : 312; });
}

TEST_P(Conformance, UnrollBreaksAndContinues) {
  const auto kernel = [](I32 x) {
    constexpr int weights[] = {1, 10, 100, 1000, 10'000};
    I32 sum = 0;
    For (round, 0, 2) {
      Unroll (i, 0, 5) {
        If ((x >> i & 1) == 0) Continue();
        If (x % 7 == i) Break();
        sum += weights[i];
      }
      Unroll (i, 6, 0, -2) sum += i;
      Unroll (i, 3, 3) sum = 0;
    }
    return sum;
  };
  expect_function(device, kernel, [](int x) {
    int sum = 12;
    for (int i = 0, weight = 1; i < 5; ++i, weight *= 10) {
      if ((x >> i & 1) == 0) continue;
      if (x % 7 == i) break;
      sum += weight;
    }
    return 2 * sum;
  });
}

TEST_P(Conformance, UnconditionalJumpsSkipWhatFollows) {
  const auto kernel = [](I32 x) {
    For (i, 0, 5) {
      x += 1;
      Break();
      x = 0;
    }
    For (i, 0, 5) {
      If (x % 2)
        Continue();
      else
        Break();
      x = 0;
    }
    return x;
  };
  expect_function(device, kernel, [](int x) { return x + 1; });
}

I32 smallest_factor(I32 x) {
  return Returning<I32>([&] {
    If (x < 2) Return(0);
    For (a, 2, x) {
      For (b, 2, x) {
        If (a * b == x) Return(a);
        If (a * b > x) Break();
      }
    }
    return x;
  });
}

int host_smallest_factor(int x) {
  for (int a = 2; a <= x; ++a) {
    if (x % a == 0) return a;
  }
  return 0;
}

TEST_P(Conformance, ReturnLeavesNestedLoops) {
  expect_function(device, [](I32 x) { return smallest_factor(x); }, host_smallest_factor);
}

TEST_P(Conformance, ReturnLeavesOnlyTheInnermostReturning) {
  const auto kernel = [](I32 x) {
    I32 sum = 0;
    Returning([&] {
      For (i, 0, 4) {
        sum += smallest_factor(x + i);
        If (sum > 40) Return();
      }
      sum = -sum;
    });
    const F32 half = Returning<F32>([&] {
      If (x % 2)
        Return(1);
      else
        Return(0.5);
    });
    return sum * 10 + cast<i32>(half * 2);
  };
  expect_function(device, kernel, [](int x) {
    int sum = 0;
    for (int i = 0; i < 4 && sum <= 40; ++i) sum += host_smallest_factor(x + i);
    return (sum > 40 ? sum : -sum) * 10 + 1 + x % 2;
  });
}

TEST_P(Conformance, ExitEndsTheThreadFromAnyDepth) {
  const auto kernel = [](Slice<u32> out) {
    const U32 x = global_id();
    If (x % 10 == 0) Exit();
    For (i, 0u, 4u) {
      out[x] += 1;
      Returning([&] {
        Unroll (j, 0u, 2u) {
          If (x % 10 == 2 * i + j) Exit();
        }
      });
    }
    out[x] += 100;
    Exit();
    out[x] = 0;
  };
  const auto out = device.alloc<u32>(count);
  device.launch(kernel, Grid::cover(count), out);
  const u32 expected[] = {0, 1, 2, 2, 3, 3, 4, 4, 104, 104};
  expect_each(out, [&](u32 x) { return expected[x % 10]; });
}

TEST_P(Conformance, GuardsAndPrefixedMacrosWork) {
  const auto kernel = [](I32 x) {
    TESSEL_FOR (i, 0, 3) {
      TESSEL_UNROLL (j, 0, 2) {
        TESSEL_IF (x % 2 == j) x += 2 * i;
      }
    }
    TESSEL_WHILE (x > 50) x -= 50;
    for (IfGuard guard(x > 9); guard.next();) x += guard.in_first_arm() ? 100 : 200;
    return x;
  };
  expect_function(device, kernel, [](int x) {
    const int y = (x + 5) % 50 + 1;
    return y + (y > 9 ? 100 : 200);
  });
}

TEST_P(Conformance, BothArmsAndEachBodyAreTracedOnce) {
  const auto kernel = [](Slice<i32> out) {
    int traced = 0;
    If (out[0] > 0)
      out[0] = ++traced;
    else
      out[0] = ++traced;
    For (i, 0, 10) out[1] = ++traced;
    While (out[2] == 0) out[2] = ++traced;
  };
  const auto out = device.alloc<i32>(3);
  device.launch(kernel, one_block(1), out);
  expect_holds(out, {2, 3, 4});
}

}  // namespace
}  // namespace tessel::test
