// Random loops. Those of the random kernels are short, so they never fill a group of unrolled
// iterations. These have tens of trips, steps of any size, and bounds anywhere in their type.
#include <fmt/format.h>

#include <limits>
#include <random>

#include "conformance/seeds.hpp"

namespace tessel::test {
namespace {

__extension__ using Exact = __int128;

constexpr u32 threads = 70;
constexpr u32 table_side = 8;
constexpr u32 table_size = table_side * table_side;

/// Each gives a new value from two earlier ones. The first are the index and the two sums.
enum class Action : u8 {
  add,
  subtract,
  multiply,
  least,
  choose,
  load,
  load_pair,
  load_cell,
  store
};
struct Step {
  Action action;
  std::size_t left, right;
};

struct Loop {
  explicit Loop(u64 seed) : engine(seed) {
    type = below(4);
    const bool uses_sums = below(3) == 0;
    const u64 actions = static_cast<u64>(Action::store) + (below(4) == 0 ? 1 : 0);
    for (std::size_t known = 3, end = known + 1 + below(6); known < end; ++known) {
      const auto earlier = [&] {
        const std::size_t any = below(2) == 0 ? known - 1 : below(known);
        return any < 3 && !uses_sums ? 0 : any;
      };
      steps.push_back({static_cast<Action>(below(actions)), earlier(), earlier()});
    }
    breaks = below(6) == 0;
    has_constant_step = below(4) != 0;
    has_constant_begin = below(4) == 0;
    has_constant_end = below(5) == 0;
    is_while = below(4) == 0;
    const u64 width = type < 2 ? 31 : 63;
    const u64 top = u64{1} << (below(2) == 0 ? below(6) : width - 1 - below(9));
    step = static_cast<i64>(below(2) == 0 ? top : top + below(top)) * (below(3) == 0 ? -1 : 1);
  }

  u64 below(u64 end) { return engine() % end; }

  std::mt19937_64 engine;
  u64 type;
  std::vector<Step> steps;
  bool breaks, has_constant_step, has_constant_begin, has_constant_end;
  /// Whether it keeps its own counter, and ends before that would pass the end.
  bool is_while;
  i64 step;
};

/// One iteration, on the host or on a device.
template <class Word>
void iterate(const Loop& loop, Word index, std::array<Word, 2>& sums, Word& stored,
             const auto& read, const auto& read_cell, const auto& choose) {
  std::vector<Word> values = {index, sums[0], sums[1]};
  Word all = index;
  for (const auto& [action, left, right] : loop.steps) {
    const Word a = values[left];
    const Word b = values[right];
    Word next = a;
    if (action == Action::add) next = a + b;
    if (action == Action::subtract) next = a - (b >> 3);
    if (action == Action::multiply) next = a * b;
    if (action == Action::least) next = choose(a < b, a, b);
    if (action == Action::choose) next = choose((a & 4U) == 0U, b, Word(7));
    // What the table holds is itself an index, whose check no launch can rule out.
    if (action == Action::load) next = read(read(a % table_size));
    if (action == Action::load_pair)
      next = read(a * 2U % table_size) + read(a * 2U % table_size + 1U);
    if (action == Action::load_cell)
      next = read_cell(read(a % table_size) / table_side, b % table_side);
    if (action == Action::store) stored = a ^ b;
    all = all * 3U + next;
    values.push_back(next);
  }
  sums = {sums[1] * 31U + all, sums[0]};
}

template <class T>
void run_loop(Slice<u32> out, Slice<const T> bounds, Slice<const u32> table,
              Tensor<const u32> cells, Val<std::make_signed_t<T>> step, u64 seed, T first_begin,
              T first_end) {
  const Loop loop(seed);
  const U32 t = thread_id();
  std::array<U32, 2> sums = {1U, 2U};
  const Val<T> begin = loop.has_constant_begin ? Val<T>(first_begin) : bounds[2 * t];
  const Val<T> end = loop.has_constant_end ? Val<T>(first_end) : bounds[2 * t + 1];
  if (loop.has_constant_step) step = static_cast<std::make_signed_t<T>>(loop.step);
  const auto body = [&](const Val<T>& i) {
    iterate<U32>(
        loop, cast<u32>(i) ^ cast<u32>(cast<i64>(i) >> 32), sums, out[3 * t + 2],
        [&](const U32& at) -> U32 { return table[at]; },
        [&](const U32& row, const U32& column) -> U32 { return cells(row, column); },
        [](const Bool& which, const U32& a, const U32& b) { return select(which, a, b); });
    if (loop.breaks) {
      If (sums[0] % 29 == 0) Break();
    }
  };
  if (loop.is_while) {
    using Way = std::make_unsigned_t<T>;
    Val<T> i = begin;
    While (loop.step > 0 ? i < end : i > end) {
      body(i);
      If (cast<Way>(loop.step > 0 ? end - i : i - end) <= cast<Way>(abs(step))) Break();
      i += cast<T>(step);
    }
  } else {
    For (i, begin, end, step) body(i);
  }
  out[3 * t] = sums[0];
  out[3 * t + 1] = sums[1];
}

/// Gives the two sums and what was stored. Throws `std::out_of_range` for an index that is.
std::array<u32, 3> on_host(const Loop& loop, Exact begin, Exact end,
                           const std::vector<u32>& table) {
  std::array<u32, 2> sums = {1, 2};
  u32 stored = 0;
  for (Exact i = begin; loop.step > 0 ? i < end : i > end; i += loop.step) {
    iterate<u32>(
        loop, static_cast<u32>(i) ^ static_cast<u32>(i >> 32), sums, stored,
        [&](u32 at) { return table.at(at); },
        [&](u32 row, u32 column) { return table.at(std::size_t{row} * table_side + column); },
        [](bool which, u32 a, u32 b) { return which ? a : b; });
    if (loop.breaks && sums[0] % 29 == 0) break;
  }
  return {sums[0], sums[1], stored};
}

/// The begin and the end of each thread.
template <class T>
std::vector<T> bounds_for(Loop& loop) {
  const Exact lowest = std::numeric_limits<T>::min();
  const Exact highest = std::numeric_limits<T>::max();
  const bool ascends = loop.step > 0;
  std::vector<T> bounds;
  for (u32 t = 0; t < threads; ++t) {
    const Exact trips = static_cast<Exact>(loop.below(t % 8 == 0 ? 300 : 40)) - 2;
    const Exact length = loop.step * trips + Exact{loop.engine()} % loop.step;
    const Exact starts[] = {0, ascends ? lowest : highest, (ascends ? highest : lowest) - length,
                            static_cast<T>(loop.engine())};
    const auto fitted = [&](Exact bound) {
      return static_cast<T>(std::clamp(bound, lowest, highest));
    };
    const bool shares_end = loop.has_constant_end && t > 0;
    const T begin = loop.has_constant_begin && t > 0
                        ? bounds[0]
                        : fitted(shares_end ? bounds[1] - length : starts[loop.below(4)]);
    const T end = shares_end ? bounds[1] : fitted(begin + length);
    bounds.insert(bounds.end(), {begin, end});
  }
  return bounds;
}

template <class T>
void expect_loop(const Device& device, u64 seed) {
  Loop loop(seed);
  const std::vector<T> bounds = bounds_for<T>(loop);
  auto table = tabulate<u32>(table_size, [&](u32) { return loop.below(table_size); });
  const auto launch = [&](Bounds checks) {
    const auto out = device.alloc<u32>(3 * threads);
    const auto loaded = device.upload(table);
    device.launch(run_loop<T>, one_block(threads).with(checks), out, device.upload(bounds), loaded,
                  loaded.tensor({table_side, table_side}), loop.step, seed, bounds[0], bounds[1]);
    return out;
  };
  const auto expected = [&] {
    std::vector<u32> all;
    for (u32 t = 0; t < threads; ++t)
      std::ranges::copy(on_host(loop, bounds[2 * t], bounds[2 * t + 1], table), back_inserter(all));
    return all;
  };
  expect_holds(launch(Bounds::checked), expected(), "checked");
  expect_holds(launch(Bounds::unchecked), expected(), "unchecked");

  // A bad index must be reported if, and only if, some iteration meets it.
  table[loop.below(table_size)] = 1 << 30;
  const auto out = launch(Bounds::checked);
  try {
    const std::vector<u32> wanted = expected();
    expect_holds(out, wanted, "beside a bad index");
  } catch (const std::out_of_range&) {
    expect_error<KernelError>([&] { device.sync(); }, {"out of bounds"});
  }
}

TEST_P(Conformance, RandomLoopsMatchTheHost) {
  constexpr std::array by_type = {expect_loop<i32>, expect_loop<u32>, expect_loop<i64>,
                                  expect_loop<u64>};
  for (const u64 seed : seeds(20)) {
    SCOPED_TRACE(fmt::format("with the seed {}", seed));
    by_type.at(Loop(seed).type)(device, seed);
  }
}

}  // namespace
}  // namespace tessel::test
