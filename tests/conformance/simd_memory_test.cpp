// Moving Simd values to and from memory.

#include "conformance/simd_model.hpp"

namespace tessel::test {
namespace {

constexpr u32 size = 100;

template <class T, unsigned N>
auto loads(Slice<const T> in, U32 offset, U32 tail, Mask<N> mask, Simd<u8, N> indices) {
  const auto inside = mask && Simd<u32, N>::iota(tail) < size;
  return std::tuple(load<N>(in, offset), load(in, tail, inside, 7), load_tail<N>(in, tail, 9),
                    gather(in, indices % size),
                    gather(in, indices, mask && indices < size, Simd<T, N>::iota()));
}

template <class T, unsigned N>
void check_loads_of(const Device& device) {
  const auto model = [](const std::vector<T>& in, u32 offset, u32 tail,
                        const std::array<bool, N>& mask, const std::array<u8, N>& indices) {
    Expected out;
    out.lanes(N, [&](u32 i) { return in[offset + i]; });
    out.lanes(N, [&](u32 i) { return mask[i] && tail + i < size ? in[tail + i] : 7; });
    out.lanes(N, [&](u32 i) { return tail + i < size ? in[tail + i] : 9; });
    out.lanes(N, [&](u32 i) { return in[indices[i] % size]; });
    out.lanes(N, [&](u32 i) { return mask[i] && indices[i] < size ? in[indices[i]] : T(i); });
    return out;
  };
  expect_model(device, loads<T, N>, model, sequence<T>(size, 120), offsets_up_to(size - N),
               offsets_up_to(size + 9), random_lanes<bool, N>(1), random_lanes<u8, N>(2));
}

template <unsigned N>
void check_loads(const Device& device) {
  check_loads_of<u8, N>(device);
  check_loads_of<float, N>(device);
}
TESSEL_TEST_AT_EACH_WIDTH(Loads, check_loads)

template <class T, unsigned N>
void check_stores_of(const Device& device) {
  const auto stores = [](Slice<T> all, Simd<T, N> v, Mask<N> mask, Simd<u8, N> indices, U32 tail,
                         bool in_warp) {
    if (in_warp) check(warp_sum(U32(1)) > 0);
    const Slice<T> own = all.subslice(global_id() * size, size);
    store(own, tail % (size - N), v);
    store(own, 3, v + 1, mask);
    store_tail(own, tail, v + 2);
    scatter(own, indices, v + 3, indices < size && !mask);
  };
  const auto v = random_lanes<T, N>(3);
  const auto mask = random_lanes<bool, N>(4);
  const auto indices = random_lanes<u8, N>(5);
  const auto tail = offsets_up_to(size + 9);
  std::vector<T> expected(model_threads * size);
  for (u32 t = 0; t < model_threads; ++t) {
    const auto put = [&](const auto& place, const auto& is_set, T added) {
      for (u32 i = 0; i < N; ++i) {
        if (is_set(i) && place(i) < size)
          expected[t * size + place(i)] = static_cast<T>(v[t][i] + added);
      }
    };
    const auto always = [](u32) { return true; };
    put([&](u32 i) { return tail[t] % (size - N) + i; }, always, 0);
    put([&](u32 i) { return 3 + i; }, [&](u32 i) { return mask[t][i]; }, 1);
    put([&](u32 i) { return tail[t] + i; }, always, 2);
    put([&](u32 i) { return u32{indices[t][i]}; }, [&](u32 i) { return !mask[t][i]; }, 3);
  }
  for (const bool in_warp : {false, true}) {
    std::vector<T> all(expected.size());
    harness_map(device, stores, all, v, mask, indices, tail, in_warp);
    expect_lanes(Lanes(all), Lanes(expected), "", {}, SourceLocation::current());
  }
}

template <unsigned N>
void check_stores(const Device& device) {
  check_stores_of<u16, N>(device);
  check_stores_of<u64, N>(device);
}
TESSEL_TEST_AT_EACH_WIDTH(Stores, check_stores)

TEST_P(Conformance, VectorsPassThroughSharedMemoryAndBarriers) {
  const auto exchange = [](Simd<i32, 8> own) {
    Shared<i32> tile(8 * block_size());
    store(tile, 8 * thread_id(), own);
    barrier();
    const auto column = gather(tile, Simd<u32, 8>::iota(thread_id(), block_size()));
    const auto next = load_tail<8>(tile, 8 * thread_id() + 8, -1);
    barrier();
    scatter(tile, Simd<u32, 8>::iota(8 * thread_id() + 7, -1), own);
    barrier();
    return std::tuple(column, next, load(tile, 8 * thread_id(), own > 0, own));
  };
  const auto in = random_lanes<i32, 8>(6);
  const auto out = harness_block(device, model_threads, exchange, in);
  for (u32 t = 0; t < model_threads; ++t) {
    for (u32 i = 0; i < 8; ++i) {
      const u32 source = t + i * model_threads;
      EXPECT_EQ(std::get<0>(out[t])[i], in[source / 8][source % 8]);
      EXPECT_EQ(std::get<1>(out[t])[i], t + 1 < model_threads ? in[t + 1][i] : -1);
      EXPECT_EQ(std::get<2>(out[t])[i], in[t][in[t][i] > 0 ? 7 - i : i]);
    }
  }
}

TEST_P(Conformance, LanesMakeTheirOwnAtomicUpdates) {
  const auto tally = [](Slice<u32> counts, Slice<float> sums, Simd<u8, 11> bins, Mask<11> mask) {
    Shared<u32> local(16);
    If (thread_id() == 0) store(local, 0, Simd<u32, 16>());
    barrier();
    atomic_add(local, bins % 16, 1U, mask);
    atomic_add(sums, bins % 16, 0.5f, mask);
    barrier();
    If (thread_id() == 0) atomic_add(counts, Simd<u32, 16>::iota(), load<16>(local, 0));
  };
  const auto bins = random_lanes<u8, 11>(7);
  const auto mask = random_lanes<bool, 11>(8);
  std::vector<u32> counts(16);
  std::vector<float> sums(16);
  harness_block(device, model_threads, tally, counts, sums, bins, mask);
  std::vector<u32> expected(16);
  for (u32 i = 0; i < 11 * model_threads; ++i)
    expected[bins[i / 11][i % 11] % 16] += mask[i / 11][i % 11] ? 1U : 0U;
  EXPECT_EQ(counts, expected);
  EXPECT_EQ(sums, tabulate<float>(16, [&](u32 i) { return expected[i] * 0.5; }));
}

TEST_P(Conformance, LaneAtomicsGiveTheOldValuesInOrder) {
  const auto update = [](Slice<i32> s) {
    const Simd<u32, 5> at(0, 1, 0, 9, 1);
    const Mask<5> mask = at < 2;
    const Simd<i32, 5> v(1, 2, 4, 8, 16);
    return std::vector<Simd<i32, 5>>{atomic_add(s, at, v, mask),
                                     atomic_sub(s, at, 1, mask),
                                     atomic_max(s, at, 2 * v, mask),
                                     atomic_min(s, at, 7, mask),
                                     atomic_and(s, at, 6, mask),
                                     atomic_or(s, at, v, mask),
                                     atomic_xor(s, at, 1, mask),
                                     atomic_exchange(s, at, v, mask),
                                     atomic_compare_exchange(s, at, 4, -v, mask),
                                     (atomic_store(s, at, v, at == 1), atomic_load(s, at, mask))};
  };
  std::vector<i32> cells = {0, 0};
  const std::vector<std::array<i32, 5>> expected = {
      {0, 0, 1, 0, 2},    {5, 18, 4, 0, 17},  {3, 16, 3, 0, 16}, {8, 32, 7, 0, 7},
      {7, 7, 6, 0, 6},    {6, 6, 7, 0, 6},    {7, 22, 6, 0, 23}, {7, 22, 1, 0, 2},
      {4, 16, -1, 0, 16}, {-1, 16, -1, 0, 16}};
  EXPECT_EQ(harness(device, update, cells), expected);
}

TEST_P(Conformance, ALaneOutOfBoundsIsAnErrorAndNoneIsStored) {
  const auto out = device.alloc<i32>(10);
  const auto block = [](Slice<i32> s, I64 offset) {
    mark_next_line();
    store(s, offset, Simd<i32, 8>(1));
  };
  for (const i64 offset : {i64{3}, i64{-1}, i64{1} << 32}) {
    expect_error<KernelError>([&] { harness(device, block, out, offset); },
                              {marked_line, "8 lanes", "10"});
  }
  const auto masked = [](Slice<i32> s, U32 lanes) {
    store(s, 4, Simd<i32, 8>(1), Simd<u32, 8>::iota() < lanes);
  };
  expect_error<KernelError>([&] { harness(device, masked, out, 7); }, {"from index 4", "10"});
  const auto spread = [](Slice<i32> s, I32 step) { scatter(s, Simd<i32, 8>::iota(0, step), 1); };
  expect_error<KernelError>([&] { harness(device, spread, out, 2); }, {"index 10 in lane 5"});
  expect_error<KernelError>([&] { harness(device, spread, out, -1); }, {"index -1 in lane 1"});
  expect_each(out, [](u32) { return 0; });
  harness(device, masked, out, 6);
  expect_each(out, [](u32 i) { return i >= 4; });
}

}  // namespace
}  // namespace tessel::test
