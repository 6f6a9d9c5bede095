#include "stand_in/engine/hooks.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>

#include "stand_in/engine/memory.hpp"
#include "stand_in/engine/scheduler.hpp"
#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

using Kind = Finding::Kind;
using Word = std::uint64_t;

struct Grid {
  const Code& code;
  const Launch& launch;
  unsigned thread_count;
  Memory memory{code, launch, thread_count};
  Scheduler scheduler{code, launch, thread_count, memory};
  std::array<unsigned, 3> group{};
  Word iterations = 0;
};

thread_local Grid* grid = nullptr;

/// No exception can pass through the shader's frames, so its threads are abandoned instead.
template <auto function>
struct Guarded;

template <class Result, class... Arguments, Result (*function)(Arguments...)>
struct Guarded<function> {
  static Result call(Arguments... arguments) {
    std::exception_ptr failure;
    try {
      return function(arguments...);
    } catch (...) {
      failure = std::current_exception();
    }
    grid->scheduler.abandon(std::move(failure));
  }
};

unsigned index(unsigned which) {
  const std::array<unsigned, 3>& size = grid->launch.threads;
  const unsigned flat = grid->scheduler.thread();
  switch (which / 3) {
    case 0:
      return which == 0   ? flat % size[0]
             : which == 1 ? flat / size[0] % size[1]
                          : flat / size[0] / size[1];
    case 1: return grid->group[which % 3];
    case 2: return size[which % 3];
    case 3: return grid->launch.groups[which % 3];
    default: return flat;
  }
}

std::byte* region(unsigned number) { return grid->launch.regions[number].bytes.data(); }

void access(Word number, const std::byte* address, Word size, const std::byte* written) {
  const Site& site = grid->code.sites[number];
  Scheduler& scheduler = grid->scheduler;
  if (site.origin.kind == Origin::unknown &&
      scheduler.on_own_stack(reinterpret_cast<Word>(address)))
    return;
  if (site.atomic && !site.writes) scheduler.poll();
  grid->memory.access(site, scheduler.thread(), {address, size}, written);
}

void access_private(Word site, Word offset, Word size, Word limit) {
  if (size <= limit && offset <= limit - size) return;
  throw Finding(Kind::bounds, grid->code.sites[site].line,
                fmt::format("{} bytes at offset {} are outside a thread's variable of {} bytes",
                            size, static_cast<std::int64_t>(offset), limit));
}

void iterate(Word site) {
  if (++grid->iterations <= grid->launch.iteration_limit) return;
  throw Finding(Kind::hang, grid->code.sites[site].line,
                fmt::format("the threadgroup is still looping after {} iterations",
                            grid->launch.iteration_limit));
}

void iterate_together(Word site) {
  iterate(site);
  grid->scheduler.meet_warp(static_cast<unsigned>(site), {});
}

int barrier(unsigned site, unsigned spaces, int predicate) {
  return grid->scheduler.meet_threadgroup(site, spaces, predicate != 0);
}

void warp_barrier(unsigned site, unsigned spaces) {
  grid->scheduler.meet_warp(site, {Meeting::barrier, spaces});
}

void fence(unsigned spaces, int beyond_warp) {
  grid->memory.fence(grid->scheduler.thread(), spaces, beyond_warp != 0);
}

const Gathered* gather(unsigned site, Word value, Word uniform) {
  grid->scheduler.meet_warp(site, {Meeting::gather, uniform, value});
  return &grid->scheduler.gathered();
}

void whole_warp(unsigned site, Word uniform) {
  grid->scheduler.meet_warp(site, {Meeting::whole_warp, uniform});
}

Word multiply(unsigned site, float a0, float a1, float b0, float b1, float c0, float c1) {
  Scheduler& scheduler = grid->scheduler;
  const unsigned at = scheduler.thread() % 32 * 2;
  const auto put = [&](std::array<float, 64>& matrix, float first, float second) {
    matrix[at] = first;
    matrix[at + 1] = second;
  };
  put(scheduler.operands().a, a0, a1);
  put(scheduler.operands().b, b0, b1);
  put(scheduler.operands().sum, c0, c1);
  scheduler.meet_warp(site, {Meeting::multiply});
  return std::bit_cast<Word>(std::array{scheduler.product()[at], scheduler.product()[at + 1]});
}

/// Rounds to odd, which a later rounding to fewer bits does not notice.
float narrow_fma(float a, float b, float c) {
  const double exact = double{a} * double{b} + double{c};
  const auto rounded = static_cast<float>(exact);
  if (double{rounded} == exact || std::bit_cast<std::uint32_t>(rounded) % 2 == 1) return rounded;
  return std::nextafter(rounded, exact > double{rounded} ? INFINITY : -INFINITY);
}

template <auto function>
  requires std::is_function_v<std::remove_pointer_t<decltype(function)>>
Hook hook(Waits waits = Waits::never) {
  return {reinterpret_cast<std::uintptr_t>(&Guarded<function>::call), waits};
}

unsigned thread_count_of(const Launch& launch) {
  const auto [x, y, z] = launch.threads;
  const double count = double{1} * x * y * z;
  if (count >= 1 && count <= launch.most_threads) return x * y * z;
  throw Finding(
      Kind::binding, 0,
      fmt::format("a threadgroup of {} by {} by {} threads is not within the kernel's 1 to {}", x,
                  y, z, launch.most_threads));
}

void run_threadgroup() {
  grid->iterations = 0;
  grid->memory.begin_threadgroup();
  try {
    grid->scheduler.run([] { grid->scheduler.work(); });
  } catch (Finding& finding) {
    static_cast<std::runtime_error&>(finding) = std::runtime_error(
        fmt::format("{} (thread {} of threadgroup {}, {}, {})", finding.what(),
                    grid->scheduler.thread(), grid->group[0], grid->group[1], grid->group[2]));
    throw;
  }
}

}  // namespace

const Hook& hook_named(std::string_view name) {
  static const std::map<std::string_view, Hook> hooks{
      {"index", hook<index>()},
      {"region", hook<region>()},
      {"access", hook<access>()},
      {"access_private", hook<access_private>()},
      {"iterate", hook<iterate>()},
      {"iterate_together", hook<iterate_together>(Waits::for_warp)},
      {"barrier", hook<barrier>(Waits::for_threadgroup)},
      {"warp_barrier", hook<warp_barrier>(Waits::for_warp)},
      {"fence", hook<fence>()},
      {"gather", hook<gather>(Waits::for_warp)},
      {"whole_warp", hook<whole_warp>(Waits::for_warp)},
      {"multiply", hook<multiply>(Waits::for_warp)},
      {"narrow_fma", hook<narrow_fma>()},
  };
  return hooks.at(name);
}

void run_grid(const Code& code, const Launch& launch) {
  Grid state{code, launch, thread_count_of(launch)};
  grid = &state;
  auto& [x, y, z] = state.group;
  for (z = 0; z < launch.groups[2]; ++z)
    for (y = 0; y < launch.groups[1]; ++y)
      for (x = 0; x < launch.groups[0]; ++x) run_threadgroup();
}

}  // namespace tessel::stand_in
