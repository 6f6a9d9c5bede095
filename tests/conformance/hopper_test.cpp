// Tensor maps, transaction barriers, clusters, roles and the products of warp groups.
#include <tessel/tiles.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

/// Doubles a tile of 16 by 96, at a place that may lie partly outside both tensors.
void double_tile(Tensor<const u16> in, Tensor<u16> out, I32 row, I32 column) {
  const SharedTiles<u16> tiles(1, 16, 96, TileLayout::swizzled);
  const TransactionBarriers arrived(1, 1);
  If (thread_id() == 0) {
    arrived[0].arrive_expecting(16 * 96 * 2);
    TensorMap(in).load(tiles[0], {1, row, column}, arrived[0]);
  }
  arrived[0].wait(0);
  For (y, 0, 16) tiles[0](y, thread_id()) *= 2;
  bulk_fence();
  barrier();
  If (thread_id() == 0) {
    TensorMap(out).store(tiles[0], {0, 0});
    commit_bulk_stores();
    wait_for_bulk_stores();
  }
}

TEST_P(Conformance, ATensorMapMovesTilesAndClipsThem) {
  if (!has_or_skip(device.features().bulk_copies, "bulk copies")) return;
  const auto in = device.upload(sequence<u16>(2 * 10 * 64, 1));
  const auto out = device.alloc<u16>(15 * 88);
  device.launch(double_tile, one_block(96), in.tensor({2, 10, 64}), out.tensor({15, 80}, {88, 1}),
                -2, 8);
  expect_each(out, [](u32 i) {
    const u32 row = i / 88 - 2;
    const u32 column = i % 88 + 8;
    return row < 10 && column < 64 ? 2 * (641 + 64 * row + column) : 0;
  });
  // A row that ends within 16 bytes is stored to their end.
  const auto ragged = device.alloc<u16>(16);
  device.launch(double_tile, one_block(96), in.tensor({2, 10, 64}), ragged.tensor({1, 5}), 0, 0);
  expect_each(ragged, [](u32 i) { return i < 8 ? 2 * (641 + i) : 0; });
  const auto launch = [&](const TensorView<u16>& from) {
    device.launch(double_tile, one_block(96), from, out.tensor({15, 88}), 0, 0);
  };
  expect_error<ArgumentError>([&] { launch(in.tensor({2, 10, 63})); }, {"16 bytes", "126"});
  expect_error<ArgumentError>([&] { launch(in.view(1, 1024).tensor({2, 8, 64})); },
                              {"starts 2 past"});
  expect_error<TraceError>([&] { launch(in.tensor({2, 8, 64}).transposed(1, 2)); },
                           {"stride of 1"});
}

TEST_P(Conformance, NoIndexOfATensorMapWrapsIntoTheTensor) {
  if (!has_or_skip(device.features().bulk_copies, "bulk copies")) return;
  const auto kernel = [](Tensor<const u32> in, Slice<u32> out, I64 row) {
    const TransactionBarriers arrived(1, 1);
    const Shared<u32> room(8);
    If (thread_id() == 0) {
      arrived[0].arrive_expecting(32);
      TensorMap(in).load(strided_view(room, 2, 4U, 4U), {row, 0}, arrived[0]);
    }
    arrived[0].wait(0);
    out[thread_id()] = room[thread_id()];
  };
  const auto in = device.upload<u32>({1, 2, 3, 4});
  const auto out = device.alloc<u32>(8);
  device.launch(kernel, one_block(8), in.tensor({1, 4}), out, -1);
  expect_holds(out, {0, 0, 0, 0, 1, 2, 3, 4});
  device.launch(kernel, one_block(8), in.tensor({1, 4}), out, i64{1} << 32);
  expect_each(out, [](u32) { return 0; });
  expect_error<ArgumentError>(
      [&] { device.launch(kernel, one_block(8), in.tensor({3'000'000'000U, 4}, {0, 1}), out, 0); },
      {"2,147,483,648", "3,000,000,000"});
}

TEST_P(Conformance, ATensorMapMovesDenseTiles) {
  if (!has_or_skip(device.features().bulk_copies, "bulk copies")) return;
  const auto kernel = [](Tensor<const u32> in, Slice<u32> out, U32 first, unsigned columns) {
    const TransactionBarriers arrived(1, 1);
    const Shared<u32> room(256);
    If (elect_lane()) {
      arrived[0].arrive_expecting(3 * columns * 4);
      TensorMap(in).load(strided_view(room.subslice(first), 3, columns, columns), {1, 4},
                         arrived[0]);
    }
    arrived[0].wait(0);
    For (i, thread_id(), out.size(), block_size()) out[i] = room[first + i];
  };
  const auto in = device.upload(sequence<u32>(3 * 100, 0)).tensor({3, 100});
  const auto out = device.alloc<u32>(3 * 68);
  device.launch(kernel, one_block(32), in, out, 32, 68U);
  expect_each(out, [](u32 i) { return i < 2 * 68 ? 104 + i / 68 * 100 + i % 68 : 0; });
  expect_error<TraceError>([&] { device.launch(kernel, one_block(32), in, out, 32, 67U); },
                           {"dense tile", "16 bytes", "67"});
}

TEST_P(Conformance, EachArrayThatHoldsADenseTileIsAligned) {
  if (!has_or_skip(device.features().bulk_copies, "bulk copies")) return;
  const auto kernel = [](Tensor<const u32> in, Slice<u32> out) {
    const TransactionBarriers arrived(1, 1);
    const Shared<u32> first(4);
    const Shared<u32> second(4);
    If (thread_id() == 0) {
      arrived[0].arrive_expecting(32);
      TensorMap(in).load(strided_view(first, 1, 4U, 4U), {0, 0}, arrived[0]);
      TensorMap(in).load(strided_view(second, 1, 4U, 4U), {1, 0}, arrived[0]);
    }
    arrived[0].wait(0);
    out[thread_id()] = 10 * first[thread_id()] + second[thread_id()];
  };
  const auto out = device.alloc<u32>(4);
  device.launch(kernel, one_block(4), device.upload(sequence<u32>(8)).tensor({2, 4}), out);
  expect_holds(out, {4, 15, 26, 37});
}

TEST_P(Conformance, BulkCopiesMoveSlices) {
  if (!has_or_skip(device.features().bulk_copies, "bulk copies")) return;
  const auto kernel = [](Slice<const u32> in, Slice<u32> out, U32 first) {
    const Shared<u32> room(64);
    const TransactionBarriers arrived(1, 1);
    If (elect_lane()) {
      arrived[0].arrive_expecting(256);
      bulk_load(room, in.subslice(first, 64), arrived[0]);
    }
    arrived[0].wait(0);
    If (elect_lane()) {
      bulk_store(out, room.subslice(32));
      commit_bulk_stores();
      wait_for_bulk_stores();
    }
  };
  const auto in = device.upload(sequence<u32>(100));
  const auto out = device.alloc<u32>(32);
  device.launch(kernel, one_block(32), in, out, 4);
  expect_holds(out, sequence<u32>(32, 36));
  // The lanes that wait for the failed one end too.
  device.launch(kernel, one_block(32), in, out, 5);
  expect_error<KernelError>([&] { device.sync(); }, {"multiples of 16 bytes"});
}

TEST_P(Conformance, TheBlocksOfAClusterShareTheirMemoryAndTheirCopies) {
  if (!has_or_skip(device.features().max_cluster_blocks >= 2, "clusters")) return;
  const auto kernel = [](Tensor<const u32> in, Slice<u32> out) {
    const Cluster cluster(2);
    const SharedTiles<u32> tiles(1, 16, 4, TileLayout::swizzled);
    const Shared<u32> notes(2);
    const TransactionBarriers arrived(1, 1);
    const U32 other = 1 - cluster.rank();
    If (thread_id() == 0) {
      arrived[0].arrive_expecting(16 * 4 * 4);
      TensorMap(in).load(tiles[0].part(8 * cluster.rank(), 0, 8, 4), {8 * block_id(), 0},
                         arrived[0], 3);
      notes[0] = 1000 * block_id();
      cluster.store(notes[1], other, 10000 * block_id());
    }
    arrived[0].wait(0);
    cluster.barrier();
    out[global_id()] =
        tiles[0](thread_id() / 4, thread_id() % 4) + cluster.load(notes[0], other) + notes[1];
    cluster.barrier();
  };
  const auto in = device.upload(sequence<u32>(128)).tensor({32, 4});
  const auto out = device.alloc<u32>(256);
  device.launch(kernel, Grid{.blocks = {4}, .threads = {64}}, in, out);
  expect_each(out, [](u32 i) { return i / 128 * 64 + i % 64 + 11000 * (i / 64 ^ 1); });
  expect_error<ArgumentError>(
      [&] { device.launch(kernel, Grid{.blocks = {3}, .threads = {64}}, in, out); },
      {"3 blocks", "clusters of 2"});
}

/// Whether each operand's tile is stored transposed, and whether the left one is in registers.
struct Operands {
  bool turns_left;
  bool turns_right;
  bool holds_left;
  u32 depth;
};

int left_element(u32 row, u32 term) { return static_cast<int>((row * 5 + term * 3) % 7) - 3; }
int right_element(u32 term, u32 column) { return static_cast<int>((term * 3 + column) % 5) - 2; }

template <class Format, class Stored, class S>
void multiply_in_group(Tensor<const float> a, Tensor<const float> b, Tensor<float> c,
                       Operands how) {
  const auto tile_for = [](u32 height, u32 width, bool turns) {
    const SharedTiles<Stored> tiles(1, turns ? width : height, turns ? height : width,
                                    TileLayout::swizzled);
    return turns ? tiles[0].transposed() : tiles[0];
  };
  const View<Stored> left = tile_for(64, how.depth, how.turns_left);
  const View<Stored> right = tile_for(how.depth, 96, how.turns_right);
  const auto fill = [&](const U32& warp) {
    Matrix<Format, MatrixUse::left> rows(16, how.depth);
    rows.load(view_of(a).from(16 * warp, 0));
    rows.store(left.part(16 * warp, 0, 16, how.depth));
    Matrix<Format, MatrixUse::right> columns(how.depth, 32);
    If (warp < 3) {
      columns.load(view_of(b).from(0, 32 * warp));
      columns.store(right.part(0, 32 * warp, how.depth, 32));
    }
    bulk_fence();
    team_arrive(1, 12);
  };
  const auto use = [&](const U32& warp) {
    team_barrier(1, 12);
    Matrix<Format, MatrixUse::left> own(16, how.depth);
    own.load(left.part(16 * (warp % 4), 0, 16, how.depth));
    Matrix<S> sum(16, 96);
    sum.fill(99);
    for (const bool adds : {false, true}) {
      if (how.holds_left) group_multiply(sum, own, right, adds);
      if (!how.holds_left) group_multiply<Format>(sum, left, right, adds);
    }
    wait_for_multiplies();
    sum.store(view_of(c).from(16 * warp, 0));
  };
  warp_roles({{4, 104, fill}, {8, 200, use}});
}

template <class Format, class Stored, class S = float>
void expect_group_product(const Device& device, Operands how) {
  const u32 k = how.depth;
  const auto a = tabulate<float>(64 * k, [&](u32 i) { return left_element(i / k, i % k); });
  const auto b = tabulate<float>(k * 96, [&](u32 i) { return right_element(i / 96, i % 96); });
  const auto c = device.alloc<float>(128 * 96);
  device.launch(multiply_in_group<Format, Stored, S>, one_block(384).with(Bounds::unchecked),
                device.upload(a).tensor({64U, k}), device.upload(b).tensor({k, 96U}),
                c.tensor({128, 96}), how);
  expect_each(c, [&](u32 i) {
    int sum = 0;
    for (u32 term = 0; term < k; ++term)
      sum += left_element(i / 96 % 64, term) * right_element(term, i % 96);
    return 2 * sum;
  });
}

TEST_P(Conformance, WarpGroupsMultiplyEveryFormatAndLayout) {
  if (!has_or_skip(device.features().warp_groups, "warp groups")) return;
  for (const Operands how : {Operands{false, true, false, 128}, Operands{true, false, false, 32},
                             Operands{false, false, true, 48}, Operands{false, true, false, 16}}) {
    expect_group_product<Half, Half>(device, how);
  }
  expect_group_product<BFloat16, BFloat16>(device, {false, false, false, 32});
  expect_group_product<TFloat32, float>(device, {false, true, true, 32});
  expect_group_product<Float8E4M3, u8>(device, {false, true, true, 64});
  expect_group_product<i8, i8, i32>(device, {false, true, false, 32});
  expect_error<TraceError>(
      [&] { expect_group_product<i8, i8, i32>(device, {false, false, false, 32}); },
      {"transpose it"});
  const auto one_column = [] {
    const SharedTiles<Half> tiles(1, 64, 16, TileLayout::swizzled);
    Matrix<float> sum(16, 1);
    group_multiply<Half>(sum, tiles[0], tiles[0].part(0, 0, 1, 16).transposed(), false);
  };
  expect_error<TraceError>([&] { device.launch(one_column, one_block(128)); }, {"16 columns"});
}

TEST_P(Conformance, WhatNeedsHopperIsRefusedElsewhere) {
  const auto roles = [] { warp_roles({{4, 256, [](const U32&) {}}, {8, 256, [](const U32&) {}}}); };
  const bool has_groups = device.features().warp_groups;
  expect_error<TraceError>([&] { device.launch(roles, one_block(has_groups ? 384 : 32)); },
                           {has_groups ? "98,304 registers" : "features().warp_groups"});
  expect_error<TraceError>([&] { device.launch([] { Cluster(9); }, one_block(1)); }, {"9 blocks"});
  if (device.features().bulk_copies) return;
  expect_error<TraceError>([&] { device.launch([] { bulk_fence(); }, one_block(1)); },
                           {"features().bulk_copies"});
}

}  // namespace
}  // namespace tessel::test
