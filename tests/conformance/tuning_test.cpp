// Tuning on each device.
#include <tessel/tuning.hpp>

#include <gmock/gmock.h>

#include <thread>

#include "support/cache_folder.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using enum TuningResult::Outcome;
using testing::ElementsAre;

constexpr u32 size = 64;

void add(Slice<float> values, F32 amount) { values[global_id()] += amount; }

void add_to(const Device& device, const Buffer<float>& values, float amount, u32 extra = 0) {
  device.launch(add, Grid::cover(values.size() + extra), values, amount);
}

/// Adds 1. The wait lets the device's clock see the pause, which no busy machine comes near.
void add_slowly(const Device& device, const Buffer<float>& values) {
  add_to(device, values, 0.5f);
  device.sync();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  add_to(device, values, 0.5f);
}

std::vector<TuningResult::Outcome> outcomes(const std::vector<TuningResult>& results) {
  std::vector<TuningResult::Outcome> found(results.size());
  std::ranges::transform(results, found.begin(), &TuningResult::outcome);
  return found;
}

TEST_P(Conformance, TuningDropsWhatFailsOrDisagreesAndKeepsTheWinner) {
  const CacheFolder cache;
  const auto whole = device.upload(sequence<float>(size + 8));
  const auto values = whole.view(4, size);
  const TuningProblem problem{.shape = {size},
                              .candidates = {"slow", "wrong", "wild", "refusing", "quick"},
                              .outputs = {values}};
  int calls = 0;
  const auto launch = [&](std::size_t candidate) {
    ++calls;
    if (candidate == 3) throw std::runtime_error("not today");
    if (candidate == 0) return add_slowly(device, values);
    add_to(device, values, candidate == 1 ? 2 : 1, candidate == 2 ? 1 : 0);
  };
  const Tuner tuner("add");
  EXPECT_EQ(tuner.winner(device, problem), std::nullopt);
  tuner.tune(device, problem, launch);
  expect_holds(whole, sequence<float>(size + 8), "after tuning");
  const std::vector<TuningResult> results = tuner.results(device, problem);
  ASSERT_THAT(outcomes(results), ElementsAre(timed, disagreed, failed, failed, timed));
  expect_mentions(results[1].note, {"element 0 is 6, not 5", "slow"});
  expect_mentions(results[2].note, {"tuning_test.cpp", "64"});
  EXPECT_EQ(results[3].note, "not today");

  calls = 0;
  const Tuner later("add");
  later.tune(device, problem, launch);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(later.winner(device, problem), 4U);
  EXPECT_EQ(later.run(device, problem, launch), 4U);
  expect_holds(values, sequence<float>(size, 5), "after one run");
}

TEST_P(Conformance, ATunedChoiceThatCannotDoAShapeGivesWay) {
  const CacheFolder cache;
  const Tuner tuner("add");
  const auto add_one = [&](u32 count, std::vector<std::string> candidates) {
    const auto values = device.upload(sequence<float>(count));
    const TuningProblem problem{.shape = {count}, .candidates = candidates, .outputs = {values}};
    const auto launch = [&](std::size_t candidate) {
      if (candidates[candidate] == "any") return add_slowly(device, values);
      // Work on a buffer of its own does not commit it. A block that is too large is refused.
      const auto workspace = device.alloc<float>(1);
      device.launch(add, one_block(count % 16 == 0 ? count : 100'000), values, 1.0f);
    };
    tuner.tune(device, problem, launch);
    const std::string chosen = candidates[tuner.run(device, problem, launch)];
    expect_holds(values, sequence<float>(count, 1), chosen);
    return chosen;
  };
  EXPECT_EQ(add_one(64, {"any", "whole"}), "whole");
  EXPECT_EQ(add_one(61, {"any", "whole"}), "any");
  EXPECT_EQ(add_one(61, {"any"}), "any");
  EXPECT_EQ(add_one(48, {"any", "whole"}), "whole");
}

TEST_P(Conformance, ACandidateThatRunsOutOfMemoryIsSkipped) {
  const CacheFolder cache;
  const auto values = device.upload(sequence<float>(size));
  const TuningProblem problem{
      .shape = {size}, .candidates = {"greedy", "modest"}, .outputs = {values}};
  const auto launch = [&](std::size_t candidate) {
    add_to(device, values, 1);
    if (candidate == 1) return;
    values.fill(-1);
    device.alloc<u8>(device.features().memory_bytes + 1);
  };
  const Tuner tuner("add");
  tuner.tune(device, problem, launch);
  expect_holds(values, sequence<float>(size), "after tuning");
  EXPECT_THAT(outcomes(tuner.results(device, problem)), ElementsAre(failed, timed));
  EXPECT_EQ(tuner.run(device, problem, launch), 1U);
  expect_holds(values, sequence<float>(size, 1), "after one run");
  // Untuned, it has written before it fails, and no other may build on that.
  expect_error<OutOfMemory>([&] { Tuner("untuned").run(device, problem, launch); },
                            {"a buffer of"});
}

TEST_P(Conformance, TuningKeepsOutputsIntactFromOtherStreamsAndFromPtx) {
  const CacheFolder cache;
  const Stream stream = device.stream();
  const auto values = device.upload<float>({1, 2});
  const bool runs_ptx = device.features().ptx_capability != 0;
  const auto launch = [&](std::size_t candidate) {
    if (candidate == 0) return stream.launch(add, Grid::cover(1), values, 6.0f);
    if (candidate == 1) return values.write(std::vector<float>{7, values.read()[1]});
    if (!runs_ptx) return values.view(0, 1).copy_from(device.upload<float>({7}));
    const PtxModule module = device.load_ptx(
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry set(.param .u64 p) {\n"
        ".reg .b64 a; ld.param.u64 a, [p]; st.global.f32 [a], 0f40e00000; }");
    device.launch(module.kernel("set"), one_block(1), values);
  };
  const TuningProblem problem{.shape = {2}, .candidates = {"a", "b", "c"}, .outputs = {values}};
  const Tuner tuner("set");
  tuner.tune(device, problem, launch);
  EXPECT_THAT(outcomes(tuner.results(device, problem)), ElementsAre(timed, timed, timed));
  expect_holds(values, {1, 2});
}

}  // namespace
}  // namespace tessel::test
