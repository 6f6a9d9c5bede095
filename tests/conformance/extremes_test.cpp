// Kernels that nest or print far more than is usual.
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void descend(Slice<u32> out, const U32& once, u32 depth) {
  if (depth == 0) return;
  If (thread_id() != depth) {
    For (i, 0u, once) descend(out, once, depth - 1);
    out[thread_id()] += 1;
  }
}

TEST_P(Conformance, BranchesAndLoopsNestEightyDeep) {
  const auto out = device.alloc<u32>(50);
  device.launch([](Slice<u32> s, U32 once) { descend(s, once, 40); }, one_block(50), out, 1);
  expect_each(out, [](u32 t) { return t >= 1 && t <= 40 ? 40 - t : 40; });
}

TEST_P(Conformance, PrintingTooMuchKeepsWholeLinesAndWarns) {
  const auto kernel = [] { print("{} {}", global_id() % 10, 7); };
  const auto lines_of = [&](u32 threads) {
    return captured_stdout([&] {
      device.launch(kernel, Grid::cover(threads));
      device.sync();
    });
  };
  std::string text;
  expect_mentions(captured_stderr([&] { text = lines_of(200'000); }), {"600,000", "524,288"});
  // Each line takes three of the log's words.
  EXPECT_EQ(text.size(), 4 * (524'288 / 3));
  EXPECT_EQ(std::ranges::count(text, '\n'), 524'288 / 3);
  EXPECT_EQ(lines_of(1), "0 7\n");
}

}  // namespace
}  // namespace tessel::test
