// What a tuner decides and stores, whatever the device. Its candidates only write to buffers.
#include <tessel/tuning.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "runtime/storage/folder.hpp"
#include "runtime/storage/tuning_store.hpp"
#include "support/cache_folder.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

namespace fs = std::filesystem;
using enum TuningResult::Outcome;
using testing::HasSubstr;

class Tuning : public testing::Test {
 protected:
  TuningProblem problem(std::vector<std::string> candidates, u32 size = 100) const {
    return {.shape = {size}, .candidates = std::move(candidates), .outputs = {out}};
  }

  /// Gives the candidates that ran.
  std::set<std::string> tune(const Tuner& with, const TuningProblem& work) const {
    std::set<std::string> ran;
    with.tune(device, work, [&](std::size_t candidate) {
      ran.insert(work.candidates[candidate]);
      out.fill(1);
    });
    return ran;
  }

  /// Stores results for the bucket of `problem`, with 0 seconds for one that disagreed.
  void store(std::map<std::string, double> seconds) const {
    tune(Tuner("work"), problem({"x", "y"}));
    const storage::TuningStore store{cache.path};
    std::vector<storage::TuningRow> rows(seconds.size(), store.all().at(0));
    std::size_t next = 0;
    for (const auto& [name, time] : seconds) {
      rows[next++].result = {name, time != 0 ? timed : disagreed, time};
    }
    store.keep(rows);
  }

  template <Element T>
  bool agrees(std::vector<T> before, std::vector<T> reference, std::vector<T> other,
              std::optional<double> tolerance = {}) {
    const auto buffer = device.upload(before);
    const TuningProblem work{{++count_}, "", {"a", "b"}, {buffer}, tolerance};
    const Tuner own(std::to_string(count_));
    own.tune(device, work, [&](std::size_t i) { buffer.write(i == 0 ? reference : other); });
    return own.results(device, work).at(1).outcome == timed;
  }

  const CacheFolder cache;
  const Device device = Device::open(Device::list().at(0).name);
  const Buffer<float> out = device.alloc<float>(4);
  const Tuner tuner{"work"};

 private:
  int count_ = 0;
};

TEST_F(Tuning, ALackOfMemoryIsTriedAgainByTheNextTuner) {
  const TuningProblem work = problem({"modest", "greedy", "broken"});
  tuner.tune(device, work, [&](std::size_t candidate) {
    if (candidate == 1) device.alloc<u8>(device.features().memory_bytes + 1);
    if (candidate == 2) throw std::runtime_error("it is broken");
    out.fill(1);
  });
  EXPECT_TRUE(tune(tuner, work).empty());
  const Tuner next("work");
  EXPECT_EQ(next.results(device, work).at(1).outcome, failed);
  EXPECT_EQ(tune(next, work), (std::set<std::string>{"modest", "greedy"}));
  EXPECT_EQ(next.results(device, work).at(1).outcome, timed);
  EXPECT_TRUE(tune(Tuner("work"), work).empty());
}

using Names = std::set<std::string>;

TEST_F(Tuning, SharesResultsWithinABucket) {
  EXPECT_EQ(tune(tuner, problem({"a", "b"}, 65)), (Names{"a", "b"}));
  EXPECT_EQ(tune(tuner, problem({"b", "a"}, 128)), Names{});
  EXPECT_EQ(tune(tuner, problem({"a", "b"}, 129)), (Names{"a", "b"}));
  TuningProblem tagged = problem({"a", "b"});
  tagged.tag = "f16";
  EXPECT_EQ(tune(tuner, tagged), (Names{"a", "b"}));
  EXPECT_EQ(tune(Tuner("other"), problem({"a", "b"})), (Names{"a", "b"}));
}

TEST_F(Tuning, ChoosesByNameAmongThoseListed) {
  store({{"a", 3}, {"b", 1}, {"c", 2}, {"wrong", 0}});
  EXPECT_EQ(tuner.winner(device, problem({"a", "b", "c"})), 1U);
  EXPECT_EQ(tuner.winner(device, problem({"wrong", "a", "new", "c"})), 3U);
  EXPECT_EQ(tuner.winner(device, problem({"new", "b"})), std::nullopt);
  std::vector<std::size_t> tried;
  const auto refuse = [&](std::size_t candidate) {
    tried.push_back(candidate);
    throw ArgumentError("refused by " + std::to_string(candidate));
  };
  expect_error<ArgumentError>(
      [&] { tuner.run(device, problem({"a", "wrong", "new", "c", "b"}), refuse); }, {"by 4"});
  EXPECT_THAT(tried, testing::ElementsAre(4, 3, 0, 2));
  expect_error<ArgumentError>([&] { tuner.run(device, problem({"wrong"}), refuse); },
                              {"disagreed", "cache clear"});
}

TEST_F(Tuning, TimesANewCandidateBesideTheWinnerAndOnItsScale) {
  store({{"a", 3000}, {"b", 1000}, {"c", 2000}});
  const TuningProblem work = problem({"a", "b", "c", "new"});
  EXPECT_EQ(tune(tuner, work), (Names{"a", "b", "new"}));
  const std::vector<TuningResult> results = Tuner("work").results(device, work);
  EXPECT_EQ(results.at(1).seconds, 1000);
  EXPECT_GT(results.at(3).seconds, 0.1);
}

TEST_F(Tuning, ComparesByTypeAndSize) {
  EXPECT_TRUE(agrees<float>({0, 0}, {100, 1e-6f}, {100.01f, -1e-3f}));
  EXPECT_FALSE(agrees<float>({0, 0}, {100, 1}, {101, 1}));
  EXPECT_TRUE(agrees<float>({0, 0}, {100, 1}, {101, 1}, 0.02));
  EXPECT_FALSE(agrees<float>({0, 1e30f}, {1, 1e30f}, {2, 1e30f})) << "garbage sets no scale";
  EXPECT_TRUE(agrees<float>({0, 0}, {NAN, INFINITY}, {-NAN, INFINITY}));
  EXPECT_FALSE(agrees<float>({0}, {1}, {NAN}));
  EXPECT_FALSE(agrees<float>({0}, {INFINITY}, {1}));
  EXPECT_TRUE(agrees<BFloat16>({0}, {256}, {258}));
  EXPECT_FALSE(agrees<Half>({0}, {256}, {260}));
  EXPECT_FALSE(agrees<u64>({0}, {u64{1} << 60}, {(u64{1} << 60) + 1}));
}

TEST_F(Tuning, SeesWhatIsLeftUnwrittenWhereTheResultIsThereAlready) {
  out.fill(1);
  const TuningProblem work = problem({"whole", "part"});
  tuner.tune(device, work, [&](std::size_t candidate) { out.view(0, 4 - candidate).fill(1); });
  EXPECT_THAT(tuner.results(device, work).at(1).note, HasSubstr("element 3 is 0, not 1"));
}

TEST_F(Tuning, RefusesAWriteThatStraddlesAnOutput) {
  TuningProblem work = problem({"a", "b"});
  work.outputs = {out.view(1, 2)};
  const auto launch = [&](std::size_t) { out.fill(1); };
  expect_error<ArgumentError>([&] { tuner.tune(device, work, launch); }, {"list the whole"});
  EXPECT_TRUE(tuner.results(device, work).empty());
  work.outputs = {out.view(1, 3), out.view(0, 2)};
  tuner.tune(device, work, launch);
  EXPECT_TRUE(tuner.winner(device, work));
  expect_holds(out, {0, 0, 0, 0});
}

TEST_F(Tuning, Nests) {
  const Tuner inner("inner");
  const TuningProblem work = problem({"a", "b"});
  const auto launch = [&](std::size_t) {
    const auto fill = [&](std::size_t) { out.fill(out.read()[0] + 1); };
    inner.tune(device, work, fill);
    inner.run(device, work, fill);
  };
  tuner.tune(device, work, launch);
  EXPECT_EQ(tuner.results(device, work).at(1).outcome, timed);
  tuner.run(device, work, launch);
  expect_holds(out, {1, 1, 1, 1});
}

TEST_F(Tuning, LeavesAnEarlierFailureToTheCaller) {
  device.launch([](Slice<float> s) { s[global_id() + 4] = 1; }, Grid::cover(1), out);
  expect_error<KernelError>([&] { tune(tuner, problem({"a", "b"})); }, {"out of bounds"});
  EXPECT_TRUE(tuner.results(device, problem({"a", "b"})).empty());
}

TEST_F(Tuning, RefusesBadProblems) {
  const auto expect_refused = [&](const TuningProblem& work, const char* text) {
    expect_error<ArgumentError>([&] { tune(tuner, work); }, {"tuning_test.cpp", text});
  };
  expect_refused(problem({}), "needs a candidate");
  expect_refused(problem({"a", "a"}), "two candidates");
  expect_refused(problem({"a", "caf\xe9"}), "UTF-8");
  expect_refused({{-1}, "", {"a", "b"}, {out}}, "negative");
  expect_refused({{1}, "", {"a", "b"}, {}}, "outputs");
  expect_refused({{1}, "", {"a", "b"}, {out}, NAN}, "tolerance");
  expect_refused({{1}, "", {"a", "b"}, {Device::open(device.name()).alloc<u8>(1)}}, "another open");
  expect_error<ArgumentError>([] { Tuner(""); }, {"name"});
}

TEST_F(Tuning, ShowsProgressWhenItTakesLong) {
  bool has_slept = false;
  const auto launch = [&](std::size_t) {
    if (!std::exchange(has_slept, true)) std::this_thread::sleep_for(std::chrono::seconds(1));
    out.fill(1);
  };
  expect_mentions(captured_stderr([&] { tuner.tune(device, problem({"a", "b"}), launch); }),
                  {"tuning work 128 on " + device.name(), "candidate 2 of 2", "done in"});
}

TEST_F(Tuning, HonoursTheResultsOfVersion1) {
  if (!TESSEL_WITH_CUDA) GTEST_SKIP() << "the sample is for the emulator";
  fs::copy(TESSEL_SOURCE_DIR "/tests/samples/tuning-1.sqlite", cache.path / "tuning.sqlite");
  const TuningProblem work{{1000, 64, 0}, "f16 × f16", {"small", "large", "huge", "odd"}, {}};
  const Device emulator = Device::open("emulator");
  const Tuner sample("product");
  EXPECT_EQ(sample.winner(emulator, work), 1U);
  const std::vector<TuningResult> results = sample.results(emulator, work);
  ASSERT_EQ(results.size(), 4U);
  EXPECT_EQ(results[0].seconds, 2.5e-4);
  EXPECT_EQ(results[2].outcome, failed);
  EXPECT_EQ(results[3].outcome, disagreed);
}

TEST_F(Tuning, GoesOnInMemoryBesideAFileThatItCannotUse) {
  tune(Tuner("work"), problem({"x", "y"}));
  const fs::path file = cache.path / "tuning.sqlite";
  std::string newer = contents_of(file);
  constexpr std::size_t last_byte_of_user_version = 63;
  newer.at(last_byte_of_user_version) = 2;
  for (const auto& [bytes, cause] : std::map<std::string, std::string>{
           {newer, "newer Tessel"}, {std::string(5000, 'x'), "damaged"}}) {
    std::ofstream(file, std::ios::binary) << bytes;
    const Tuner own("work");
    const std::string warning = captured_stderr([&] { tune(own, problem({"a", "b"})); });
    expect_mentions(warning, {file, cause});
    EXPECT_EQ(tune(own, problem({"a", "b"})), Names{});
    EXPECT_EQ(contents_of(file), bytes);
  }
}

}  // namespace
}  // namespace tessel::test
