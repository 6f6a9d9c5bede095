// The bounds and steps of For.
#include <limits>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

__extension__ using Exact = __int128;

/// A loop that wraps would go on for long, so all of these stop here.
constexpr u32 most_trips = 50;

/// Sums up the indices that a loop sees, in their order.
template <class Begin, class End, class Step>
U64 digest(const Begin& begin, const End& end, const Step& step) {
  U64 hash = 0;
  U32 trips = 0;
  For (i, begin, end, step) {
    hash = hash * 31 + cast<u64>(i) + 1;
    If (++trips == most_trips) Break();
  }
  return hash * 64 + trips;
}

u64 host_digest(Exact begin, Exact end, Exact step) {
  u64 hash = 0;
  u32 trips = 0;
  for (Exact i = begin; (step > 0 ? i < end : i > end) && trips < most_trips; i += step, ++trips) {
    hash = hash * 31 + static_cast<u64>(i) + 1;
  }
  return hash * 64 + trips;
}

constexpr int steps[] = {
    1, -1, 3, -3, 4, std::numeric_limits<int>::max(), std::numeric_limits<int>::min()};

template <class T>
void expect_loops(const Device& device, bool uniform) {
  using Limits = std::numeric_limits<T>;
  const T bounds[] = {
      Limits::min(),     Limits::min() + 1, Limits::min() + 7, 0, 1, 10, Limits::max() / 2,
      Limits::max() - 7, Limits::max() - 1, Limits::max()};
  const std::size_t count = std::size(bounds) * std::size(bounds);
  const auto begins = tabulate<T>(count, [&](u32 i) { return bounds[i / std::size(bounds)]; });
  const auto ends = tabulate<T>(count, [&](u32 i) { return bounds[i % std::size(bounds)]; });
  const auto varying = tabulate<int>(count, [](u32 i) { return steps[i % std::size(steps)]; });
  const auto kernel = [](Slice<const T> begin, Slice<const T> end, Slice<const int> step,
                         Columns<u64> out, bool per_block) {
    const U32 i = per_block ? block_id() : global_id();
    for (std::size_t s = 0; s < out.size(); ++s) {
      const U64 result = s < std::size(steps) ? digest(begin[i], end[i], steps[s])
                                              : digest(begin[i], end[i], step[i]);
      If (thread_id() == 0 || !per_block) out[s][i] = result;
    }
  };
  const auto out = columns<u64>(device, std::size(steps) + 1, count);
  device.launch(kernel, uniform ? Grid{.blocks = {count}, .threads = {32}} : Grid::cover(count),
                device.upload(begins), device.upload(ends), device.upload(varying), out, uniform);
  for (std::size_t s = 0; s < out.size(); ++s) {
    const auto step = s < std::size(steps) ? std::vector(count, steps[s]) : varying;
    const auto expected =
        tabulate<u64>(count, [&](u32 i) { return host_digest(begins[i], ends[i], step[i]); });
    expect_lanes(Lanes(out[s].read()), Lanes(expected), uniform ? "uniform" : "divergent",
                 {Lanes(begins), Lanes(ends), Lanes(step)}, SourceLocation::current());
  }
}

TEST_P(Conformance, ForCountsEitherWayAndNeverWraps) {
  for (const bool uniform : {false, true}) {
    expect_loops<i32>(device, uniform);
    expect_loops<u32>(device, uniform);
    expect_loops<i64>(device, uniform);
    expect_loops<u64>(device, uniform);
  }
}

TEST_P(Conformance, ForWithConstantBoundsNeverWraps) {
  static constexpr int top = std::numeric_limits<int>::max();
  const auto kernel = [](Slice<u64> out, U32 large) {
    out[0] = digest(top - 5, top, 4);
    out[1] = digest(-top + 5, -top - 1, -4);
    out[2] = digest(0xffff'fff0u, 0xffff'ffffu, 7);
    out[3] = digest(5u, 0u, -2);
    out[4] = digest(U8(250), U8(255), 3);
    out[5] = digest(3, 3, 1);
    out[6] = digest(0u, 0xffff'ffffu, 0x8000'0000u);
    out[7] = digest(0u, 0xffff'ffffu, large);
    out[8] = digest(0, 10, I64(i64{1} << 32));
  };
  const auto out = device.alloc<u64>(9);
  device.launch(kernel, one_block(1), out, 0x9000'0000u);
  expect_holds(out, {host_digest(top - 5, top, 4), host_digest(-top + 5, -top - 1, -4),
                     host_digest(0xffff'fff0u, 0xffff'ffffu, 7), host_digest(5, 0, -2),
                     host_digest(250, 255, 3), 0, host_digest(0, 0xffff'ffffu, 0x8000'0000u),
                     host_digest(0, 0xffff'ffffu, 0x9000'0000u), host_digest(0, 1, 1)});
}

// With no Break, such a loop may run several iterations at a time.
TEST_P(Conformance, ALongForRunsEachIterationOnceUpToTheEndOfItsType) {
  const auto kernel = [](Slice<u64> out, I32 given_begin, int begin, int end, int step) {
    For (i, begin, end, step) out[0] = out[0] * 31 + cast<u64>(i);
    For (i, given_begin, end, step) out[1] = out[1] * 31 + cast<u64>(i);
  };
  for (const int step : {3, -3}) {
    const int end = step > 0 ? std::numeric_limits<int>::max() : std::numeric_limits<int>::min();
    for (const int distance : {1200, 1201, 1205, 1209}) {
      const int begin = step > 0 ? end - distance : end + distance;
      u64 hash = 0;
      for (i64 i = begin; step > 0 ? i < end : i > end; i += step) {
        hash = hash * 31 + static_cast<u64>(i);
      }
      const auto out = device.alloc<u64>(2);
      device.launch(kernel, one_block(1).with(Bounds::unchecked), out, begin, begin, end, step);
      expect_holds(out, {hash, hash}, std::to_string(distance));
    }
  }
}

TEST_P(Conformance, ForEvaluatesItsBoundsOnce) {
  const auto kernel = [](Slice<u32> ends, Slice<u32> out) {
    const U32 i = global_id();
    U32 step = 2;
    U32 begin = 0;
    For (k, begin, ends[i], step) {
      ends[i] = 0;
      step = 100;
      begin = 100;
      out[i] += 1;
    }
  };
  const auto out = device.alloc<u32>(50);
  device.launch(kernel, Grid::cover(50), device.upload(sequence<u32>(50)), out);
  expect_each(out, [](u32 i) { return (i + 1) / 2; });
}

TEST_P(Conformance, ForStridesOverABuffer) {
  const auto kernel = [](Slice<u32> out) {
    For (i, global_id(), out.size(), block_count() * block_size()) out[i] += i;
  };
  for (const u32 size : {0u, 1u, 143u, 144u, 145u, 1000u}) {
    const auto out = device.alloc<u32>(size);
    device.launch(kernel, Grid{.blocks = {3}, .threads = {48}}, out);
    expect_holds(out, sequence<u32>(size));
  }
}

TEST_P(Conformance, AZeroStepIsAnError) {
  const auto out = device.alloc<i32>(2);
  const auto constant = [](Slice<i32> s) {
    mark_next_line();
    For (i, 0, 4, 0) s[0] += 1;
  };
  expect_error<TraceError>([&] { device.launch(constant, one_block(1), out); }, {marked_line});
  const auto unrolled = [](Slice<i32> s) {
    mark_next_line();
    Unroll (i, 0, 4, 0) s[0] += 1;
  };
  expect_error<TraceError>([&] { device.launch(unrolled, one_block(1), out); }, {marked_line});
  const auto loaded = [](Slice<i32> s) {
    mark_next_line();
    For (i, 0, 4, s[1]) s[0] += 1;
  };
  device.launch(loaded, one_block(1), out);
  expect_error<KernelError>([&] { device.sync(); }, {marked_line, "step"});
  expect_device_works();
}

}  // namespace
}  // namespace tessel::test
