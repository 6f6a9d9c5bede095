// print and check.
#include <algorithm>
#include <sstream>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

TEST_P(Conformance, PrintFormatsEveryType) {
  const auto kernel = [](I32 i, F32 f) {
    print("plain {{text}}, 100% \"ü\"");
    print("{} {} {} {} {}", i, cast<u32>(i), cast<i8>(i), cast<u64>(i), i < 0);
    print("{} {:.3f} {} {}", f, f, cast<Half>(f), cast<BFloat16>(f));
    features().float64 ? print("{}", cast<double>(f) / 4) : print("{}", f / 4);
    print("{:#x} [{:>4}] {}", cast<u8>(i), i, 7);
  };
  const std::string text = captured_stdout([&] {
    device.launch(kernel, one_block(1), -3, 1.5f);
    device.sync();
  });
  EXPECT_EQ(text,
            "plain {text}, 100% \"ü\"\n"
            "-3 4294967293 -3 18446744073709551613 true\n"
            "1.5 1.500 1.5 1.5\n0.375\n"
            "0xfd [  -3] 7\n");
}

TEST_P(Conformance, EachActiveThreadPrintsItsLinesInOrder) {
  const auto kernel = [] {
    For (round, 0u, global_id() % 3) print("{} {}", global_id(), round);
  };
  std::istringstream lines(captured_stdout([&] {
    device.launch(kernel, Grid{.blocks = {3}, .threads = {37}});
    device.sync();
  }));
  std::vector<u32> printed(3 * 37);
  for (u32 thread = 0, round = 0; lines >> thread >> round;) EXPECT_EQ(round, printed.at(thread)++);
  EXPECT_EQ(printed, tabulate<u32>(printed.size(), [](u32 i) { return i % 3; }));
}

TEST_P(Conformance, ALineIsWrittenOnceAtTheNextRead) {
  const auto kernel = [](U32 n) { print("launch {}", n); };
  const auto buffer = device.alloc<u32>(1);
  const auto launch_twice = [&] {
    device.launch(kernel, one_block(1), 1);
    device.launch(kernel, one_block(1), 2);
  };
  EXPECT_EQ(captured_stdout(launch_twice), "");
  EXPECT_EQ(captured_stdout([&] { buffer.read(); }), "launch 1\nlaunch 2\n");
  EXPECT_EQ(captured_stdout([&] { device.sync(); }), "");
}

TEST_P(Conformance, WhatWasPrintedBeforeAnErrorIsWritten) {
  const auto kernel = [](U32 n) {
    print("before");
    check(n == 0);
    print("after");
  };
  const std::string text = captured_stdout([&] {
    device.launch(kernel, one_block(1), 1);
    expect_error<KernelError>([&] { device.sync(); }, {"a check failed"});
  });
  EXPECT_EQ(text, "before\n");
}

TEST_P(Conformance, AFormatThatDoesNotFitItsValuesIsRefused) {
  const auto kernel = [](std::string format) {
    mark_next_line();
    print(format, thread_id());
  };
  for (const char* format : {"{} {}", "{:.2f}", "{"}) {
    SCOPED_TRACE(format);
    expect_error<TraceError>([&] { device.launch(kernel, one_block(1), format); }, {marked_line});
  }
}

TEST_P(Conformance, AFailedCheckEndsItsThreadAndShowsItsValues) {
  const auto kernel = [](Slice<const float> in, Slice<u32> out) {
    const U32 i = thread_id();
    mark_next_line();
    check(in[i] >= 0, "value {} at {} is below {} or {}", in[i], i, cast<i64>(i) - 50, 0);
    barrier();
    out[i] = 1;
  };
  const auto in = device.alloc<float>(70);
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    const auto out = device.alloc<u32>(70);
    in.view(41, 1).fill(-2.5f);
    device.launch(kernel, one_block(70).with(bounds), in, out);
    expect_error<KernelError>([&] { out.read(); },
                              {marked_line, "value -2.5 at 41 is below -9 or 0"});
    expect_each(out, [](u32 i) { return i != 41; });
    in.fill(0);
    device.launch(kernel, one_block(70).with(bounds), in, out);
    expect_each(out, [](u32) { return 1; });
  }
}

TEST_P(Conformance, ACheckAppliesOnlyWhereItIsReached) {
  const auto kernel = [](U32 failing) {
    If (global_id() == failing) {
      mark_next_line();
      check(false);
    }
  };
  device.launch(kernel, Grid::cover(50), 50);
  EXPECT_NO_THROW(device.sync());
  device.launch(kernel, Grid::cover(50), 49);
  expect_error<KernelError>([&] { device.sync(); }, {marked_line});
  expect_device_works();
}

}  // namespace
}  // namespace tessel::test
