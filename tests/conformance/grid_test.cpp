// Where each thread is.
#include <array>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using Triple = std::array<u32, 3>;

U32 linear(U32 (*id)(Axis), const U32& width, const U32& height) {
  return (id(Axis::z) * height + id(Axis::y)) * width + id(Axis::x);
}

void write_positions(Columns<u32> out) {
  const U32 thread = linear(thread_id, block_size(Axis::x), block_size(Axis::y));
  const U32 i = linear(block_id, block_count(), block_count(Axis::y)) * block_size() + thread;
  out[0][i] += 1;
  out[1][i] = lane_id();
  out[2][i] = warp_id();
  out[3][i] = warp_count() * 1000 + warp_size();
  out[4][i] = block_count(Axis::z);
  out[5][i] = global_id();
  out[6][i] = global_id(Axis::y);
  out[7][i] = global_id(Axis::z);
}

void expect_positions(const Device& device, Triple blocks, Triple threads) {
  SCOPED_TRACE(testing::PrintToString(blocks) + " blocks of " + testing::PrintToString(threads));
  const u32 warp = device.features().warp_size;
  const u32 size = threads[0] * threads[1] * threads[2];
  const auto out = columns<u32>(device, 8, size * blocks[0] * blocks[1] * blocks[2]);
  device.launch(write_positions,
                Grid{.blocks = {blocks[0], blocks[1], blocks[2]},
                     .threads = {threads[0], threads[1], threads[2]}},
                out);
  const auto split = [](u32 i, Triple by) {
    return Triple{i % by[0], i / by[0] % by[1], i / by[0] / by[1]};
  };
  expect_each(out[0], [](u32) { return 1; }, "runs");
  expect_each(out[1], [&](u32 i) { return i % size % warp; }, "lane_id");
  expect_each(out[2], [&](u32 i) { return i % size / warp; }, "warp_id");
  expect_each(out[3], [&](u32) { return (size + warp - 1) / warp * 1000 + warp; }, "warp_count");
  expect_each(out[4], [&](u32) { return blocks[2]; }, "block_count");
  for (u32 axis = 0; axis < 3; ++axis) {
    const auto global = [&](u32 i) {
      return split(i / size, blocks)[axis] * threads[axis] + split(i % size, threads)[axis];
    };
    expect_each(out[5 + axis], global, "global_id");
  }
}

TEST_P(Conformance, EveryThreadKnowsItsPosition) {
  for (const Triple threads : std::vector<Triple>{{1, 1, 1},
                                                  {7, 1, 1},
                                                  {33, 1, 1},
                                                  {1024, 1, 1},
                                                  {16, 16, 1},
                                                  {4, 8, 2},
                                                  {5, 3, 7},
                                                  {1, 50, 1},
                                                  {1, 1, 9},
                                                  {48, 3, 1}}) {
    expect_positions(device, {1, 1, 1}, threads);
    expect_positions(device, {3, 2, 4}, threads);
  }
  expect_positions(device, {70'001, 1, 1}, {1, 1, 1});
}

TEST_P(Conformance, CoverRunsExactlyItsThreads) {
  const auto kernel = [](Tensor<u32> runs, Slice<u32> total) {
    runs(global_id(Axis::z), global_id(Axis::y), global_id()) += 1;
    atomic_add(total[0], 1);
  };
  for (const auto& [x, y, z] : std::vector<Triple>{{1, 1, 1},
                                                   {256, 1, 1},
                                                   {257, 1, 1},
                                                   {13, 1, 1},
                                                   {100'003, 1, 1},
                                                   {37, 11, 1},
                                                   {1, 1009, 1},
                                                   {3, 70'001, 1},
                                                   {1, 1, 131},
                                                   {19, 7, 5},
                                                   {64, 64, 2}}) {
    SCOPED_TRACE(testing::PrintToString(Triple{x, y, z}));
    const auto runs = device.alloc<u32>(x * y * z);
    const auto total = device.alloc<u32>(1);
    device.launch(kernel, Grid::cover(x, y, z), runs.tensor({z, y, x}), total);
    expect_each(runs, [](u32) { return 1; });
    expect_holds(total, {x * y * z});
  }
}

TEST_P(Conformance, ThreadsPastTheCoverTakeNoPartInWarpsOrBarriers) {
  const auto kernel = [](Slice<u32> total) {
    barrier();
    const U32 active = warp_sum(1u);
    If (lane_id() == 0) atomic_add(total[0], active);
  };
  const auto total = device.alloc<u32>(1);
  device.launch(kernel, Grid::cover(1003), total);
  expect_holds(total, {1003});
}

TEST_P(Conformance, AnEmptyGridRunsNothing) {
  const auto kernel = [](Slice<u32> out) { out[0] = 1; };
  const auto out = device.alloc<u32>(1);
  for (const Grid& grid : {Grid::cover(0), Grid::cover(5, 0), Grid::cover(5, 5, 0),
                           Grid{.blocks = {0}, .threads = {64}}, Grid{.blocks = {4, 0}}}) {
    device.launch(kernel, grid, out);
    device.launch(kernel, grid, Buffer<u32>());
  }
  expect_holds(out, {0});
}

TEST_P(Conformance, AKernelSeesItsDevicesFeatures) {
  const auto out = device.alloc<u64>(2);
  const auto kernel = [](Slice<u64> s) {
    s[0] = features().warp_size;
    s[1] = features().max_shared_bytes;
  };
  device.launch(kernel, one_block(1), out);
  expect_holds(out, {device.features().warp_size, device.features().max_shared_bytes});
}

}  // namespace
}  // namespace tessel::test
