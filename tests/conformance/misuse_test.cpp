// Mistakes that are caught while a kernel is traced. tests/compile_fail has those caught earlier.
#include <optional>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using Kernel = void (*)(Slice<i32>);

const std::string this_file = "misuse_test.cpp:";

/// A refused kernel runs nothing, is refused the next time too, and leaves the tracer usable.
void expect_refused(const Device& device, Kernel kernel, const std::vector<std::string>& texts,
                    SourceLocation where = SourceLocation::current()) {
  const auto s = device.upload({1, 2});
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect_error<TraceError>([&] { device.launch(kernel, one_block(1), s); }, texts, where);
  }
  device.launch([](Slice<i32> out) { out[1] += 1; }, one_block(1), s);
  expect_holds(s, {1, 3}, "after the error", where);
}

TEST_P(Conformance, ANativeReturnIsRefused) {
  const Kernel from_if = [](Slice<i32> s) {
    mark_next_line();
    If (s[0] > 0) return;
    s[0] = 5;
  };
  const Kernel from_for = [](Slice<i32> s) {
    mark_next_line();
    For (i, 0, s[0]) return;
  };
  const Kernel from_while = [](Slice<i32> s) {
    mark_next_line();
    While (s[0] > 0) return;
  };
  const Kernel from_helper = [](Slice<i32> s) {
    const auto magnitude = [](I32 x) -> I32 {
      mark_next_line();
      If (x < 0) return -x;
      return x;
    };
    s[0] = magnitude(s[1]);
  };
  for (const Kernel kernel : {from_if, from_for, from_while, from_helper}) {
    expect_refused(device, kernel, {marked_line, "return"});
  }
}

TEST_P(Conformance, ANativeBreakIsRefused) {
  const Kernel from_if = [](Slice<i32> s) {
    For (i, 0, 4) {
      mark_next_line();
      If (s[0] > i) break;
      s[0] += 1;
    }
  };
  const Kernel from_for = [](Slice<i32> s) {
    mark_next_line();
    For (i, 0, s[0]) break;
    s[0] = 5;
  };
  const Kernel from_while = [](Slice<i32> s) {
    mark_next_line();
    While (s[0] > 0) break;
  };
  for (const Kernel kernel : {from_if, from_for, from_while}) {
    expect_refused(device, kernel, {marked_line, "Break"});
  }
}

TEST_P(Conformance, AJumpNeedsSomethingToLeave) {
  const Kernel breaks = [](Slice<i32> s) {
    mark_next_line();
    If (s[0] > 0) Break();
  };
  const Kernel continues = [](Slice<i32>) {
    mark_next_line();
    Continue();
  };
  const Kernel returns = [](Slice<i32> s) {
    mark_next_line();
    Return(s[0]);
  };
  const Kernel returns_nothing = [](Slice<i32> s) {
    mark_next_line();
    s[0] = Returning<I32>([] { Return(); });
  };
  for (const Kernel kernel : {breaks, continues, returns, returns_nothing}) {
    expect_refused(device, kernel, {marked_line});
  }
}

TEST_P(Conformance, AValueCannotOutliveItsRegion) {
  const Kernel from_if = [](Slice<i32> s) {
    std::optional<I32> kept;
    If (s[0] > 0) kept = s[1] + 1;
    s[0] = *kept;
  };
  const Kernel from_other_arm = [](Slice<i32> s) {
    std::vector<I32> kept;
    If (s[0] > 0)
      kept.push_back(s[1]);
    else
      s[0] = kept[0];
  };
  const Kernel element_from_loop = [](Slice<i32> s) {
    I32* kept = nullptr;
    For (i, 0, 2) kept = &s[i];
    *kept = 5;
  };
  const Kernel slice_from_loop = [](Slice<i32> s) {
    std::optional<Slice<i32>> kept;
    For (i, 0, 2) kept.emplace(s.subslice(i));
    (*kept)[0] = 5;
  };
  for (const Kernel kernel : {from_if, from_other_arm, element_from_loop, slice_from_loop}) {
    expect_refused(device, kernel, {this_file});
  }
}

TEST_P(Conformance, AValueCannotOutliveItsTrace) {
  static std::optional<I32> kept;
  const auto keep = [](Slice<i32> s) {
    kept.reset();
    kept.emplace(s[0]);
  };
  device.launch(keep, one_block(1), device.alloc<i32>(1));
  expect_refused(device, [](Slice<i32> s) { s[0] = *kept; }, {this_file});
  expect_error<TraceError>([] { static_cast<void>(*kept + 1); }, {"only inside a kernel"});
}

TEST(Misuse, TheLanguageNeedsAKernel) {
  expect_error<TraceError>([] { static_cast<void>(F32(1)); }, {"only inside a kernel"});
  expect_error<TraceError>([] { global_id(); }, {"only inside a kernel"});
  expect_error<TraceError>([] { block_size(); }, {"only inside a kernel"});
  expect_error<TraceError>([] { barrier(); }, {"only inside a kernel"});
}

TEST_P(Conformance, ASliceCannotBeReassignedInADeeperRegion) {
  const Kernel in_if = [](Slice<i32> s) {
    If (s[0] > 0) s = s.subslice(1);
    s[0] = 5;
  };
  const Kernel swapped_in_loop = [](Slice<i32> s) {
    Slice<i32> a = s.subslice(0, 1);
    Slice<i32> b = s.subslice(1, 1);
    For (i, 0, 3) std::swap(a, b);
  };
  expect_refused(device, in_if, {this_file});
  expect_refused(device, swapped_in_loop, {this_file});
}

I32 factorial(I32 n) {
  I32 result = 1;
  mark_next_line();
  If (n > 1) result = n * factorial(n - 1);
  return result;
}

TEST_P(Conformance, EndlessRecursionIsRefused) {
  expect_refused(device, [](Slice<i32> s) { s[0] = factorial(s[1]); }, {marked_line, "recurs"});
}

TEST_P(Conformance, ArraysOfDifferentSizesCannotBeAssigned) {
  const Kernel kernel = [](Slice<i32> s) {
    Array<i32> a(777);
    a = Array<i32>(778);
    s[0] = a[0];
  };
  expect_refused(device, kernel, {"777", "778"});
}

TEST_P(Conformance, OnlyAnElementTakesAnAtomic) {
  const Kernel kernel = [](Slice<i32> s) {
    I32 copy = s[0];
    atomic_add(copy, 1);
  };
  expect_refused(device, kernel, {"atomic"});
}

TEST_P(Conformance, AnIfThatRecordsNothingDrawsAWarning) {
  const auto kernel = [](Slice<i32> s) {
    For (i, 0, 2) {
      mark_next_line();
      If (s[i] > 1) continue;
      s[i] += 10;
    }
  };
  const auto s = device.upload({1, 2});
  const std::string text = captured_stderr([&] { device.launch(kernel, one_block(1), s); });
  expect_mentions(text, {marked_line, "warning", "Continue"});
}

TEST_P(Conformance, AnOrdinaryIfDrawsNoWarning) {
  const auto kernel = [](Slice<i32> s) {
    I32 x = 0;
    For (i, 0, 2) {
      If (s[i] > 1) Continue();
      If (s[i] == 1) x = i;
    }
    s[0] = x;
  };
  const auto s = device.upload({1, 2});
  EXPECT_EQ(captured_stderr([&] { device.launch(kernel, one_block(1), s); }), "");
}

TEST_P(Conformance, AnExceptionFromAKernelsOwnCodeReachesTheCaller) {
  const auto kernel = [](Slice<i32> s) {
    For (i, 0, 2) {
      Array<i32> a(4);
      If (s[i] > 0) throw std::logic_error("the user's own");
    }
  };
  EXPECT_THROW(device.launch(kernel, one_block(1), device.alloc<i32>(2)), std::logic_error);
  expect_device_works();
}

}  // namespace
}  // namespace tessel::test
