// Loops that only read, and whose lengths differ between threads. A GPU overlaps their iterations.
#include <limits>
#include <random>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 threads = 96;
constexpr u32 table_size = 64;

const std::vector<u32> places = tabulate<u32>(table_size, [](u32 i) { return (i * 37 + 5) % 64; });
const std::vector<u32> values = tabulate<u32>(table_size, [](u32 i) { return i * 2654435761U; });

/// The order of the iterations shows in the result. A step of 0 stands for one that is an argument.
template <class T>
void hash_range(Slice<u32> out, Slice<const T> begins, Slice<const T> ends, Slice<const u32> where,
                Slice<const u32> what, int step, Val<T> given_step, bool gathers) {
  U32 hash = 1;
  U32 before = 0;
  const auto add = [&](const Val<T>& i) {
    const U32 low = cast<u32>(i);
    const U32 next = hash * 31 + (gathers ? what[where[low % table_size]] : U32()) + before + low;
    before = hash;
    hash = next;
  };
  if (step == 0) {
    For (i, begins[thread_id()], ends[thread_id()], given_step) add(i);
  } else {
    For (i, begins[thread_id()], ends[thread_id()], step) add(i);
  }
  out[thread_id()] = hash ^ before;
}

/// Up to 26 iterations, from anywhere and at both ends of the type's range.
template <class T>
void expect_ranges(const Device& device, int step, T given_step = 0, bool gathers = true) {
  __extension__ using Wide = __int128;
  const Wide way = step != 0 ? Wide{step} : Wide{given_step};
  const Wide lowest = std::numeric_limits<T>::min();
  const Wide highest = std::numeric_limits<T>::max();
  std::mt19937_64 engine(1);
  std::vector<T> begins;
  std::vector<T> ends;
  std::vector<u32> expected;
  for (u32 t = 0; t < threads; ++t) {
    const Wide length = way * (static_cast<int>(t % 28) - 2) + Wide{engine()} % way;
    const Wide starts[] = {way > 0 ? lowest : highest, (way > 0 ? highest : lowest) - length,
                           static_cast<T>(engine())};
    begins.push_back(static_cast<T>(std::clamp(starts[t % 3], lowest, highest)));
    ends.push_back(static_cast<T>(std::clamp(begins.back() + length, lowest, highest)));
    u32 hash = 1;
    u32 before = 0;
    for (Wide i = begins.back(); way > 0 ? i < ends.back() : i > ends.back(); i += way) {
      const auto low = static_cast<u32>(i);
      before = std::exchange(
          hash, hash * 31 + (gathers ? values[places[low % table_size]] : 0) + before + low);
    }
    expected.push_back(hash ^ before);
  }
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    const auto out = device.alloc<u32>(threads);
    device.launch(hash_range<T>, one_block(threads).with(bounds), out, device.upload(begins),
                  device.upload(ends), device.upload(places), device.upload(values), step,
                  given_step, gathers);
    expect_holds(out, expected, "with a step of " + std::to_string(static_cast<i64>(way)));
  }
}

TEST_P(Conformance, ARaggedLoopTakesEachIndexOnceAndInOrder) {
  expect_ranges<u32>(device, 1);
  expect_ranges<u32>(device, -3);
  expect_ranges<i32>(device, 32);
  expect_ranges<i32>(device, -(1 << 30));
  expect_ranges<i64>(device, -5);
  expect_ranges<u8>(device, 7);
  for (const u32 step : {3U, (1U << 29) - 2, 1U << 29, ~0U}) expect_ranges<u32>(device, 0, step);
}

TEST_P(Conformance, ASignedLoopMayTakeAFewLongSteps) {
  for (const int step : {1 << 29, -(3 << 27), -(1 << 30)})
    expect_ranges<i32>(device, step, 0, false);
}

TEST_P(Conformance, ALoopMayStepThroughItsWholeType) {
  const auto kernel = [](Slice<u32> s) {
    U32 narrow = 0;
    U32 wide = 0;
    For (i, 0U, ~0U, 1 << 25) narrow = narrow * 31 + i / 4096;
    For (i, u64{0}, ~u64{0}, i64{1} << 57) wide = wide * 31 + cast<u32>(i >> 44);
    s[0] = narrow;
    s[1] = wide;
  };
  u32 hash = 0;
  for (u32 i = 0; i < 128; ++i) hash = hash * 31 + i * 8192;
  const auto s = device.alloc<u32>(2);
  device.launch(kernel, one_block(1), s);
  expect_holds(s, {hash, hash});
}

TEST_P(Conformance, ARaggedLoopChecksOnlyTheIterationsThatItHas) {
  const auto kernel = [](Slice<u32> out, Slice<const u32> where, Tensor<const u32> what, U32 end) {
    U32 sum = 0;
    mark_next_line();
    For (i, thread_id(), end) sum += what(where[i] - 1, i);
    out[thread_id()] = sum;
  };
  constexpr u32 length = 19;
  const auto what = device.upload(sequence<u32>(2 * length)).tensor({2, length});
  const auto sums = [&](const std::vector<u32>& rows, u32 end, u32 count) {
    const auto out = device.alloc<u32>(count);
    device.launch(kernel, one_block(count), out, device.upload(rows), what, end);
    return out;
  };
  std::vector<u32> rows(length, 1);
  expect_each(sums(rows, length, length),
              [](u32 t) { return (length - t) * (t + length - 1) / 2; });
  sums(rows, length + 1, 1);
  expect_error<KernelError>([&] { device.sync(); }, {marked_line, "index 19"});
  rows[10] = 1001;
  rows[12] = 2001;
  expect_holds(sums(rows, 10, 1), {45});
  sums(rows, length, 1);
  expect_error<KernelError>([&] { device.sync(); }, {marked_line, "1,000"});
}

TEST_P(Conformance, ARaggedLoopMayReadWholeQuadsAndNothing) {
  const auto kernel = [](Slice<float> out, Slice<const u32> where, Slice<const float> what) {
    F32 sum = 0;
    For (i, 4 * thread_id(), where.size(), 8) {
      Unroll (k, 0, 4) sum = sum * 2 + what[where[i + k]];
    }
    out[thread_id()] = sum;
  };
  const auto out = device.alloc<float>(3);
  const auto what = device.upload(sequence<float>(12));
  device.launch(kernel, one_block(3), out, device.upload(sequence<u32>(12)), what);
  expect_holds(out, {307, 71, 131});
  device.launch(kernel, one_block(3), out, device.alloc<u32>(0), what.view(0, 0));
  expect_holds(out, {0, 0, 0});
}

}  // namespace
}  // namespace tessel::test
