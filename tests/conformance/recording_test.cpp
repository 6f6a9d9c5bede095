// Launches that are recorded, and replayed.
#include <thread>

#include <tessel/kernels.hpp>
#include <tessel/tuning.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void add(Slice<u32> sums, Slice<const u32> terms, U32 factor) {
  sums[global_id()] += factor * terms[global_id()];
}

TEST_P(Conformance, ARecordingRunsOnlyWhenItIsReplayed) {
  const auto sums = device.alloc<u32>(300);
  const auto terms = device.upload(sequence<u32>(300));
  u32 factor = 2;
  const Recording twice = device.capture([&] {
    device.launch(add, Grid::cover(300), sums, terms, factor);
    device.launch(add, Grid::cover(300), terms, sums, 1);
  });
  factor = 100;
  expect_each(sums, [](u32) { return 0; });
  twice.replay();
  twice.replay();
  expect_each(sums, [](u32 i) { return 8 * i; });
  terms.fill(1);
  twice.replay();
  device.launch(add, Grid::cover(300), sums, terms, 1);
  expect_each(sums, [](u32 i) { return 2 * (8 * i + 2) + 1; });
  device.capture([] {}).replay();
}

TEST_P(Conformance, ARecordingHoldsOperationsOnBuffersAndKeepsItsOwn) {
  const auto out = device.alloc<u32>(7);
  const auto bytes = device.alloc<u8>(11);
  const auto wide = device.alloc<u64>(5);
  const Recording recording = device.capture([&] {
    const auto zeros = device.alloc<u32>(7);
    device.launch(add, Grid::cover(7), zeros, device.upload(sequence<u32>(7)), 3);
    out.copy_from(zeros);
    bytes.view(1, 9).fill(5);
    wide.fill(0x100000002);
  });
  for (int round = 0; round < 2; ++round) {
    // These would take the memory of the recording's buffers, if that were free.
    const std::array others = {device.upload(sequence<u32>(7, 50)),
                               device.upload(sequence<u32>(7, 50))};
    bytes.fill(0);
    wide.fill(0);
    recording.replay();
    expect_each(out, [](u32 i) { return 3 * i; });
    expect_each(bytes, [](u32 i) { return i % 10 == 0 ? 0 : 5; });
    expect_each(wide, [](u32) { return 0x100000002; });
    for (const auto& other : others) expect_holds(other, sequence<u32>(7, 50));
  }
}

TEST_P(Conformance, ARecordingTakesLongListsOfLaunchesAndOfArguments) {
  const auto count = [](Slice<u32> total, const std::vector<U32>& terms) {
    for (const U32& term : terms) total[0] += term;
  };
  const auto total = device.alloc<u32>(1);
  const Recording inner = device.capture([&] {
    for (u32 i = 0; i < 150; ++i) device.launch(count, one_block(1), total, sequence<u32>(80, i));
  });
  const Recording outer = device.capture([&] {
    inner.replay();
    inner.replay();
  });
  outer.replay();
  expect_holds(total, {2 * (150 * 3160 + 80 * 11175)});
}

TEST_P(Conformance, TheLibraryCanBeRecorded) {
  const auto values = device.alloc<u32>(20000);
  const Recording recording = device.capture([&] { kernels::scan(device, values, values); });
  for (const u32 each : {1U, 3U}) {
    values.fill(each);
    recording.replay();
    expect_each(values, [&](u32 i) { return each * (i + 1); });
  }
}

TEST_P(Conformance, EachReplayReportsItsOwnFailure) {
  const auto index = device.alloc<u32>(1);
  const auto out = device.alloc<u32>(4);
  const Stream stream = device.stream();
  const Recording recording = stream.capture([&] {
    stream.launch([](Slice<u32> to, Slice<const u32> at) { to[at[0]] = 1; }, one_block(1), out,
                  index);
  });
  for (const u32 at : {9U, 2U, 77U}) {
    index.fill(at);
    recording.replay();
    at < 4 ? stream.sync()
           : expect_error<KernelError>([&] { stream.sync(); }, {std::to_string(at)});
  }
  expect_holds(out, {0, 0, 1, 0});
}

TEST_P(Conformance, ACaptureLeavesOtherThreadsAlone) {
  const auto sums = device.alloc<u32>(1);
  const auto one = device.upload({1U});
  device.capture([&] {
    device.launch(add, Grid::cover(1), sums, one, 10);
    std::jthread([&] { device.launch(add, Grid::cover(1), sums, one, 1); }).join();
  });
  expect_holds(sums, {1});
}

TEST_P(Conformance, ACaptureRefusesWhatNeedsWorkToRun) {
  const auto buffer = device.upload({4U});
  const Stream other = device.stream();
  const std::pair<std::function<void()>, std::string> deeds[] = {
      {[&] { buffer.read(); }, "read a buffer"},
      {[&] { device.sync(); }, "wait"},
      {[&] { device.time([] {}); }, "time"},
      {[&] { device.default_stream().record(); }, "event"},
      {[&] { other.launch(add, Grid::cover(1), buffer, buffer, 1); }, "another stream"},
      {[&] { other.capture([] {}); }, "start another"}};
  for (const auto& entry : deeds) {
    const auto work = [&] {
      buffer.fill(0);
      entry.first();
    };
    expect_error<ArgumentError>([&] { device.capture(work); },
                                {"recording_test.cpp", entry.second});
  }
  const Recording clearing = device.capture([&] { buffer.fill(0); });
  const TuningProblem problem{{1}, "replay", {"a", "b"}, {buffer}};
  expect_error<ArgumentError>(
      [&] { Tuner("recording").tune(device, problem, [&](std::size_t) { clearing.replay(); }); },
      {"cannot capture or replay"});
  expect_holds(buffer, {4});
}

}  // namespace
}  // namespace tessel::test
