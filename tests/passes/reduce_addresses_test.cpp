#include "passes/access_fixture.hpp"
#include "passes/passes.hpp"

namespace tessel::test {
namespace {

using namespace ir;
using enum AccessKernel::Buffer;

Function reduced(const AccessKernel& kernel, std::initializer_list<std::uint64_t> arguments) {
  Function function = passes::remove_dead_code(passes::reduce_addresses(kernel.function));
  kernel.expect_same_effect(function, arguments);
  return function;
}

std::size_t offsets_for(AccessKernel::Buffer buffer, unsigned pitch,
                        std::initializer_list<std::uint64_t> addends,
                        std::initializer_list<std::uint64_t> arguments) {
  AccessKernel k;
  for (const std::uint64_t addend : addends) {
    k.store(buffer, k.plus(k.times(k.x, pitch), addend), k.number(addend));
  }
  return nodes_with(Op::offset, reduced(k, arguments)).size();
}

TEST(ReduceAddresses, NeighboursShareARegisterEvenIfTheirIndexWraps) {
  EXPECT_EQ(offsets_for(out, 1, {2, 3, 1000}, {0, 7, 0xfffffffe}), 1U);
  EXPECT_EQ(offsets_for(out, 1, {0, 0xffffffff, 1}, {1, 7}), 1U);
}

TEST(ReduceAddresses, FarConstantsStayInTheIndex) {
  EXPECT_EQ(offsets_for(out, 1, {0x80000000, 0x80000001}, {0x7fffffff + 1U, 0x80000005}), 2U);
  EXPECT_EQ(offsets_for(out, 2, {0x80000000, 0x80000001}, {0x40000000, 0x40000005}), 1U);
}

TEST(ReduceAddresses, InAHugeBufferOnlySumsThatCannotCarryMove) {
  EXPECT_EQ(offsets_for(huge, 1, {0, 1, 2}, {0, 0x7fffffff, 0xffffffff}), 3U);
  EXPECT_EQ(offsets_for(huge, 4, {0, 1, 3, 4, 5}, {0, 0x1fffffff, 0x3fffffff}), 2U);
}

/// How many addresses the loop carries that stores to `index(kernel, i)`.
std::size_t carried_for(AccessKernel::Buffer buffer, bool descending,
                        const std::function<Node*(AccessKernel&, Node*)>& index,
                        bool conditional = false) {
  AccessKernel k;
  const LoopBounds bounds{k.number(descending ? 20 : 1), k.number(descending ? 1 : 20), k.number(3),
                          k.builder.boolean(descending)};
  k.builder.counted_loop(bounds, false, {}, [&](Node* i, const Values&) {
    const auto store = [&] {
      k.store(buffer, index(k, i), i);
      k.store(buffer, k.plus(index(k, i), 1), i);
      return Values{};
    };
    Node* condition = conditional ? k.builder.binary(Op::ult, k.x, i) : k.builder.boolean(true);
    return k.builder.branch(condition, store, [] { return Values{}; });
  });
  return nodes_with(Op::loop, reduced(k, {0, 5, 1000})).at(0)->structure->carried.size();
}

Node* row(AccessKernel& k, Node* i) { return k.builder.binary(Op::mul, i, k.plus(k.x, 2)); }

TEST(ReduceAddresses, ALoopCarriesAnAddressThatMovesEvenly) {
  const auto backwards = [](AccessKernel& k, Node* i) {
    return k.builder.binary(Op::sub, k.plus(k.x, 100), k.times(i, 2));
  };
  for (const bool descending : {false, true}) {
    EXPECT_EQ(carried_for(out, descending, row), 1U);
    EXPECT_EQ(carried_for(out, descending, backwards), 1U);
  }
}

TEST(ReduceAddresses, ALoopCarriesNoOtherAddress) {
  const auto square = [](AccessKernel& k, Node* i) { return k.builder.binary(Op::mul, i, i); };
  EXPECT_EQ(carried_for(out, false, square), 0U);
  EXPECT_EQ(carried_for(huge, false, row), 0U);
  EXPECT_EQ(carried_for(out, false, row, true), 0U);
}

}  // namespace
}  // namespace tessel::test
