#include "stress/sweep.hpp"

#include <fmt/format.h>

#include <optional>
#include <typeinfo>

#include <tessel/kernels.hpp>
#include <tessel/tuning.hpp>

namespace tessel::test {
namespace {

constexpr u32 count = 200;
/// Past what Vulkan and WebGPU move in one part.
constexpr u32 large_count = 1'100'000;

void scale(Slice<const u32> in, Slice<u32> out) {
  const Constant<u32> table(sequence<u32>(count));
  const U32 i = global_id();
  Array<u32> copies(300);
  Unroll (k, 0, 3) {
    If (in[i] == ~0U) Continue();
    copies[(i + k) % 300] = in[i];
  }
  U32 sum = table[i];
  For (k, 0, 3) sum += copies[(i + k) % 300];
  out[i] = sum;
}

void add_one(Slice<const u32> in, Slice<u32> out) { out[global_id()] = in[global_id()] + 1; }

constexpr const char* store_seven = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry seven(.param .u64 out) {
  .reg .u64 %place;
  ld.param.u64 %place, [out];
  st.global.u32 [%place], 7;
  ret;
})";

struct Results {
  bool operator==(const Results&) const = default;

  u32 scaled, added, mapped, shifted, filled, replayed, large, foreign, scanned;
  bool has_reported;
  bool runs_ptx;
};

/// Each step may be done again after it has failed halfway.
struct Run {
  static u32 last_of(const Buffer<u32>& buffer) { return buffer.read().back(); }

  const Sweep& sweep;
  Results results = {};
  std::optional<Device> device = {};
  std::optional<Stream> stream = {};
  std::optional<Recording> recording = {};
  Buffer<u32> kept = {}, scaled = {}, added = {}, spare = {};
};

using Step = void (*)(Run&);
constexpr Step steps[] = {
    [](Run& r) { r.device.emplace(r.sweep.open()); },
    [](Run& r) { r.kept = r.device->upload(sequence<u32>(count)); },
    [](Run& r) { r.scaled = r.device->alloc<u32>(count); },
    [](Run& r) { r.added = r.device->alloc<u32>(count); },
    [](Run& r) { r.stream.emplace(r.device->stream()); },
    [](Run& r) { r.device->launch(scale, Grid::cover(count), r.kept, r.scaled); },
    [](Run& r) { r.stream->wait(r.device->default_stream().record()); },
    [](Run& r) { r.stream->launch(add_one, Grid::cover(count), r.scaled, r.added); },
    [](Run& r) { r.results.added = Run::last_of(r.added); },
    [](Run& r) {
      const Buffer<u32> values = r.device->features().mapped_memory
                                     ? r.device->alloc_mapped<u32>(count)
                                     : r.device->alloc<u32>(count);
      values.copy_from(r.kept);
      r.results.mapped = Run::last_of(values);
    },
    [](Run& r) {
      const Buffer<u32> values = r.device->upload(sequence<u32>(count));
      values.view(1, count - 1).copy_from(values.view(0, count - 1));
      r.results.shifted = Run::last_of(values);
    },
    // This one comes from the pool.
    [](Run& r) { r.spare = r.device->alloc_uninitialized<u32>(count); },
    [](Run& r) { r.spare.as<u64>().fill(u64{5} << 32); },
    [](Run& r) { r.results.filled = Run::last_of(r.spare); },
    [](Run& r) {
      r.recording.emplace(r.device->capture([&] {
        r.added.write(sequence<u32>(count, 1000));
        r.device->launch(add_one, Grid::cover(count), r.added, r.spare);
      }));
    },
    [](Run& r) { r.device->time([&] { r.recording->replay(); }); },
    [](Run& r) { r.recording->replay(); }, [](Run& r) { r.recording.reset(); },
    [](Run& r) { r.results.replayed = Run::last_of(r.spare); },
    [](Run& r) {
      static const std::vector<u32> values = sequence<u32>(large_count);
      r.results.large = Run::last_of(r.device->upload(values));
    },
    [](Run& r) { kernels::scan(*r.device, r.spare, r.kept); },
    [](Run& r) { r.results.scanned = Run::last_of(r.spare); },
    [](Run& r) {
      if (!r.sweep.tunes) return;
      const TuningProblem problem{
          .shape = {count}, .candidates = {"one", "other"}, .outputs = {r.spare}};
      const auto launch = [&](std::size_t) {
        r.device->launch(add_one, Grid::cover(count), r.kept, r.spare);
      };
      const Tuner tuner("sweep");
      tuner.tune(*r.device, problem, launch);
      tuner.run(*r.device, problem, launch);
    },
    [](Run& r) { r.device->release_unused_memory(); },
    [](Run& r) {
      r.results.runs_ptx = r.device->features().ptx_capability != 0;
      if (!r.results.runs_ptx) return;
      r.device->launch(r.device->load_ptx(store_seven).kernel("seven"), {}, r.spare);
      r.results.foreign = r.spare.read().front();
    },
    [](Run& r) { r.device->launch(add_one, Grid::cover(count), r.kept, r.spare.view(0, 1)); },
    [](Run& r) { r.results.scaled = Run::last_of(r.scaled); },
    [](Run& r) { r.stream->launch(add_one, Grid::cover(count), r.kept, r.added); }};

/// A kernel's failure is thrown by whichever step next waits.
void take(Step step, Run& run) {
  try {
    step(run);
  } catch (const KernelError&) {
    run.results.has_reported = true;
    step(run);
  }
}

void expect_intact(Run& run) {
  if (run.kept.size() != 0) expect_holds(run.kept, sequence<u32>(count));
}

enum class Outcome : u8 { absorbed, thrown, lost };

/// Only the device's own faults, or the host's lack of memory, may be thrown.
bool is_fitting(const std::exception& error) {
  return typeid(error) == typeid(OutOfMemory) || typeid(error) == typeid(DeviceError) ||
         typeid(error) == typeid(std::bad_alloc);
}

Outcome go_through(Run& run) {
  Outcome outcome = Outcome::absorbed;
  for (const Step step : steps) {
    try {
      try {
        take(step, run);
        continue;
      } catch (const DeviceLost&) {
        throw;
      } catch (const std::exception& error) {
        EXPECT_TRUE(is_fitting(error) && run.sweep.faults.struck) << error.what();
        outcome = Outcome::thrown;
      }
      take(expect_intact, run);
      take(step, run);
    } catch (const DeviceLost& error) {
      const char* call = run.sweep.faults.struck;
      EXPECT_TRUE(call != nullptr && run.sweep.may_lose(call)) << error.what();
      if (run.kept.size() != 0) {
        EXPECT_THROW(run.kept.read(), DeviceLost);
      }
      return Outcome::lost;
    }
  }
  return outcome;
}

}  // namespace

void fail_each_call(const Sweep& sweep) {
  Faults& faults = sweep.faults;
  const auto run_with = [&](long call, Results& results) {
    faults.struck = nullptr;
    faults.calls_left = call;
    Run run{sweep};
    const Outcome outcome = go_through(run);
    results = run.results;
    return outcome;
  };
  Results sound{};
  run_with(0, sound);
  if (sweep.runs_kernels) {
    const u32 last = count - 1;
    const u32 foreign = sound.runs_ptx ? 7 : 0;
    ASSERT_EQ(sound, (Results{4 * last, 4 * last + 1, last, last - 1, 5, last + 1001,
                              large_count - 1, foreign, last * count / 2, true, sound.runs_ptx}));
  }
  std::array<long, 3> tally = {};
  for (long call = 1; !testing::Test::HasFailure(); call += sweep.stride) {
    Results results{};
    Outcome outcome = Outcome::thrown;
    const auto leaked = [&] {
      const long before = faults.live;
      EXPECT_NO_THROW(outcome = run_with(call, results));
      faults.calls_left = 0;
      return faults.live - before;
    };
    // What a process makes only once, on some path, is no leak.
    const bool leaks = leaked() > 0 && sweep.counts_leaks && leaked() > 0;
    if (faults.struck == nullptr) break;
    ++tally[static_cast<u8>(outcome)];
    if (outcome != Outcome::lost) {
      EXPECT_EQ(results, sound);
      EXPECT_FALSE(leaks);
    }
    EXPECT_FALSE(testing::Test::HasFailure()) << "call " << call << " failed: " << faults.struck;
  }
  const auto [absorbed, thrown, lost] = tally;
  EXPECT_GT(thrown, 10);
  fmt::print("{} faults: {} thrown, {} made good by another try, {} lost the device\n",
             absorbed + thrown + lost, thrown, absorbed, lost);
}

}  // namespace tessel::test
