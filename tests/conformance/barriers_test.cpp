// Shared memory and barriers.
#include <array>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

U32 linear_thread() {
  return (thread_id(Axis::z) * block_size(Axis::y) + thread_id(Axis::y)) * block_size(Axis::x) +
         thread_id();
}

TEST_P(Conformance, EachBlockHasItsOwnSharedMemory) {
  const auto kernel = [](Slice<u32> out) {
    const U32 t = linear_thread();
    Shared<u32> shared(block_size());
    shared[t] = block_id() * 10'000 + t;
    barrier();
    out[block_id() * block_size() + t] = shared[(t + 1) % block_size()];
  };
  for (const auto& [x, y, z] : std::vector<std::array<u32, 3>>{
           {1, 1, 1}, {5, 1, 1}, {64, 1, 1}, {77, 1, 1}, {1024, 1, 1}, {9, 7, 1}, {3, 4, 5}}) {
    const u32 size = x * y * z;
    SCOPED_TRACE(size);
    const auto out = device.alloc<u32>(64 * size);
    device.launch(kernel, Grid{.blocks = {64}, .threads = {x, y, z}}, out);
    expect_each(out, [&](u32 i) { return i / size * 10'000 + (i + 1) % size; });
  }
}

template <class T>
void expect_values_to_live(const Device& device) {
  const auto kernel = [](Slice<T> out) {
    const U32 t = thread_id();
    Shared<u8> bytes(block_size());
    Shared<T> quarters(block_size());
    Shared<Half> halves(block_size());
    const Shared<Half> same_halves = halves;
    Array<u32> own(7);
    own[t % 7] = t;
    const Bool odd = out[t] > 0;
    const U64 wide = cast<u64>(out[t]) << 40;
    const F16 half = out[t] / 2;
    const Slice<T> mine = out.subslice(t, 1);
    bytes[t] = t;
    quarters[t] = T(0.25) * t;
    halves[t] = 2 * t;
    barrier();
    const U32 other = block_size() - 1 - t;
    mine[0] = quarters[other] + bytes[other] + same_halves[other] + own[t % 7] + odd +
              (wide >> 30) + half;
  };
  const auto out = device.upload(tabulate<T>(75, [](u32 t) { return t % 2; }));
  device.launch(kernel, one_block(75), out);
  expect_each(out, [](u32 t) { return 3.25 * (74 - t) + t + t % 2 * (1.5 + 0x1p10); });
}

TEST_P(Conformance, ValuesOfEveryKindLiveAcrossABarrier) {
  expect_values_to_live<float>(device);
  if (offers<double>(device)) expect_values_to_live<double>(device);
}

TEST_P(Conformance, ALoadIsRepeatedAfterABarrier) {
  const auto kernel = [](Slice<u32> global, Slice<u32> out) {
    const U32 t = thread_id();
    Shared<u32> shared(1);
    For (round, 0u, 3u) {
      If (t == 69 - round) {
        shared[0] = round + 1;
        global[0] = round + 1;
      }
      barrier();
      out[t] = out[t] * 100 + shared[0] * 10 + global[0];
      barrier();
    }
  };
  const auto out = device.alloc<u32>(70);
  device.launch(kernel, one_block(70), device.alloc<u32>(1), out);
  expect_each(out, [](u32) { return 112'233; });
}

TEST_P(Conformance, ThreadsThatHaveExitedCountAsArrived) {
  const auto kernel = [](Slice<u32> sums) {
    const U32 t = thread_id();
    Shared<u32> partial(block_size());
    partial[t] = global_id();
    U32 stride = 128;
    While (stride > 0) {
      barrier();
      If (t >= stride) Exit();
      partial[t] += partial.get_or(t + stride, 0);
      stride /= 2;
    }
    sums[block_id()] += partial[0];
  };
  for (const u32 size : {256u, 201u, 3u}) {
    const auto sums = device.alloc<u32>(5);
    device.launch(kernel, Grid{.blocks = {5}, .threads = {size}}, sums);
    expect_each(sums, [&](u32 b) { return b * size * size + size * (size - 1) / 2; });
  }
}

TEST_P(Conformance, TheFirstThreadsOrAllOfThemMayExitBeforeABarrier) {
  const auto kernel = [](Slice<u32> out, U32 rounds) {
    const U32 t = thread_id();
    If (t < 40 * block_id() || t % 2 == 0) Exit();
    Shared<u32> shared(block_size());
    U32 value = t;
    For (round, 0u, rounds) {
      shared[t] = value;
      barrier();
      value = shared[t ^ 2] + 1;
      barrier();
    }
    out[global_id()] = value;
  };
  const auto out = device.alloc<u32>(400);
  device.launch(kernel, Grid{.blocks = {4}, .threads = {100}}, out, 3);
  expect_each(out,
              [](u32 i) { return i % 100 < i / 100 * 40 || i % 2 == 0 ? 0 : (i % 100 ^ 2) + 3; });
}

TEST_P(Conformance, ALoopWithABarrierEndsWhenItsLastThreadExits) {
  const auto kernel = [](Slice<u32> out) {
    While (true) {
      barrier();
      If (++out[thread_id()] > thread_id() % 9) Exit();
    }
  };
  const auto out = device.alloc<u32>(50);
  device.launch(kernel, one_block(50), out);
  expect_each(out, [](u32 t) { return t % 9 + 1; });
}

/// Passes each thread's value to the thread before it.
void rotate(U32& value) {
  Shared<u32> shared(block_size());
  shared[thread_id()] = value;
  barrier();
  value = shared[(thread_id() + 1) % block_size()];
  barrier();
}

TEST_P(Conformance, BarriersNestInUniformControlFlow) {
  const auto kernel = [](Slice<u32> out, U32 rounds) {
    U32 value = thread_id();
    For (i, 0u, rounds + block_id()) {
      If (i == 1) Continue();
      If (block_id() % 2 == 0) {
        For (j, 0u, i) rotate(value);
      } else {
        Unroll (j, 0u, 3u) {
          If (j == i) Break();
          rotate(value);
        }
      }
      If (i == 5) Break();
    }
    Returning([&] {
      If (block_id() == 2) Return();
      rotate(value);
    });
    out[global_id()] = value;
  };
  const auto out = device.alloc<u32>(6 * 45);
  device.launch(kernel, Grid{.blocks = {6}, .threads = {45}}, out, 3);
  const u32 rotations[] = {3, 6, 9, 12, 15, 12};
  expect_each(out, [&](u32 i) { return (i + rotations[i / 45]) % 45; });
}

TEST_P(Conformance, BlockUniformVouchesForAValue) {
  const auto kernel = [](Slice<u32> out) {
    U32 value = thread_id();
    For (i, 0u, block_uniform(out[global_id()])) rotate(value);
    out[global_id()] = value;
  };
  const auto out = device.upload(tabulate<u32>(3 * 50, [](u32 i) { return i / 50 * 2; }));
  device.launch(kernel, Grid{.blocks = {3}, .threads = {50}}, out);
  expect_each(out, [](u32 i) { return (i + i / 50 * 2) % 50; });
}

TEST_P(Conformance, ATileIsTransposedThroughSharedMemory) {
  const auto kernel = [](Tensor<const u32> in, Tensor<u32> out) {
    const U32 x = thread_id();
    const U32 y = thread_id(Axis::y);
    Shared<u32> tile(16 * 17);
    If (global_id() < in.shape(1) && global_id(Axis::y) < in.shape(0)) {
      tile[y * 17 + x] = in(global_id(Axis::y), global_id());
    }
    barrier();
    const U32 row = block_id() * 16 + y;
    const U32 column = block_id(Axis::y) * 16 + x;
    If (row < out.shape(0) && column < out.shape(1)) out(row, column) = tile[x * 17 + y];
  };
  const auto out = device.alloc<u32>(41 * 23);
  device.launch(kernel, Grid{.blocks = {3, 2}, .threads = {16, 16}},
                device.upload(sequence<u32>(23 * 41)).tensor({23, 41}), out.tensor({41, 23}));
  expect_each(out, [](u32 i) { return i % 23 * 41 + i / 23; });
}

TEST_P(Conformance, AllTheSharedMemoryCanBeUsed) {
  const auto kernel = [](Slice<u32> out) {
    Shared<u32> shared(features().max_shared_bytes / 4);
    For (i, thread_id(), shared.size(), block_size()) shared[i] = i;
    barrier();
    out[global_id()] = shared[shared.size() - 1 - thread_id()];
  };
  const auto out = device.alloc<u32>(128);
  device.launch(kernel, Grid{.blocks = {2}, .threads = {64}}, out);
  expect_each(out, [&](u32 i) { return device.features().max_shared_bytes / 4 - 1 - i % 64; });
}

TEST_P(Conformance, ABarrierThatSomeThreadsMayMissIsRefused) {
  const auto kernel = [](Slice<u32> s, int form) {
    const auto wait = [] {
      mark_next_line();
      barrier();
    };
    if (form == 0) {
      If (thread_id() < 5) wait();
    } else if (form == 1) {
      For (i, 0u, s[thread_id()]) wait();
    } else if (form == 2) {
      For (i, 0u, 4u) {
        wait();
        If (thread_id() == i) Break();
      }
    } else if (form == 3) {
      For (i, 0u, 4u) {
        If (lane_id() == i) Continue();
        wait();
      }
    } else if (form == 4) {
      U32 flag = 0;
      If (warp_id() == 0) flag = 1;
      If (flag) wait();
    } else if (form == 5) {
      Returning([&] {
        If (global_id() > 3) Return();
        wait();
      });
    } else {
      If (warp_any(s[thread_id()] > 0)) wait();
    }
    s[thread_id()] = 1;
  };
  const auto s = device.alloc<u32>(128);
  for (int form = 0; form < 7; ++form) {
    SCOPED_TRACE(form);
    expect_error<TraceError>([&] { device.launch(kernel, one_block(128), s, form); },
                             {marked_line, "block_uniform"});
  }
  expect_each(s, [](u32) { return 0; });
}

}  // namespace
}  // namespace tessel::test
