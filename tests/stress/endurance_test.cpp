// Many threads, many launches, and things that are destroyed while their work is under way.
#include <malloc.h>
#include <unistd.h>

#include <fmt/format.h>

#include <fstream>
#include <latch>

#include <tessel/kernels/lines.hpp>
#include <tessel/tuning.hpp>

#include "stress/stress.hpp"
#include "support/cache_folder.hpp"
#include "support/threads.hpp"

namespace tessel::test {
namespace {

void increment(Slice<u32> s) { s[global_id()] += 1; }

void add_times(Slice<u32> s, U32 value, u32 factor) { s[global_id()] += value * factor; }

void scribble(Slice<u32> s) {
  For (round, 0, 50) atomic_add(s[global_id()], 1);
}

TEST_P(Stress, EightThreadsShareADevice) {
  constexpr u32 thread_count = 8;
  constexpr u32 rounds = 20;
  constexpr u32 size = 3000;
  const CacheFolder cache;
  const Device device = open();
  const Buffer<u32> common = device.alloc<u32>(size);
  const Tuner tuner("threads");
  std::latch start(thread_count);
  const auto work = [&](u32 thread) {
    start.arrive_and_wait();
    for (u32 round = 0; round < rounds; ++round) {
      const Stream stream = thread % 2 != 0 ? device.stream() : device.default_stream();
      const Buffer<u32> own = device.upload(sequence<u32>(size));
      const auto add = [&](std::size_t) {
        stream.launch(add_times, Grid::cover(size), own, thread, round % 3);
      };
      const TuningProblem problem{{size}, "", {"one", "other"}, {own}};
      if (round == 0) tuner.tune(device, problem, add);
      tuner.run(device, problem, add);
      stream.capture([&] { add(0); }).replay();
      device.launch(increment, Grid::cover(size), common);
      stream.wait(device.default_stream().record());
      EXPECT_EQ(own.read(), sequence<u32>(size, 2 * thread * (round % 3)));

      const Buffer<u32> sum = device.alloc<u32>(1);
      own.fill(round);
      kernels::reduce(device, sum, own, kernels::Reduction::sum);
      EXPECT_EQ(sum.read().at(0), size * round);
      if (round % 8 == thread) device.release_unused_memory();
    }
  };
  in_parallel(thread_count, work);
  expect_each(common, [](u32) { return thread_count * rounds; });
}

TEST_P(Stress, AnythingMayBeDestroyedWithWorkUnderWay) {
  constexpr u32 size = 8192;
  std::array<int, 4> order = {0, 1, 2, 3};
  do {
    std::optional<Device> device = open();
    std::optional<Stream> stream = device->stream();
    std::optional<Buffer<u32>> buffer = order[0] % 2 == 0 && device->features().mapped_memory
                                            ? device->alloc_mapped<u32>(size)
                                            : device->alloc<u32>(size);
    const auto launch = [&] { stream->launch(scribble, Grid::cover(size), *buffer); };
    std::optional<Recording> recording = stream->capture(launch);
    // In half of the orders nothing is left, and the device closes.
    std::optional<Buffer<u32>> witness;
    if (order[1] < order[2]) witness = device->alloc<u32>(size);
    launch();
    recording->replay();
    if (witness) witness->copy_from(*buffer);
    launch();
    const std::function<void()> drop[] = {[&] { device.reset(); }, [&] { stream.reset(); },
                                          [&] { buffer.reset(); }, [&] { recording.reset(); }};
    for (const int next : order) drop[next]();
    if (witness) expect_each(*witness, [](u32) { return 100; });
  } while (std::ranges::next_permutation(order).found);
}

TEST_P(Stress, AGridMayHaveTheMostBlocks) {
  const Device device = open();
  const bool is_software = GetParam() == "cpu" || GetParam() == "emulator" ||
                           device.description().find("llvmpipe") != std::string::npos;
  if (is_software) GTEST_SKIP() << "it needs a GPU";
  const auto kernel = [](Slice<u32> seen) {
    const U32 from_end = block_count() - 1 - block_id();
    If (from_end % (1 << 20) == 0) seen[from_end >> 20] += block_id();
  };
  const u32 blocks = device.features().max_grid_extent[0];
  const auto seen = device.alloc<u32>((blocks >> 20) + 1);
  device.launch(kernel, Grid{.blocks = {blocks}, .threads = {1}}, seen);
  expect_each(seen, [&](u32 i) { return blocks - 1 - (i << 20); });
}

struct Footprint {
  i64 heap = static_cast<i64>(mallinfo2().uordblks + mallinfo2().hblkhd);
  i64 resident = [] {
    i64 pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
  }();
};

TEST_P(Stress, ManyLaunchesLeaveMemoryFlat) {
  const u32 launches = is_thorough() ? 1'000'000 : 100'000;
  const Device device = open();
  const Stream stream = device.stream();
  const Buffer<u32> values = device.alloc<u32>(1);
  // Nothing waits, but buffers and events come and go.
  const auto peak_over = [&](u32 count) {
    Footprint most;
    for (u32 i = 0; i < count; ++i) {
      stream.launch(add_times, Grid::cover(1), values, i % 2, 2U);
      if (i % 1000 != 0) continue;
      device.launch(increment, Grid::cover(1), device.alloc<u32>(1));
      stream.record();
      const Footprint now;
      most = {std::max(most.heap, now.heap), std::max(most.resident, now.resident)};
    }
    return most;
  };
  // Queues and batches grow to their full size at first.
  constexpr u32 first = 50'000;
  const Footprint early = peak_over(first);
  const Footprint late = peak_over(launches);
  constexpr i64 margin = 3 << 20;
  EXPECT_LT(late.heap - early.heap, margin);
  EXPECT_LT(late.resident - early.resident, 2 * margin);
  expect_holds(values, {first + launches});
  fmt::print("{} launches: the heap grew by {} bytes, resident memory by {}\n", launches,
             late.heap - early.heap, late.resident - early.resident);
}

}  // namespace
}  // namespace tessel::test
