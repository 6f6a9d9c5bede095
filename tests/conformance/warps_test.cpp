#include <bit>
#include <limits>

#include "reference.hpp"

namespace tessel::test {
namespace {

using namespace reference;

/// How the threads that take no part are kept out.
enum class Masking { none, branch, exit };

/// One block, and which of its threads are active.
struct Block {
  u32 threads;
  Masking masking;
  u32 warp;

  bool active(u32 t) const { return t < threads && (masking == Masking::none || !left_out(t)); }

  /// Lane 0 and a whole group of four are among them.
  template <class T>
  static decltype(T() == 0) left_out(const T& t) {
    return t % 3 == 0 || t / 4 == 5;
  }
};

std::vector<Block> blocks(const Device& device) {
  const u32 warp = device.features().warp_size;
  return {{64, Masking::none, warp},
          {75, Masking::none, warp},
          {1, Masking::none, warp},
          {75, Masking::branch, warp},
          {64, Masking::exit, warp}};
}

std::string describe(const Block& block, u32 width) {
  return std::to_string(block.threads) + " threads, masking " +
         std::to_string(static_cast<int>(block.masking)) + ", width " + std::to_string(width);
}

void masked(Masking masking, const std::function<void()>& body) {
  if (masking == Masking::branch) {
    If (!Block::left_out(thread_id())) body();
    return;
  }
  if (masking == Masking::exit) {
    If (Block::left_out(thread_id())) Exit();
  }
  body();
}

/// Small, and mostly 1 or -1, so that sums and products are exact in any order and any type.
template <class T>
T sample(u32 t) {
  constexpr int values[] = {1, -1, 1, 2, -1, 1, 1, -2, 1, -1, -1};
  return static_cast<T>(values[t % 11]);
}

constexpr std::size_t collective_count = 12;

template <class T>
void collectives(Slice<const T> in, Columns<T> out, Masking masking, std::vector<u32> widths) {
  masked(masking, [&] {
    const Val<T> x = in[thread_id()];
    auto column = out.begin();
    for (const u32 w : widths) {
      const std::vector<Val<T>> results{
          warp_sum(x, w),     warp_inclusive_sum(x, w),     warp_exclusive_sum(x, w),
          warp_product(x, w), warp_inclusive_product(x, w), warp_exclusive_product(x, w),
          warp_min(x, w),     warp_inclusive_min(x, w),     warp_exclusive_min(x, w),
          warp_max(x, w),     warp_inclusive_max(x, w),     warp_exclusive_max(x, w)};
      for (const Val<T>& result : results) (*column++)[thread_id()] = result;
    }
  });
}

/// The smallest and the largest value: the infinities, for a float.
template <class T>
T extreme(int sign) {
  return convert<T>(sign * std::numeric_limits<double>::infinity());
}

/// `which` counts through the list in `collectives`.
template <class T>
T host_collective(const Block& block, std::size_t which, u32 width, u32 t) {
  if (!block.active(t)) return 0;
  const std::pair<T (*)(T, T), T> rules[] = {
      {add<T>, 0}, {multiply<T>, 1}, {minimum<T>, extreme<T>(1)}, {maximum<T>, extreme<T>(-1)}};
  const u32 first = t / width * width;
  const u32 ends[] = {first + width, t + 1, t};
  auto [combine, result] = rules[which / 3];
  for (u32 lane = first; lane < ends[which % 3]; ++lane) {
    if (block.active(lane)) result = combine(result, sample<T>(lane));
  }
  return result;
}

template <class T>
void expect_collectives(const Device& device, const Block& block, const std::vector<u32>& widths) {
  const auto out = columns<T>(device, collective_count * widths.size(), block.threads);
  device.launch(collectives<T>, one_block(block.threads),
                device.upload(tabulate<T>(block.threads, sample<T>)), out, block.masking, widths);
  for (std::size_t column = 0; column < out.size(); ++column) {
    const u32 width = widths[column / collective_count];
    const std::size_t which = column % collective_count;
    // The sign of a sum of zero is left open.
    const std::vector<T> values = out[column].read();
    const auto actual = tabulate<T>(block.threads, [&](u32 t) { return values[t] + 0; });
    const auto expected = tabulate<T>(
        block.threads, [&](u32 t) { return host_collective<T>(block, which, width, t); });
    expect_lanes(Lanes(actual), Lanes(expected),
                 "collective " + std::to_string(which) + ", " + describe(block, width), {},
                 SourceLocation::current());
  }
}

TEST_P(Conformance, WarpCollectivesCoverTheActiveLanes) {
  for (const Block& block : blocks(device)) {
    expect_collectives<i32>(device, block, {block.warp, 4});
    expect_collectives<i32>(device, block, {1});
    expect_collectives<float>(device, block, {block.warp, block.warp / 2});
  }
}

TEST_P(Conformance, WarpCollectivesTakeEveryType) {
  const u32 warp = device.features().warp_size;
  for (const Block& block : {Block{64, Masking::none, warp}, Block{75, Masking::branch, warp}}) {
    expect_collectives<i8>(device, block, {warp});
    expect_collectives<u16>(device, block, {2});
    expect_collectives<u32>(device, block, {warp});
    expect_collectives<i64>(device, block, {warp});
    expect_collectives<u64>(device, block, {8});
    expect_collectives<Half>(device, block, {warp});
    expect_collectives<BFloat16>(device, block, {4});
    if (offers<double>(device)) expect_collectives<double>(device, block, {warp});
  }
}

template <class T>
void shuffles(Slice<const T> in, Columns<T> out, Masking masking, u32 width, U32 three) {
  // All threads have a value, so that the 0 from an inactive lane is no accident.
  const Val<T> x = in[thread_id()];
  masked(masking, [&] {
    const std::vector<Val<T>> results{warp_shuffle(x, thread_id() * 5 % 37, width),
                                      warp_shuffle(x, -1, width),
                                      warp_broadcast(x, 1, width),
                                      warp_broadcast(x, three, width),
                                      warp_shuffle_xor(x, 1, width),
                                      warp_shuffle_xor(x, 6, width),
                                      warp_shuffle_up(x, 1, width),
                                      warp_shuffle_up(x, three, width),
                                      warp_shuffle_down(x, 2, width),
                                      warp_shuffle_down(x, thread_id() % 3, width)};
    for (std::size_t k = 0; k < results.size(); ++k) out[k][thread_id()] = results[k];
  });
}

template <class T>
void expect_shuffles(const Device& device, const Block& block, u32 width) {
  const auto value = [](u32 t) {
    if constexpr (sizeof(T) == 8) return static_cast<T>((t + 1) * 0x1'0000'0003);
    return static_cast<T>(t + 1);
  };
  const auto out = columns<T>(device, 10, block.threads);
  device.launch(shuffles<T>, one_block(block.threads),
                device.upload(tabulate<T>(block.threads, value)), out, block.masking, width, 3);
  for (std::size_t k = 0; k < out.size(); ++k) {
    const auto expected = [&](u32 t) {
      const u32 own = t % width;
      const u32 lanes[] = {t * 5 % 37, ~0u,     1,       3,       own ^ 1,
                           own ^ 6,    own - 1, own - 3, own + 2, own + t % 3};
      const u32 source = t - own + lanes[k];
      return block.active(t) && lanes[k] < width && block.active(source) ? value(source) : T{};
    };
    expect_each(out[k], expected, "shuffle " + std::to_string(k) + ", " + describe(block, width));
  }
}

TEST_P(Conformance, AShuffleFromNoActiveLaneGivesZero) {
  for (const Block& block : blocks(device)) {
    expect_shuffles<u32>(device, block, block.warp);
    expect_shuffles<float>(device, block, 4);
  }
}

TEST_P(Conformance, ShufflesTakeEveryType) {
  const Block block{75, Masking::branch, device.features().warp_size};
  expect_shuffles<i8>(device, block, block.warp);
  expect_shuffles<Half>(device, block, block.warp);
  expect_shuffles<u64>(device, block, block.warp);
  if (offers<double>(device)) expect_shuffles<double>(device, block, 8);
}

u64 host_ballot(const Block& block, u32 t, const std::function<bool(u32)>& vote) {
  const u32 first = t - t % block.warp;
  u64 bits = 0;
  for (u32 lane = 0; lane < block.warp; ++lane) {
    if (block.active(first + lane) && vote(first + lane)) bits |= u64{1} << lane;
  }
  return bits;
}

TEST_P(Conformance, VotesCountTheActiveLanes) {
  const auto kernel = [](Columns<u64> out, Masking masking) {
    const U32 t = thread_id();
    masked(masking, [&] {
      out[0][t] = warp_ballot(true);
      out[1][t] = warp_ballot(t % 5 < 2);
      out[2][t] = warp_any(t == 3 || t == 40);
      out[3][t] = warp_all(t != 3 && t != 40);
      out[4][t] = warp_broadcast(t);
      out[5][t] = warp_sum(1) + 100 * warp_sum(t % 2 == 0);
      out[6][t] = warp_shuffle_xor(t % 2 == 0, 1);
    });
  };
  for (const Block& block : blocks(device)) {
    SCOPED_TRACE(describe(block, block.warp));
    const auto out = columns<u64>(device, 7, block.threads);
    device.launch(kernel, one_block(block.threads), out, block.masking);
    const auto expect = [&](std::size_t k, const std::function<u64(u32)>& value) {
      expect_each(out[k], [&](u32 t) { return block.active(t) ? value(t) : 0; }, std::to_string(k));
    };
    const auto all = [&](u32 t) { return host_ballot(block, t, [](u32) { return true; }); };
    const auto some = [&](u32 t) {
      return host_ballot(block, t, [](u32 l) { return l == 3 || l == 40; }) != 0;
    };
    expect(0, all);
    expect(1, [&](u32 t) { return host_ballot(block, t, [](u32 l) { return l % 5 < 2; }); });
    expect(2, some);
    expect(3, [&](u32 t) { return !some(t); });
    expect(4,
           [&](u32 t) { return t - t % block.warp + static_cast<u32>(std::countr_zero(all(t))); });
    expect(5, [&](u32 t) {
      return std::popcount(all(t)) + 100 * std::popcount(all(t) & 0x5555'5555'5555'5555);
    });
    expect(6, [&](u32 t) { return t % 2 == 1 && block.active(t - 1); });
  }
}

TEST_P(Conformance, TheMaskFollowsEveryKindOfControlFlow) {
  const auto kernel = [](Columns<u32> out) {
    const U32 t = thread_id();
    const auto lanes = [] { return warp_sum(1u, 8); };
    If (t % 8 < 3)
      out[0][t] = lanes();
    else
      out[0][t] = lanes();
    For (i, 0u, t % 8) out[1][t] += lanes();
    For (i, 0u, 4u) {
      If (t % 4 == i) Continue();
      out[2][t] += lanes();
    }
    For (i, 0u, 4u) {
      If (t % 4 == i) Break();
      out[3][t] += lanes();
    }
    out[4][t] = Returning<U32>([&] {
      If (t % 8 < 2) Return(lanes());
      return lanes();
    });
    out[5][t] = t % 8 < 5 && lanes() == 5;
    out[6][t] = cond(t % 8 < 1, lanes(), 10 * lanes());
    out[7][t] = lanes();
  };
  const auto out = columns<u32>(device, 8, 64);
  device.launch(kernel, one_block(64), out);
  expect_each(out[0], [](u32 t) { return t % 8 < 3 ? 3 : 5; });
  expect_each(out[1], [](u32 t) { return t % 8 * (15 - t % 8) / 2; });
  expect_each(out[2], [](u32) { return 18; });
  expect_each(out[3], [](u32 t) { return t % 4 * (7 - t % 4); });
  expect_each(out[4], [](u32 t) { return t % 8 < 2 ? 2 : 6; });
  expect_each(out[5], [](u32 t) { return t % 8 < 5; });
  expect_each(out[6], [](u32 t) { return t % 8 < 1 ? 1 : 70; });
  expect_each(out[7], [](u32) { return 8; }, "the lanes meet again");
}

TEST_P(Conformance, WarpsRunAlongXThenYThenZ) {
  const auto kernel = [](Slice<u32> out) {
    const U32 t = (thread_id(Axis::z) * 3 + thread_id(Axis::y)) * 5 + thread_id();
    out[t] = warp_max(t);
  };
  const u32 warp = device.features().warp_size;
  const auto out = device.alloc<u32>(45);
  device.launch(kernel, one_block(5, 3, 3), out);
  expect_each(out, [&](u32 t) { return std::min(t | (warp - 1), 44u); });
}

TEST_P(Conformance, AWarpBarrierMakesItsLanesWritesVisible) {
  const auto kernel = [](Slice<u32> out) {
    const U32 t = thread_id();
    Shared<u32> shared(block_size());
    If (t % 4 < 2) {
      shared[t] = t;
      warp_barrier();
      out[t] = shared[t ^ 1];
    }
  };
  const auto out = device.alloc<u32>(70);
  device.launch(kernel, one_block(70), out);
  expect_each(out, [](u32 t) { return t % 4 < 2 ? t ^ 1 : 0; });
}

TEST_P(Conformance, WarpMinAndMaxIgnoreANaN) {
  const auto kernel = [](Slice<float> s) {
    const F32 x = s[thread_id()];
    s[thread_id()] = warp_min(x) * 10 + warp_max(x);
  };
  const auto s = device.upload({std::nanf(""), 2.0f, 5.0f, std::nanf("")});
  device.launch(kernel, one_block(4), s);
  expect_holds(s, {25, 25, 25, 25});
}

TEST_P(Conformance, AWidthMustBeAPowerOfTwoWithinTheWarp) {
  const auto kernel = [](Slice<u32> out, u32 width) {
    mark_next_line();
    out[0] = warp_sum(thread_id(), width);
  };
  const auto out = device.alloc<u32>(1);
  for (const u32 width : {0u, 3u, 2 * device.features().warp_size}) {
    expect_error<TraceError>([&] { device.launch(kernel, one_block(1), out, width); },
                             {marked_line, std::to_string(width)});
  }
}

}  // namespace
}  // namespace tessel::test
