// What each pass does to a kernel, and where it must hold back.
#include <gmock/gmock.h>

#include <tessel/tessel.hpp>

#include "support/listing.hpp"

namespace tessel::test {
namespace {

using In = Slice<const unsigned>;
using Out = Slice<unsigned>;
using Kernel = void (*)(In in, Out out, U32 n);

struct Tally {
  const char* operation;
  int count;
  int least_loops = 0;
};

constexpr Placeholder any;

void expect_ir(std::initializer_list<Tally> tallies, Kernel kernel,
               SourceLocation where = SourceLocation::current()) {
  const Grid grid{.threads = {64}, .bounds = Bounds::unchecked};
  const Listing listing{emit(Target::ir(), kernel, grid, any, any, any)};
  const testing::ScopedTrace trace(where.file, static_cast<int>(where.line), listing.text);
  for (const auto [operation, count, least_loops] : tallies) {
    EXPECT_EQ(listing.count(operation, least_loops), count) << operation;
  }
}

TEST(Promotion, TurnsVariablesIntoValues) {
  expect_ir({{"variable", 0}, {"get", 0}, {"set", 0}, {"if", 0}, {"select", 1}},
            [](In, Out out, U32 n) {
              U32 x = 1;
              If (n > 3) x = n;
              out[0] = x;
            });
}

TEST(Promotion, KeepsAnArrayInRegistersUnlessAnIndexIsDynamic) {
  expect_ir({{"load", 0}, {"store", 1}, {"for", 1}}, [](In, Out out, U32 n) {
    Array<unsigned> a(40);
    For (round, 0u, n)
      For (k, 1, 40) a[k] += a[k - 1] + round;
    out[0] = a[39];
  });
  expect_ir({{"load", 1}}, [](In, Out out, U32 n) {
    Array<unsigned> a(4);
    a[n] = 1;
    out[0] = a[2];
  });
}

TEST(LoadForwarding, ReusesWhatWasLoadedOrStored) {
  expect_ir({{"load", 1}}, [](In in, Out out, U32 n) {
    out[0] = in[n];
    out[1] = in[n];
    out[2] = out[0];
  });
  expect_ir({{"load", 0}}, [](In, Out out, U32) { out[0] = Constant<unsigned>{4, 5, 6}[1]; });
}

TEST(LoadForwarding, StopsAtWhatMayChangeTheElement) {
  for (const Kernel between : std::initializer_list<Kernel>{
           [](In, Out out, U32 n) { out[n] = 2; }, [](In, Out, U32) { barrier(); },
           [](In, Out out, U32) { out.as<std::uint8_t>()[3] = 2; },
           [](In, Out out, U32 n) {
             If (n > 1) atomic_add(out[0], 1);
           }}) {
    static Kernel chosen;
    chosen = between;
    expect_ir({{"load", 1}}, [](In in, Out out, U32 n) {
      out[0] = 1;
      chosen(in, out, n);
      out[9] = out[0];
    });
  }
}

TEST(Hoisting, MovesWhatALoopDoesNotChange) {
  expect_ir({{"udiv", 1}, {"udiv", 0, 1}, {"mul", 1, 1}}, [](In, Out out, U32 n) {
    For (i, 0u, n) out[i] = thread_id() / n * i;
  });
  expect_ir({{"load", 1}, {"load", 0, 1}}, [](In in, Out out, U32) {
    U32 i = 0;
    While (i < in[0]) out[i++] = 1;
  });
}

TEST(Hoisting, LeavesLoadsThatMayChangeOrNeverHappen) {
  expect_ir({{"load", 1, 1}}, [](In, Out out, U32) {
    U32 i = 0;
    While (i < out[7]) out[i++] = 1;
  });
  expect_ir({{"load", 1, 1}}, [](In in, Out out, U32 n) {
    For (i, 0u, n)
      If (i == 5) out[i] = in[n];
  });
}

TEST(Unrolling, ReplacesShortLoopsOfKnownLength) {
  expect_ir({{"for", 0}, {"store", 4}}, [](In, Out out, U32 n) {
    For (i, 7, 0, -2) out[i] = n;
  });
  expect_ir({{"loop", 0}, {"store", 5}}, [](In, Out out, U32 n) {
    U32 step = 16;
    While (step > 0) {
      out[step] = n;
      step /= 2;
    }
  });
  expect_ir({{"for", 1}, {"store", 1}}, [](In, Out out, U32 n) {
    For (i, 0, 9999) out[i] = n;
  });
}

TEST(DeadCode, GoesUnlessItHasAnEffect) {
  expect_ir({{"for", 1}, {"load", 0}, {"mul", 0}, {"atomic_update", 1}, {"print", 1}},
            [](In in, Out out, U32 n) {
              U32 unread = 1;
              For (i, 0u, n) unread *= in[i];
              For (i, 0u, n) unread *= atomic_add(out[i], 1);
              print("{}", n);
            });
}

TEST(Fusion, FollowsTheMathsOfTheLaunch) {
  const auto kernel = [](Slice<float> s, F32 a) { s[0] = a * s[1] + s[2]; };
  EXPECT_EQ(Listing{emit(Target::ir(), kernel, {}, any, any)}.count("fma"), 1);
  EXPECT_EQ(Listing{emit(Target::ir(), kernel, {.math = Math::strict}, any, any)}.count("fma"), 0);
}

TEST(Uniformity, DecidesWhereABarrierMayStand) {
  using Value = U32 (*)(In in, U32 n);
  static const std::pair<bool, Value> conditions[] = {
      {true, [](In in, U32 n) { return in[block_id()] + n; }},
      {true, [](In, U32) { return block_uniform(thread_id()); }},
      {false, [](In in, U32) -> U32 { return in[thread_id()]; }},
      {false, [](In, U32) { return warp_id(); }},
      {false, [](In, U32 n) { return warp_sum(n); }},
      {false, [](In in, U32) { return atomic_load(in[0]); }},
      {false, [](In in, U32 n) { return cond(lane_id() < 3, in[n], n); }},
      {false, [](In, U32 n) {
         While (n < thread_id()) n *= 2;
         return n;
       }}};
  const auto kernel = [](In in, U32 n, std::size_t row) {
    If (conditions[row].second(in, n) == 1) barrier();
  };
  for (std::size_t row = 0; row < std::size(conditions); ++row) {
    const auto listed = [&] {
      return emit(Target::ir(), kernel, {.threads = {64}}, any, any, row);
    };
    if (conditions[row].first) {
      EXPECT_EQ(Listing{listed()}.count("barrier"), 1) << row;
    } else {
      EXPECT_THAT(listed,
                  testing::ThrowsMessage<TraceError>(testing::HasSubstr("may miss this barrier")))
          << row;
    }
  }
}

TEST(RangeAnalysis, RemovesExactlyTheChecksThatCannotFail) {
  // Each index is for an array of 64, in a block of 64.
  using Index = U32 (*)(U32 n);
  static const std::pair<int, Index> indices[] = {
      {0, [](U32) { return 63 - thread_id(); }},
      {1, [](U32) { return 64 - thread_id(); }},
      {0, [](U32 n) { return n % 64; }},
      {1, [](U32 n) { return n % 65; }},
      {0, [](U32 n) { return min(n, 60u) + thread_id() / 16; }},
      {1, [](U32 n) { return min(n, 61u) + thread_id() / 16; }},
      {0, [](U32) { return cond(thread_id() > 0, thread_id() - 1, 0u); }},
      {1, [](U32) { return cond(thread_id() != 1, thread_id() - 1, 0u); }},
      {0, [](U32 n) { return cast<unsigned>(clamp(cast<int>(n), 0, 63)); }},
      {1, [](U32 n) { return cast<unsigned>(cast<int>(n) % 64); }},
      {0, [](U32 n) { return cond(n < 32, 2 * n + 1, 0u); }},
      {1, [](U32 n) { return cond(n + 8 < 64, n, 0u); }},
      {1, [](U32 n) { return cond(2 * n < 64, n, 0u); }}};
  const auto kernel = [](U32 n, std::size_t row) {
    Shared<unsigned> array(64);
    array[indices[row].second(n)] = n;
  };
  for (std::size_t row = 0; row < std::size(indices); ++row) {
    const Listing listing{emit(Target::ir(), kernel, {.threads = {64}}, any, row)};
    EXPECT_EQ(listing.count("check"), indices[row].first) << row << '\n' << listing.text;
  }
}

TEST(RangeAnalysis, UsesLoopsGuardsAndTheLaunch) {
  const auto guarded = [](In in, Out out) {
    If (global_id() >= out.size()) Exit();
    For (i, 0u, in.size()) out[global_id()] += in[i];
  };
  EXPECT_EQ(Listing{emit(Target::ir(), guarded, {.threads = {64}}, any, any)}.count("check"), 0);

  const auto kernel = [](U32 first) { Shared<unsigned>(1000)[first + global_id()] = 1; };
  const auto tally = [&](const char* operation, unsigned threads, unsigned first) {
    return Listing{emit(Target::ir(), kernel, Grid::cover(threads), first)}.count(operation);
  };
  EXPECT_EQ(tally("check", 900, 100), 0);
  EXPECT_EQ(tally("check", 900, 101), 1);
  EXPECT_EQ(tally("check", 900, ~0U), 1);
  EXPECT_EQ(tally("exit_if", 512, 0), 0);
  EXPECT_EQ(tally("exit_if", 511, 0), 1);
}

}  // namespace
}  // namespace tessel::test
