#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void copy_matrix(Tensor<const u32> in, Tensor<u32> out) {
  const U32 x = global_id();
  const U32 y = global_id(Axis::y);
  out(y, x) = in(y, x);
}

TEST_P(Conformance, OneKernelServesTensorsOfAnyStrides) {
  const auto in = device.upload(sequence<u32>(2000));
  const auto out = device.alloc<u32>(5 * 37);
  for (const auto& [down, across] :
       {std::pair{37u, 1u}, {50u, 1u}, {1u, 5u}, {0u, 1u}, {3u, 0u}, {200u, 3u}, {37u, 1u}}) {
    device.launch(copy_matrix, Grid::cover(37, 5), in.tensor({5, 37}, {down, across}),
                  out.tensor({5, 37}));
    expect_each(out, [y = down, x = across](u32 i) { return i / 37 * y + i % 37 * x; });
  }
}

TEST_P(Conformance, ATransposedTensorIsWritten) {
  const auto in = device.upload(sequence<u32>(3 + 5 * 37));
  const auto out = device.alloc<u32>(5 * 37);
  const TensorView<u32> transposed = out.tensor({37, 5}).transposed();
  EXPECT_EQ(transposed.rank(), 2u);
  EXPECT_EQ(transposed.shape(0), 5u);
  EXPECT_EQ(transposed.stride(1), 5u);
  device.launch(copy_matrix, Grid::cover(37, 5), in.view(3, 5 * 37).tensor({5, 37}), transposed);
  expect_each(out, [](u32 i) { return 3 + i % 5 * 37 + i / 5; });
}

TEST_P(Conformance, AKernelSeesRankShapeAndStrides) {
  const auto kernel = [](Tensor<const u32> t, Slice<u32> out) {
    for (u32 d = 0; d < t.rank(); ++d) {
      out[2 * d] = t.shape(d);
      out[2 * d + 1] = t.stride(d);
    }
    out[8] = t.rank() == 4 ? t(1, U8(2), I64(3), t.shape(3) - 1) : t(7);
  };
  const auto in = device.upload(sequence<u32>(120));
  const auto out = device.alloc<u32>(9);
  device.launch(kernel, one_block(1), in.tensor({60}, {2}), out);
  expect_holds(out, {60, 2, 0, 0, 0, 0, 0, 0, 14});
  device.launch(kernel, one_block(1), in.tensor(std::vector{2, 3, 4, 5}), out);
  expect_holds(out, {2, 60, 3, 20, 4, 5, 5, 1, 119});
}

TEST_P(Conformance, EachTensorIndexIsCheckedAgainstItsExtent) {
  const auto kernel = [](Tensor<u32> t, I32 y, I32 x) {
    mark_next_line();
    t(y, x) = 1;
  };
  const auto buffer = device.alloc<u32>(1000);
  const auto expect_refused = [&](int y, int x, const std::vector<std::string>& texts) {
    device.launch(kernel, one_block(1), buffer.tensor({13, 17}), y, x);
    expect_error<KernelError>([&] { device.sync(); }, texts);
  };
  expect_refused(0, 19, {marked_line, "19", "17"});
  expect_refused(14, 0, {marked_line, "14", "13"});
  expect_refused(1, -1, {marked_line, "-1", "17"});
  expect_each(buffer, [](u32) { return 0; });
}

TEST_P(Conformance, ATensorMustFitItsBuffer) {
  const auto buffer = device.alloc<u32>(100);
  expect_error<ArgumentError>([&] { buffer.tensor({11, 12}); }, {"100"});
  expect_error<ArgumentError>([&] { buffer.tensor({10, 10}, {11, 1}); }, {"100"});
  expect_error<ArgumentError>([&] { buffer.tensor({10, 10}, {10}); }, {"as many strides"});
  expect_error<ArgumentError>([&] { buffer.tensor({-1, 10}); }, {"cannot be negative"});
  expect_error<ArgumentError>([&] { buffer.tensor({i64{1} << 32, i64{1} << 32}); },
                              {"4,294,967,296"});
  expect_error<ArgumentError>([&] { buffer.tensor({1, 1, 1, 1, 1, 1, 1, 1, 1}); }, {"not 9"});
  expect_error<ArgumentError>([&] { buffer.tensor({10, 10}).shape(2); }, {"no dimension 2"});
  EXPECT_EQ(buffer.tensor({0, 500}).shape(1), 500u);
}

TEST_P(Conformance, ATensorTakesOneIndexForEachDimension) {
  const auto tensor = device.alloc<u32>(100).tensor({10, 10});
  const auto too_few = [](Tensor<u32> t) {
    mark_next_line();
    t(1) = 1;
  };
  expect_error<TraceError>([&] { device.launch(too_few, one_block(1), tensor); }, {marked_line});
  const auto no_such = [](Tensor<u32> t) {
    mark_next_line();
    t(1, 1) = t.shape(2);
  };
  expect_error<TraceError>([&] { device.launch(no_such, one_block(1), tensor); }, {marked_line});
}

}  // namespace
}  // namespace tessel::test
