// Streams, events, timing, and launches from many host threads.
#include <chrono>

#include "support/fixture.hpp"
#include "support/threads.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 5000;

/// Slow enough that a launch which does not wait for it is likely to be seen.
void append_digit(Slice<u32> s, U32 digit) {
  const U32 before = s[global_id()];
  For (round, 0, 20) atomic_exchange(s[global_id()], ~0u);
  s[global_id()] = before * 10 + digit;
}

TEST_P(Conformance, AStreamRunsItsLaunchesInOrder) {
  const auto s = device.alloc<u32>(count);
  const Stream stream = device.stream();
  for (u32 digit = 1; digit <= 9; ++digit)
    stream.launch(append_digit, Grid::cover(count), s, digit);
  expect_each(s, [](u32) { return 123'456'789; });
}

TEST_P(Conformance, AnEventOrdersTwoStreams) {
  const auto s = device.alloc<u32>(count);
  const Stream streams[] = {device.stream(), device.stream(), device.default_stream()};
  for (u32 digit = 1; digit <= 9; ++digit) {
    streams[digit % 3].wait(streams[(digit - 1) % 3].record());
    streams[digit % 3].launch(append_digit, Grid::cover(count), s, digit);
  }
  expect_each(s, [](u32) { return 123'456'789; });
}

TEST_P(Conformance, BufferOperationsAreOrderedWithEveryStream) {
  const auto s = device.alloc<u32>(count);
  const auto copy = device.alloc<u32>(count);
  device.stream().launch(append_digit, Grid::cover(count), s, 1);
  copy.copy_from(s);
  device.stream().launch(append_digit, Grid::cover(count), s, 2);
  s.fill(3);
  device.stream().launch(append_digit, Grid::cover(count), s, 4);
  expect_each(s, [](u32) { return 34; });
  expect_each(copy, [](u32) { return 1; });
}

TEST_P(Conformance, AnErrorWaitsForTheSyncOfItsStream) {
  const Stream stream = device.stream();
  stream.launch(append_digit, Grid::cover(10), device.alloc<u32>(9), 1);
  EXPECT_NO_THROW(stream.record().wait());
  expect_error<KernelError>([&] { stream.sync(); }, {"streams_test.cpp:"});
  EXPECT_NO_THROW(stream.sync());
  device.stream().launch(append_digit, Grid::cover(10), device.alloc<u32>(9), 1);
  expect_error<KernelError>([&] { device.sync(); }, {"streams_test.cpp:"});
}

TEST_P(Conformance, EventsAndTimeMeasureTheWorkBetweenThem) {
  const auto s = device.alloc<u32>(count);
  const Stream stream = device.stream();
  const auto work = [&] { stream.launch(append_digit, Grid::cover(count), s, 1); };
  const auto began = std::chrono::steady_clock::now();
  const Event start = stream.record();
  work();
  const Event end = stream.record();
  const double between = end.seconds_since(start);
  EXPECT_TRUE(start.done() && end.done());
  const double timed = device.time(work);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  EXPECT_GT(between, 0);
  EXPECT_GT(timed, 0);
  EXPECT_LT(between + timed, elapsed.count() + 1e-3);
  expect_each(s, [](u32) { return 11; });
}

TEST_P(Conformance, ManyThreadsCompileAllocateAndLaunchAtOnce) {
  const auto kernel = [](Slice<u32> s, U32 value, u32 factor) { s[global_id()] += value * factor; };
  in_parallel(8, [&](u32 thread) {
    const Stream stream = thread % 2 ? device.stream() : device.default_stream();
    for (u32 round = 0; round < 30; ++round) {
      const auto s = device.upload(sequence<u32>(500));
      stream.launch(kernel, Grid::cover(500), s, thread, round % 3);
      expect_holds(s, sequence<u32>(500, thread * (round % 3)));
    }
  });
}

TEST_P(Conformance, LaunchesFromManyThreadsOnOneStreamDoNotOverlap) {
  const auto s = device.alloc<u32>(count);
  in_parallel(4, [&](u32) {
    for (int round = 0; round < 200; ++round) {
      device.launch([](Slice<u32> out) { out[global_id()] += 1; }, Grid::cover(count), s);
    }
  });
  expect_each(s, [](u32) { return 800; });
}

}  // namespace
}  // namespace tessel::test
