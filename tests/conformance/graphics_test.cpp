// What graphics APIs make hard: their limits, their bindings, and threads that part.

#include "support/elementwise.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

TEST_P(Conformance, AGridMayPassTheDispatchLimit) {
  const auto kernel = [](Slice<u32> out, Axis axis) {
    out[block_id(axis)] += block_id(axis) + block_count(axis);
  };
  constexpr u32 count = 70'000;
  for (const Axis axis : {Axis::x, Axis::y, Axis::z}) {
    const u32 most = device.features().max_grid_extent[static_cast<int>(axis)];
    if (!has_or_skip(most >= count, "grids so long on every axis")) continue;
    const auto along = [&](Axis other) { return other == axis ? count : 1; };
    const auto out = device.alloc<u32>(count);
    const Grid grid{.blocks = {along(Axis::x), along(Axis::y), along(Axis::z)}};
    device.launch(kernel, grid, out, axis);
    expect_each(out, [](u32 i) { return i + count; });
    if (axis != Axis::x) continue;
    device.launch(kernel, grid, out.view(0, count - 1), axis);
    expect_error<KernelError>([&] { device.sync(); }, {"block (69999, 0, 0)"});
  }
}

TEST_P(Conformance, SlicesOfOneBufferMayHaveAnyTypesAndOffsets) {
  const auto kernel = [](Slice<const u8> bytes, Slice<u16> halves, Slice<const float> floats) {
    halves[global_id()] = bytes[global_id()] + cast<u32>(floats[global_id()]);
  };
  const auto whole = device.upload(sequence<u8>(256));
  const auto floats = whole.view(132, 80).as<float>();
  floats.fill(1000);
  const auto halves = whole.view(50, 40).as<u16>();
  device.launch(kernel, Grid::cover(20), whole.view(3, 20), halves, floats);
  expect_each(halves, [](u32 i) { return 1003 + i; });
  expect_each(whole.view(0, 50), [](u32 i) { return i; });
  expect_each(whole.view(90, 42), [](u32 i) { return 90 + i; });
}

TEST_P(Conformance, ALaunchMayHaveManyScalars) {
  const auto kernel = [](Slice<u64> out, const std::vector<U64>& values) {
    for (u32 i = 0; i < values.size(); ++i) out[i] = values[i];
  };
  const auto out = device.alloc<u64>(100);
  for (const u64 step : {u64{3}, u64{1} << 40}) {
    const std::vector<u64> values = tabulate<u64>(100, [&](u32 i) { return i * step; });
    device.launch(kernel, one_block(1), out, values);
    expect_holds(out, values);
  }
}

TEST_P(Conformance, EachThreadOfALargeGridHasItsOwnLargeArray) {
  const auto kernel = [](Slice<u32> out, U32 one) {
    Array<u32> own(features().max_private_bytes / 4, uninitialized);
    const U32 i = block_id(Axis::y) * block_count() * block_size() + global_id();
    own[i % 100 * one] = i;
    barrier();
    out[i] = own[i % 100];
  };
  const auto out = device.alloc<u32>(70 * 2 * 64);
  device.launch(kernel, Grid{.blocks = {70, 2}, .threads = {64}}, out, 1);
  expect_each(out, [](u32 i) { return i; });
}

TEST_P(Conformance, ALongLoopIsRunToItsEndOrReported) {
  const auto kernel = [](Slice<u32> out, U32 rounds, bool exits) {
    U32 x = thread_id();
    For (round, 0, rounds) x = x * 3 + round;
    out[thread_id()] = x;
    if (exits)
      If (x != 5) Exit();
    out[thread_id()] = x;
  };
  const auto out = device.alloc<u32>(3);
  for (const u32 rounds : {60'000U, 1'000'000U}) {
    for (const bool exits : {false, true}) {
      device.launch(kernel, one_block(3), out, rounds, exits);
      const u64 limit = device.features().max_loop_iterations;
      try {
        expect_each(out, [&](u32 x) {
          for (u32 round = 0; round < rounds; ++round) x = x * 3 + round;
          return x;
        });
      } catch (const KernelError& error) {
        EXPECT_GT(rounds, limit);
        expect_mentions(error.what(), {with_separators(limit)});
      }
    }
  }
}

TEST_P(Conformance, AWarpThatHasExitedDoesNotHoldUpOrLeaveALaterLoop) {
  const auto kernel = [](Slice<u32> out, U32 rounds) {
    If (thread_id() >= 32) Exit();
    U32 x = 1;
    U32 count = 0;
    For (round, 0u, rounds) {
      x = warp_max(x) + 1;
      count += 1u;
    }
    For (round, 0u, count) {
      barrier();
      x += 2;
    }
    out[thread_id()] = x;
  };
  const auto out = device.alloc<u32>(32);
  device.launch(kernel, one_block(96), out, 100);
  expect_each(out, [](u32) { return 301; });
}

TEST_P(Conformance, ALongLoopOfThreadsThatExitIsRunOrReported) {
  const auto kernel = [](Slice<u32> out, U32 own_rounds, U32 shared_rounds) {
    U32 x = 0;
    If (thread_id() >= 32) {
      For (round, 0u, own_rounds) x = x * 3 + round;
      out[1] = x;
      Exit();
    }
    For (round, 0u, shared_rounds) {
      barrier();
      x += 1;
    }
    If (thread_id() == 0) out[0] = x;
  };
  const auto out = device.alloc<u32>(2);
  device.launch(kernel, one_block(33), out, 60'000, 10'000);
  try {
    EXPECT_EQ(out.read()[0], 10'000U);
  } catch (const KernelError& error) {
    expect_mentions(error.what(), {with_separators(device.features().max_loop_iterations)});
  }
}

TEST_P(Conformance, ALoopWithABarrierEndsWhenAllItsThreadsHave) {
  const auto kernel = [](Slice<u32> out, U32 never) {
    For (round, 0u, never) {
      out[round * block_size() + thread_id()] = round;
      barrier();
    }
  };
  const auto out = device.alloc<u32>(3 * 40);
  device.launch(kernel, one_block(40), out, ~0U);
  expect_error<KernelError>([&] { device.sync(); }, {"120"});
  expect_each(out, [](u32 i) { return i / 40; });
}

TEST_P(Conformance, ABufferPastTheLimitIsRefused) {
  const Features& features = device.features();
  const std::size_t limit = std::min(features.max_buffer_bytes, features.memory_bytes);
  expect_error<OutOfMemory>([&] { device.alloc_uninitialized<u8>(limit + 1); },
                            {with_separators(limit + 1), with_separators(limit)});
  expect_device_works();
}

TEST_P(Conformance, AConstantIndexMayLiePastAnyBuffer) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> out) {
    out[0] = reduce_sum(load_tail<4>(in, 4294967293U));
  };
  const auto out = device.upload<u32>({7});
  device.launch(kernel, one_block(1), device.upload(sequence<u32>(8)), out);
  expect_holds(out, {0});
}

// The rest have the shapes for which NVIDIA's Vulkan compiler has known faults.

TEST_P(Conformance, ALoopOfTwoConditionsMayHoldAWarpOperation) {
  const auto kernel = [](Slice<u32> out, U32 rounds, U64 bound) {
    U32 round = 0;
    While (round < rounds && bound <= 6U) {
      ++round;
      For (i, 0U, thread_id()) out[thread_id()] = popcount(warp_ballot(i < 100U));
    }
  };
  const auto out = device.alloc<u32>(4);
  device.launch(kernel, one_block(4), out, 2, 3);
  expect_holds(out, {0, 3, 2, 1});
}

TEST_P(Conformance, AReductionInALoopTakesNoOtherCondition) {
  const auto kernel = [](Slice<u32> out, U32 rounds) {
    U32 most = 0;
    For (i, 0U, rounds) {
      most = warp_max(thread_id() + i);
      If (thread_id() == 0U) out[4] = i;
    }
    out[thread_id()] = most;
  };
  const auto out = device.alloc<u32>(5);
  device.launch(kernel, one_block(4), out, 3);
  expect_holds(out, {5, 5, 5, 5, 2});
}

TEST_P(Conformance, ACheckOfAMaskedGatherLetsItsThreadGoOn) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> out, U32 number) {
    gather(in, Simd<u32, 2>(0U), Simd<u32, 2>(number) % 3U <= 1U);
    out[0] = warp_exclusive_max(U64(0));
  };
  const auto out = device.upload<u32>({3});
  device.launch(kernel, one_block(1), device.alloc<u32>(4), out, 6);
  expect_holds(out, {0});
}

TEST_P(Conformance, AProductMayTakeOneBitOfAWideNumber) {
  const auto times_bit = [](U64 x, U32 factor) { return (cast<u32>(x) & 1U) * factor; };
  EXPECT_EQ(elementwise<u32>(device, times_bit, std::vector<u64>{0, ~u64{1}, 1},
                             std::vector<u32>{5, 6, 7}),
            (std::vector<u32>{0, 0, 7}));
}

template <class From, class To>
void expect_exchanged_bytes(const Device& device) {
  SCOPED_TRACE(testing::Message() << "from " << sizeof(From) << " bytes to " << sizeof(To));
  const auto kernel = [](Slice<const From> in, Slice<To> out, int form) {
    const U32 i = global_id();
    const U16 x = in[i];
    if (form == 0) out[i] = byteswap(x);
    if (form == 1) out[i] = rotl(x, 8);
    if (form == 2) out[i] = cast<u16>((x << 8 | x >> 8) + 1) - 1;
    if (form == 3) out[i] = cast<u8>(in[i]) << 8 | cast<u8>(in[i] >> 8);
    if (form == 4) {
      const auto bytes = load<2>(in.template as<u8>(), u32{sizeof(From)} * i);
      store(out.template as<u8>(), u32{sizeof(To)} * i, Simd<u8, 2>(bytes[1], bytes[0]));
    }
  };
  const auto in = device.upload(tabulate<From>(100, [](u32 i) { return 0x56781234 + 0x101 * i; }));
  for (const int form : {0, 1, 2, 3, 4}) {
    const auto out = device.alloc<To>(100);
    device.launch(kernel, Grid::cover(100), in, out, form);
    expect_each(out, [](u32 i) { return 0x3412 + 0x101 * i; }, "in form " + std::to_string(form));
  }
}

TEST_P(Conformance, TheBytesOfAHalfWordMayBeExchanged) {
  expect_exchanged_bytes<u16, u16>(device);
  expect_exchanged_bytes<u16, u32>(device);
  expect_exchanged_bytes<u32, u16>(device);
  expect_exchanged_bytes<u32, u32>(device);
}

TEST_P(Conformance, AViewOfWideZerosMayBeCompressed) {
  const auto kernel = [](Slice<i32> out) {
    Array<i32> own(18);
    Simd<u64, 8> wide;
    strided<4, 2>(wide, 0U) =
        cast<u64>(dot4(cast<u8>(gather(own, Simd<u32, 16>(0U))), Simd<u8, 16>(1)));
    const auto is_first = Simd<i64, 5>(0) == Simd<i64, 5>(cast<i64>(thread_id()));
    scatter(own, Simd<u32, 5>::iota(thread_id(), 4) % 3U,
            compress(cast<i32>(strided<5>(wide, block_id())), is_first));
    out[thread_id()] = 1;
  };
  const auto out = device.alloc<i32>(16);
  device.launch(kernel, one_block(16).with(Math::strict), out);
  expect_each(out, [](u32) { return 1; });
}

TEST_P(Conformance, AnIndexOfAnArrayMayBeTheRemainderOfALargeSum) {
  const auto kernel = [](Slice<Half> out) {
    const U32 y = thread_id(Axis::y);
    const U32 i = block_id() * 35 + y * 7 + thread_id();
    Array<float> own(9);
    own[(3582195642U + y) % 9U] = 1;
    out[34U - i] = Half(1) / (min(Half(1), cast<Half>(i)) + Half(0));
    out[34U - i] = cast<Half>(own[0U]);
  };
  const auto out = device.alloc<Half>(35);
  device.launch(kernel, one_block(7, 5).with(Math::strict), out);
  expect_each(out, [](u32 i) { return Half(i >= 28); });
}

TEST_P(Conformance, TwoSumsMayShareAShiftedArgument) {
  const auto kernel = [](Slice<i32> s, Slice<const u16> halves, U32 n) {
    const I32 t = thread_id();
    const I32 top = n >> 31;
    const I32 loaded = s[t] + halves[t];
    s[t] = max(t, top - t) * 1000 + max(loaded, top - loaded) + halves[t + 1];
  };
  const auto s = device.upload<i32>({-7, 5, -90});
  device.launch(kernel, one_block(3), s, device.alloc<u16>(4), 1U << 31);
  expect_holds(s, {1008, 1005, 2091});
}

}  // namespace
}  // namespace tessel::test
