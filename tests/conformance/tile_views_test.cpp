// Views over layouts, asynchronous copies, pipelines and hints.
#include <tessel/tiles.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void number_elements(const View<u32>& view) {
  For (row, 0U, view.rows()) {
    For (column, 0U, view.columns()) view(row, column) = 100 * row + column + 1;
  }
}

TEST_P(Conformance, StridedAndTiledViewsPlaceTheirElements) {
  const auto kernel = [](Slice<u32> strided, Slice<u32> tiled, U32 rows) {
    number_elements(strided_view(strided, 2, rows, 1, 3).transposed());
    number_elements(tiled_view(tiled, rows, 3, 2, 2));
  };
  const auto strided = device.alloc<u32>(8);
  const auto tiled = device.alloc<u32>(13);
  device.launch(kernel, one_block(1), strided, tiled, 3);
  expect_holds(strided, {1, 2, 0, 101, 102, 0, 201, 202});
  expect_holds(tiled, {1, 2, 101, 102, 3, 0, 103, 0, 201, 202, 0, 0, 203});
}

TEST_P(Conformance, ASwizzledViewPermutesTheChunksOfEachRow) {
  const auto kernel = [](Slice<u32> out, u32 columns) {
    number_elements(swizzled_view(out, 16, columns));
  };
  for (const u32 columns : {4U, 8U, 48U, 64U}) {
    const auto out = device.alloc<u32>(16 * columns);
    device.launch(kernel, one_block(1), out, columns);
    const u32 width = std::min(columns & -columns, 32U);
    // The copy engine's rule, which is one of byte addresses.
    expect_each(out, [&](u32 i) {
      const u32 plain = i ^ (4 * i / 128 % (width / 4) * 4);
      return 100 * (plain / width % 16) + plain / (16 * width) * width + plain % width + 1;
    });
  }
}

TEST_P(Conformance, PartsOfAViewOfATensorAreChecked) {
  const auto kernel = [](Tensor<u32> tensor, U32 batch, U32 row, U32 column) {
    const View<u32> part = view_of(tensor, {batch}).transposed().part(row, 1, 2, 1);
    part(1, column) = part.from(1, 5).rows() + 10 * part.from(1, 5).columns() + 6;
  };
  const auto buffer = device.alloc<u32>(12);
  const auto launch = [&](u32 batch, u32 row, u32 column) {
    device.launch(kernel, one_block(1), buffer.tensor({2, 2, 3}), batch, row, column);
    device.sync();
  };
  launch(1, 1, 0);
  expect_error<KernelError>([&] { launch(2, 1, 0); }, {"tile_views_test.cpp", "dimension 0"});
  expect_error<KernelError>([&] { launch(0, 2, 0); }, {"2 rows from 2 on", "3 rows"});
  expect_error<KernelError>([&] { launch(0, 0, 1); }, {"index 1", "dimension 1"});
  expect_each(buffer, [](u32 i) { return i == 11 ? 7 : 0; });
}

TEST_P(Conformance, AViewMustLieWithinItsSlice) {
  const auto kernel = [](Slice<u32> out, U32 stride) { strided_view(out, 3, 2, stride)(0, 0) = 1; };
  const auto out = device.alloc<u32>(8);
  for (const auto& [stride, needed] : {std::pair(4U, "10"), std::pair(1U << 31, "4,294,967,298")}) {
    device.launch(kernel, one_block(1), out, stride);
    expect_error<KernelError>([&] { device.sync(); }, {needed, "8"});
  }
}

/// Adds up the tiles of 8 by 32 along the top of a matrix.
void sum_tiles(Tensor<const u16> in, Slice<u32> out, unsigned stages, TileLayout layout) {
  const View<const u16> matrix = view_of(in);
  const SharedTiles<u16> tiles(stages, 8, 32, layout);
  U32 sum = 0;
  pipeline((matrix.columns() + 31) / 32, stages,
           [&](const U32& step, const U32& stage) {
             copy_async(tiles[stage], matrix.from(0, 32 * step));
           },
           [&](const U32& step, const U32& stage) {
             sum += (step + 1) * tiles[stage](thread_id() / 32, thread_id() % 32);
           });
  out[thread_id()] = sum;
}

TEST_P(Conformance, APipelineBringsEachTileWithZerosPastTheEdges) {
  struct Case {
    u32 first, rows, columns, row_stride, column_stride, stages;
    TileLayout layout;
  };
  using enum TileLayout;
  const auto data = device.upload(sequence<u16>(2000, 1));
  for (const Case& c : {Case{0, 8, 160, 160, 1, 3, swizzled}, Case{8, 5, 72, 80, 1, 2, padded},
                        Case{0, 7, 75, 80, 1, 4, best}, Case{1, 8, 99, 101, 1, 2, best},
                        Case{0, 6, 70, 1, 8, 3, best}, Case{0, 8, 0, 8, 1, 3, swizzled}}) {
    const auto out = device.alloc<u32>(256);
    const auto in =
        data.view(c.first, 1500).tensor({c.rows, c.columns}, {c.row_stride, c.column_stride});
    device.launch(sum_tiles, one_block(256), in, out, c.stages, c.layout);
    expect_each(out, [&](u32 i) {
      u32 sum = 0;
      for (u32 column = i % 32; i / 32 < c.rows && column < c.columns; column += 32)
        sum += (column / 32 + 1) * (1 + c.first + i / 32 * c.row_stride + column * c.column_stride);
      return sum;
    });
  }
}

TEST_P(Conformance, HintsChangeNoResult) {
  const auto kernel = [](Slice<const float> in, Slice<float> out) {
    keep_blocks_resident(2);
    stream_through(in);
    stream_through(out);
    prefetch(in, global_id() + 1'000'000'000);
    out[global_id()] = in[global_id()] + 1;
  };
  const auto out = device.alloc<float>(1000);
  device.launch(kernel, Grid::cover(1000), device.upload(sequence<float>(1000)), out);
  expect_each(out, [](u32 i) { return i + 1; });
}

TEST_P(Conformance, InlinePtxRunsWhereThereIsPtx) {
  const auto kernel = [](Slice<u32> s) {
    const U32 joined = inline_ptx<u32>("prmt.b32 %0, %1, %2, 0x5410;", s[0], 7U);
    const auto [lane, is_even] = inline_ptx<u32, bool>(
        ".reg .b32 low; mov.u32 %0, %%laneid; and.b32 low, %2, 1; setp.eq.u32 %1, low, 0;", joined);
    s[1] = 1;
    inline_ptx("red.global.add.u32 [%0], %1;", ptx_address(s[1]), joined + lane + is_even);
    s[2] = s[1];
  };
  const auto s = device.upload<u32>({0x10004, 0, 0});
  if (device.features().ptx_capability == 0) {
    expect_error<TraceError>([&] { device.launch(kernel, one_block(1), s); }, {"ptx_capability"});
    GTEST_SKIP() << "the device has no PTX";
  }
  device.launch(kernel, one_block(1), s);
  expect_holds(s, {0x10004, 0x70006, 0x70006});
  expect_error<TraceError>(
      [&] { device.launch([] { inline_ptx<u32>("mov.b32 %0, %2;", 1); }, one_block(1)); }, {"%2"});
}

}  // namespace
}  // namespace tessel::test
