// Trace-time values as the keys of kernels.
#include <cmath>
#include <cstring>
#include <deque>
#include <map>
#include <set>
#include <sstream>
#include <unordered_set>

#include <tessel/testing.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

int traces = 0;

/// Each of the values, which all differ, must be traced once and arrive as it is.
template <class Key>
void expect_distinct_keys(const Device& device, const std::vector<Key>& keys) {
  static std::vector<Key> seen;
  seen.clear();
  const auto kernel = [](Slice<u32> out, const Key& key) {
    out[0] = seen.size();
    seen.push_back(key);
  };
  const auto out = device.alloc<u32>(1);
  for (u32 i = 0; i < 2 * keys.size(); ++i) {
    device.launch(kernel, one_block(1), out, Key(keys[i % keys.size()]));
    expect_holds(out, {i % static_cast<u32>(keys.size())});
  }
  EXPECT_TRUE(seen == keys);
}

enum class Mode : u8 { add, multiply };

struct Tile {
  u8 rows;
  i64 columns;
  bool operator==(const Tile&) const = default;
};

struct Plan {
  Mode mode;
  std::string name;
  std::optional<Tile> tile;
  ComptimeFloat<float> scale;
  int steps[3];
  std::vector<Plan> children;
  bool flag : 1;
  bool operator==(const Plan&) const = default;
};

TEST_P(Conformance, PlainStructsAreKeys) {
  const Plan first{Mode::add, "a", std::nullopt, ComptimeFloat(1.0f), {1, 2, 3}, {}, false};
  std::vector<Plan> plans(9, first);
  plans[1].mode = Mode::multiply;
  plans[2].name = "b";
  plans[3].tile = Tile{};
  plans[4].tile = Tile{0, 1};
  plans[5].scale = ComptimeFloat(2.0f);
  plans[6].steps[2] = 4;
  plans[7].children = {first};
  plans[8].flag = true;
  expect_distinct_keys(device, plans);
}

TEST_P(Conformance, PaddingIsNoPartOfAKey) {
  const auto kernel = [](Slice<i64> out, Tile tile) {
    ++traces;
    out[0] = tile.rows + tile.columns;
  };
  traces = 0;
  for (const int junk : {0, 0xff}) {
    Tile tile;
    std::memset(&tile, junk, sizeof tile);
    tile.rows = 1;
    tile.columns = 2;
    device.launch(kernel, one_block(1), device.alloc<i64>(1), tile);
  }
  EXPECT_EQ(traces, 1);
}

TEST_P(Conformance, ContainersAreKeysThatDoNotRunTogether) {
  expect_distinct_keys<std::vector<std::string>>(device,
                                                 {{}, {""}, {"ab", "c"}, {"a", "bc"}, {"abc"}});
  expect_distinct_keys<std::map<std::string, Ratio>>(device,
                                                     {{{"a", Ratio(1, 2)}}, {{"a", Ratio(1, 3)}}});
  expect_distinct_keys<std::pair<std::set<int>, std::deque<bool>>>(
      device, {{{1}, {}}, {{}, {true}}, {{}, {false}}});
  expect_distinct_keys<std::unordered_set<Ratio>>(device, {{Ratio(1)}, {Ratio(2)}});
  expect_distinct_keys<std::variant<std::monostate, i32, u32, std::u16string>>(device,
                                                                               {{}, 1, 1U, u"a"});
  expect_distinct_keys<std::optional<std::optional<bool>>>(device,
                                                           {{}, std::optional<bool>(), false});
  const auto sum = [](std::span<const int> terms) { return I32(terms[0] + terms[1]); };
  EXPECT_EQ(harness(device, sum, std::array{1, 2}), 3);
  EXPECT_EQ(harness(device, sum, std::vector{1, 5}), 6);
}

TEST_P(Conformance, AKernelThatKeepsRecompilingGetsOneWarning) {
  const Device fresh = Device::open(device.name());
  const auto out = fresh.alloc<i32>(1);
  const auto kernel = [](Slice<i32> s, bool odd, int frame, I32 value) {
    s[0] = (odd ? frame : 0) + value;
  };
  const auto launch = [&](int first, int last) {
    return captured_stderr([&] {
      for (int frame = first; frame < last; ++frame) {
        fresh.launch(kernel, Grid::cover(1), out, frame % 2 == 1, frame, frame);
      }
    });
  };
  EXPECT_EQ(launch(0, 16) + launch(0, 16) + launch(0, 16), "");
  const std::string warning = launch(0, 70);
  expect_mentions(warning, {"keys_test.cpp", "warning", "argument 3 (int)", "32"});
  EXPECT_EQ(std::ranges::count(warning, '\n'), 1);
  expect_holds(out, {138});
}

template <class F>
void check_comptime_float() {
  using C = ComptimeFloat<F>;
  const std::hash<C> hash;
  EXPECT_EQ(C(F(-0.0f)), C(F(0.0f)));
  EXPECT_FALSE(std::signbit(static_cast<double>(C(F(-0.0f)).get())));
  EXPECT_EQ(hash(C(F(-0.0f))), hash(C(F(0.0f))));
  EXPECT_NE(hash(C(F(1.0f))), hash(C(F(2.0f))));
  EXPECT_TRUE(C(F(-2.0f)) < C(F(-1.0f)) && C(F(-1.0f)) < C(F(0.0f)) && C(F(0.0f)) < C(F(0.5f)));
  EXPECT_EQ((std::ostringstream() << C(F(-1.5f))).str(), "-1.5");
  expect_error<ArgumentError>([] { C(F(NAN)).get(); }, {"nan"});
  expect_error<ArgumentError>([] { C(F(-INFINITY)).get(); }, {"-inf"});
}

TEST(Comptime, FloatsAreFiniteAndHaveOneZero) {
  check_comptime_float<Half>();
  check_comptime_float<BFloat16>();
  check_comptime_float<float>();
  check_comptime_float<double>();
  EXPECT_EQ((std::ostringstream() << ComptimeFloat(0.1f)).str(), "0.1");
}

TEST(Comptime, RatiosAreExact) {
  EXPECT_EQ(Ratio(6, -4).numerator(), -3);
  EXPECT_EQ(Ratio(6, -4).denominator(), 2);
  expect_error<ArgumentError>([] { Ratio(1, 0); }, {"has no value"});
  EXPECT_EQ(std::hash<Ratio>()(Ratio(0, 5)), std::hash<Ratio>()(Ratio(0, -7)));
  constexpr i64 most = std::numeric_limits<i64>::max();
  EXPECT_LT(Ratio(most - 2, most - 1), Ratio(most - 1, most));
}

static_assert(!std::constructible_from<Ratio, double> &&
              !std::constructible_from<Ratio, int, float>);

TEST_P(Conformance, ALongArrayIsAKey) {
  std::vector<std::array<i32, 300>> keys(2);
  keys[1].back() = 1;
  expect_distinct_keys(device, keys);
}

TEST_P(Conformance, ATraceTimeIntegerMustFit) {
  const auto given = [](u8 number) { return I32(number); };
  EXPECT_EQ(harness(device, given, 255), 255);
  expect_error<ArgumentError>([&] { harness(device, given, 300); }, {"300"});
  expect_error<ArgumentError>([&] { harness(device, given, -1); }, {"-1"});
}

}  // namespace
}  // namespace tessel::test
