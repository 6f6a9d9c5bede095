#include <random>

#include "passes/access_fixture.hpp"
#include "passes/passes.hpp"

namespace tessel::test {
namespace {

using namespace ir;
using enum AccessKernel::Buffer;
using Widths = std::vector<unsigned>;

/// The bytes of each load, and then of each store, after merging.
Widths merged_widths(const AccessKernel& kernel) {
  const Function merged = passes::merge_accesses(kernel.function, 16, true);
  kernel.expect_same_effect(merged, {0, 3, 1000});
  Widths widths;
  for (const Node* load : nodes_with(Op::load, merged)) widths.push_back(load->type.bytes());
  for (const Node* store : nodes_with(Op::store, merged)) {
    widths.push_back(store->operand(1)->type.bytes());
  }
  return widths;
}

Widths copy_widths(AccessKernel::Buffer from, AccessKernel::Buffer to, Type type, unsigned count,
                   unsigned pitch, const std::function<void(AccessKernel&)>& between = {}) {
  AccessKernel k;
  for (unsigned i = 0; i < count; ++i) {
    if (i == count / 2 && between) between(k);
    Node* index = k.plus(k.times(k.x, pitch), count - 1 - i);
    k.store(to, index, k.load(from, index, type));
  }
  return merged_widths(k);
}

TEST(MergeAccesses, JoinsNeighboursOfEveryType) {
  for (const Type type : {i8, i16, f16, bf16, i32, f32, i64, f64}) {
    const unsigned count = 16 / type.bytes();
    EXPECT_EQ(copy_widths(in, out, type, count, count), (Widths{16, 16})) << to_string(type);
  }
  EXPECT_EQ(copy_widths(in, out, i8, 2, 2), (Widths{2, 2}));
  EXPECT_EQ(copy_widths(in, out, f16, 2, 2), (Widths{4, 4}));
  EXPECT_EQ(copy_widths(huge, huge, f32, 4, 4), (Widths{16, 16}));
}

TEST(MergeAccesses, IsNoWiderThanTheAlignmentOrTheRun) {
  EXPECT_EQ(copy_widths(in, out, i32, 4, 6), (Widths{8, 8, 8, 8}));
  EXPECT_EQ(copy_widths(in, out, i32, 2, 3), (Widths{4, 4, 4, 4}));
  EXPECT_EQ(copy_widths(in, out, i32, 3, 4), (Widths{4, 8, 4, 8}));
  EXPECT_EQ(copy_widths(unaligned, out, i32, 2, 2), (Widths{4, 4, 8}));
}

TEST(MergeAccesses, OnlyUnchangingLoadsPassABarrier) {
  const auto barrier = [](AccessKernel& k) { k.builder.make(Op::barrier, none, {}); };
  EXPECT_EQ(copy_widths(in, out, i32, 4, 4, barrier), (Widths{16, 8, 8}));
  EXPECT_EQ(copy_widths(out, out, i32, 4, 4, barrier), (Widths{8, 8, 8, 8}));
}

TEST(MergeAccesses, StoresDoNotPassAnExit) {
  const auto exit = [](AccessKernel& k) {
    k.builder.make(Op::exit_if, none, {k.builder.binary(Op::eq, k.x, 3)});
  };
  EXPECT_EQ(copy_widths(in, out, i32, 4, 4, exit), (Widths{16, 8, 8}));
}

TEST(MergeAccesses, KeepsTheEffectOfRandomAccessesToOneBuffer) {
  std::size_t saved = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    AccessKernel k;
    constexpr std::size_t count = 24;
    Node* sum = k.number(seed);
    for (std::size_t i = 0; i < count; ++i) {
      const Type type = random() % 4 == 0 ? i16 : i32;
      const unsigned pitch = random() % 8 == 0 ? 32 : 16;
      Node* index = k.plus(k.times(k.x, pitch / type.bytes()), random() % 8);
      if (random() % 2 == 0) {
        k.store(out, index, k.builder.make(Op::trunc, type, {k.plus(sum, i)}));
      } else {
        Node* loaded = k.builder.make(Op::zext, i32, {k.load(out, index, type)});
        sum = k.builder.binary(Op::add, k.times(sum, 31), loaded);
      }
    }
    k.store(huge, k.x, sum);
    saved += count + 1 - merged_widths(k).size();
  }
  EXPECT_GT(saved, 100U);
}

}  // namespace
}  // namespace tessel::test
