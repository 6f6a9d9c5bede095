// Loops in which a block's threads work together, over blocks of few and of many warps.
#include <array>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 block_sizes[] = {24, 70, 96, 256};

TEST_P(Conformance, NestedBarrierLoopsCarrySwapBreakAndExit) {
  const auto kernel = [](Slice<u32> out, U32 rounds) {
    const U32 t = thread_id();
    Shared<u32> ring(block_size());
    U32 a = t, b = 1, sum = 0, twin = 0, position = t, step = 0;
    For (round, 0u, rounds) {
      While (step < 3 * round) {
        ring[t] = a;
        barrier();
        const U32 before = sum;
        sum = 3 * sum + ring[t ^ 1];
        barrier();
        twin = sum;
        std::swap(a, b);
        If (++step % 4 == 0) Break();
        a += before + position;
      }
      position += block_size();
      out[t] = a + 3 * b + 5 * sum + 7 * twin + position;
      If (t / 2 % 11 == round || t / 32 == round) Exit();
    }
  };
  for (const u32 size : block_sizes) {
    struct Thread {
      u32 a, b = 1, sum = 0, position = a;
    };
    std::vector<Thread> threads;
    for (u32 t = 0; t < size; ++t) threads.push_back({t});
    std::vector<u32> expected(size);
    for (u32 round = 0, step = 0; round < 6; ++round) {
      for (bool goes_on = true; goes_on && step < 3 * round;) {
        goes_on = ++step % 4 != 0;
        const std::vector<Thread> old = threads;
        for (u32 t = 0; t < size; ++t) {
          const auto [a, b, sum, position] = old[t];
          threads[t] = {goes_on ? b + sum + position : b, a, 3 * sum + old[t ^ 1].a, position};
        }
      }
      for (u32 t = 0; t < size; ++t) {
        auto& [a, b, sum, position] = threads[t];
        position += size;
        if (round <= std::min(t / 2 % 11, t / 32)) expected[t] = a + 3 * b + 12 * sum + position;
      }
    }
    const auto out = device.alloc<u32>(size);
    device.launch(kernel, one_block(size), out, 6);
    expect_holds(out, expected);
  }
}

TEST_P(Conformance, ALoopsUpdatesOfSharedMemoryAllLandThoughThreadsLeaveIt) {
  static constexpr u32 bins = 13, rounds = 40;
  const auto kernel = [](Slice<u32> out, U32 count) {
    const U32 t = thread_id();
    Shared<u32> sums(bins + 2), most(bins);
    If (t < bins) sums[t + 2] = most[t] = 0;
    barrier();
    For (k, 0u, count) {
      If ((t + k) % 3 != 0) atomic_add(sums[t * k % bins + 2], t);
      For (j, 0u, t % 3) atomic_max(most[(t + j) % bins], t + k);
      If (t >= bins && k == t / 4) Exit();
      If (k == 30 + t % 16) Break();
    }
    barrier();
    If (t < bins) out[t] = sums[t + 2] * 1024 + most[t];
  };
  for (const u32 size : block_sizes) {
    std::array<u32, bins> sums = {}, most = {};
    for (u32 t = 0; t < size; ++t) {
      for (u32 k = 0; k < rounds && k <= 30 + t % 16 && (t < bins || k <= t / 4); ++k) {
        if ((t + k) % 3 != 0) sums[t * k % bins] += t;
        for (u32 j = 0; j < t % 3; ++j) {
          most[(t + j) % bins] = std::max(most[(t + j) % bins], t + k);
        }
      }
    }
    const auto out = device.alloc<u32>(bins);
    device.launch(kernel, one_block(size), out, rounds);
    expect_each(out, [&](u32 i) { return sums[i] * 1024 + most[i]; });
  }
}

// A loop that may be waiting for another thread ends when one fails, but only in its own launch.
TEST_P(Conformance, AFailedLaunchDoesNotCutShortTheLoopsOfALaterOne) {
  const auto kernel = [](Slice<u32> counters, U32 index, U32 limit) {
    While (atomic_add(counters[index * index % 7], 1) + 1 < limit) {
    }
  };
  const auto small = device.alloc<u32>(1);
  const auto large = device.alloc<u32>(3);
  device.launch(kernel, one_block(1), small, 3, 50);
  device.launch(kernel, one_block(1), large, 3, 50);
  device.launch(
      [](Slice<u32> s, U32 limit) {
        While (atomic_add(s[s[1]], 1) + 1 < limit) s[1] = 0;
      },
      one_block(1), large, 60);
  expect_error<KernelError>([&] { device.sync(); }, {"out of bounds"});
  expect_holds(large, {60, 0, 50});
}

TEST_P(Conformance, AThreadThatFailsFreesThoseThatWaitForItEvenAfterAnEarlierFailure) {
  const auto kernel = [](Slice<u32> lock, Slice<u32> out) {
    While (Bool(true)) {
      If (atomic_exchange(lock[0], 1, MemoryOrder::acquire) == 0) {
        out[thread_id() + 1] += 1;
        atomic_store(lock[0], 0, MemoryOrder::release);
        Break();
      }
    }
  };
  const auto out = device.alloc<u32>(1);
  for (int launch = 0; launch < 2; ++launch) {
    device.launch(kernel, {.blocks = {3}, .threads = {70}}, device.alloc<u32>(1), out);
  }
  expect_error<KernelError>([&] { device.sync(); }, {"out of bounds"});
}

TEST_P(Conformance, AVeryLongKernelWithManyConstantsCrossesABarrier) {
  constexpr u32 steps = 7500;
  const auto kernel = [](Slice<u32> out) {
    const Shared<u32> shared(block_size());
    U32 x = global_id();
    for (u32 i = 0; i < steps; ++i) x = (x ^ i % 500) + 1;
    shared[thread_id()] = x;
    barrier();
    out[global_id()] = shared[thread_id() ^ 1];
  };
  if (!has_or_skip(device.name().starts_with("cpu"), "cuts of long code")) return;
  const auto out = device.alloc<u32>(512);
  device.launch(kernel, Grid{.blocks = {2}, .threads = {256}}, out);
  expect_each(out, [](u32 thread) {
    u32 x = thread ^ 1;
    for (u32 i = 0; i < steps; ++i) x = (x ^ i % 500) + 1;
    return x;
  });
}

}  // namespace
}  // namespace tessel::test
