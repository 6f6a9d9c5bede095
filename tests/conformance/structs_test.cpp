// Users' structs, and the optional that is built on them.
#include <tessel/complex.hpp>
#include <tessel/testing.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

template <class F>
struct Point {
  F x, y;
  bool operator==(const Point&) const = default;
};
template <class F>
TESSEL_STRUCT(Point<F>, x, y)

struct Quantised {
  Half scale;
  i8 q[32];
};
TESSEL_STRUCT(Quantised, scale, q)

/// It has padding after `alive` and at its end.
struct Body {
  bool alive;
  Point<i64> position;
  std::array<Point<float>, 2> trail;
  u16 grid[2][3];
};
TESSEL_STRUCT(Body, alive, position, trail, grid)

template <class F>
Val<Point<F>> midpoint(const Val<Point<F>>& a, const Val<Point<F>>& b) {
  return {(a.x + b.x) / 2, (a.y + b.y) / 2};
}

TEST_P(Conformance, AGenericStructIsAnArgumentAndAResult) {
  using P = Point<float>;
  EXPECT_EQ(harness(device, midpoint<float>, P{1, 2}, P{3, 8}), (P{2, 5}));
  EXPECT_EQ(harness(device, midpoint<i64>, Point<i64>{1, 2}, Point<i64>{4, -8}),
            (Point<i64>{2, -3}));
  const auto kernel = [](Slice<P> out, Val<P> shift) {
    out[global_id()] = midpoint<float>(out[global_id()], shift);
  };
  const auto points = device.upload<P>({{0, 0}, {2, 4}});
  device.launch(kernel, Grid::cover(2), points, P{4, 4});
  EXPECT_EQ(points.read(), (std::vector<P>{{2, 2}, {3, 4}}));
}

TEST_P(Conformance, AStructOfDeviceValuesNeedsNoDeclaration) {
  const auto swapped = [](Point<F32> p) { return Point<F32>{p.y, p.x}; };
  EXPECT_EQ(harness(device, swapped, Point<float>{1, 2}), (Point<float>{2, 1}));
  struct Job {
    Slice<i32> out;
    Point<I32> step;
    bool twice;
  };
  const auto kernel = [](const Job& job) {
    job.out[global_id()] = (job.twice ? 2 : 1) * job.step.x + job.step.y;
  };
  const auto out = device.alloc<i32>(2);
  device.launch(kernel, Grid::cover(2), std::tuple(out, Point<i32>{10, 3}, true));
  expect_holds(out, {23, 23});
}

TEST_P(Conformance, AnArrayFieldIsIndexedAtRunTime) {
  static_assert(sizeof(Quantised) == 34);
  std::vector<Quantised> blocks(3);
  for (u32 i = 0; i < 96; ++i) {
    blocks[i / 32].scale = Half(static_cast<float>(i / 32 + 1) / 2);
    blocks[i / 32].q[i % 32] = static_cast<i8>(i - 40);
  }
  const auto weight = [](Slice<const Quantised> in, U32 i) {
    const auto& block = in[i / 32];
    const auto copy = block;
    return std::tuple(cast<float>(block.scale) * block.q[i % 32], I8(copy.q[i % 32]),
                      reduce_sum(load<32>(block.q, 0)));
  };
  const auto model = [](const std::vector<Quantised>& in, u32 i) {
    const i8 q = in[i / 32].q[i % 32];
    return std::tuple(static_cast<float>(in[i / 32].scale) * q, q, 32 * in[i / 32].q[0] + 31 * 16);
  };
  compare_with_host({.devices = {device}}, weight, model, blocks, sequence<u32>(96)).require();
  const auto past = [](Slice<const Quantised> in, U32 block, U32 i) { return I8(in[block].q[i]); };
  expect_error<KernelError>([&] { harness(device, past, blocks, 0, 32); },
                            {"index 32", "32 elements"});
  expect_error<KernelError>([&] { harness(device, past, blocks, 3, 0); },
                            {"index 3", "3 elements"});
}

TEST_P(Conformance, NestedStructsAreLaidOutAsOnTheHost) {
  const auto step = [](Slice<Body> bodies, Val<Body> other, U32 row) {
    auto& body = bodies[global_id()];
    const auto before = body;
    body.alive = !body.alive;
    body.position.y += other.position.x;
    body.trail[row] = before.trail[1 - row];
    body.grid[row][global_id()] = other.grid[1][2];
    return before;
  };
  const Body start{false, {1, 2}, {{{3, 4}, {5, 6}}}, {{1, 2, 3}, {4, 5, 6}}};
  std::vector<Body> bodies(3, start);
  const auto before = harness_map(device, step, bodies, start, std::vector<u32>{0, 1, 0});
  for (u32 i = 0; i < 3; ++i) {
    const u32 row = i % 2;
    EXPECT_TRUE(bodies[i].alive && !before[i].alive);
    EXPECT_EQ(bodies[i].position, (Point<i64>{1, 3}));
    EXPECT_EQ(bodies[i].trail, (std::array{start.trail[1 - row], start.trail[1 - row]}));
    EXPECT_EQ(before[i].trail, start.trail);
    for (u32 k = 0; k < 6; ++k)
      EXPECT_EQ(bodies[i].grid[k / 3][k % 3], k == 3 * row + i ? 6 : k + 1);
  }
}

TEST_P(Conformance, ARunTimeIfPicksOneOfTwoStructs) {
  using P = Val<Point<i32>>;
  const auto pick = [](I32 n) {
    const P a{n, 1};
    P chosen{-n, 2};
    const P untouched = chosen;
    If (n % 2 == 0) chosen = a;
    For (i, 0, n) chosen.y += chosen.x;
    return std::tuple(chosen, untouched, select(n > 1, a, untouched));
  };
  const auto model = [](i32 n) {
    const Point<i32> a{n, 1};
    const Point<i32> b{-n, 2};
    const Point<i32> chosen = n % 2 == 0 ? a : b;
    return std::tuple(chosen.x, chosen.y + n * chosen.x, b, n > 1 ? a : b);
  };
  compare_with_host({.devices = {device}}, pick, model, sequence<i32>(40)).require();
}

TEST_P(Conformance, AHelperReturnsAStructOrAVectorEarly) {
  using Found = Val<Optional<u32>>;
  const auto function = [](U32 n) {
    const auto root = Returning<Found>([&] {
      For (i, 0U, n)
        If (i * i == n) Return(Found(i));
      return std::nullopt;
    });
    const auto lanes = Returning<Simd<i32, 5>>([&] {
      If (n == 9) Return(-1);
      return Simd<u32, 5>::iota(n);
    });
    return std::pair(root.value_or(0), reduce_sum(lanes));
  };
  EXPECT_EQ(harness_map(device, function, std::array{9, 10}),
            (std::vector<std::pair<u32, i32>>{{3, -5}, {0, 60}}));
  const auto mixed = [] { return Returning<Found>([] { Return(1); }); };
  expect_error<TraceError>([&] { harness(device, mixed); }, {"another type"});
}

TEST_P(Conformance, StructsLiveInEveryMemory) {
  using P = Point<float>;
  const auto reversed = [](Val<P> own) {
    const Constant<P> table({{100, 200}, {300, 400}});
    Shared<P> tile(block_size());
    Array<P> mine(3);
    tile[thread_id()] = own;
    barrier();
    mine[thread_id() % 3] = tile[block_size() - 1 - thread_id()];
    mine[2].y += table[thread_id() % 2].x;
    return mine;
  };
  const auto out = harness_block(device, 3, reversed, std::vector<P>{{1, 2}, {3, 4}, {5, 6}});
  EXPECT_EQ(out, (std::vector<std::vector<P>>{{{5, 6}, {0, 0}, {0, 100}},
                                              {{0, 0}, {3, 4}, {0, 300}},
                                              {{0, 0}, {0, 0}, {1, 102}}}));
}

TEST_P(Conformance, BuffersOfStructsAreFilledAndViewed) {
  const auto blocks = device.alloc<Quantised>(7);
  blocks.fill({Half(2.0f), {5, 6}});
  EXPECT_EQ(blocks.read()[6].q[1], 6);
  const auto from_bytes = [](Slice<const u8> bytes) {
    return I8(bytes.subslice(34).as<Quantised>()[5].q[0]);
  };
  EXPECT_EQ(harness(device, from_bytes, blocks.as<u8>()), 5);
}

TEST_P(Conformance, AnOptionalIsDecidedAtRunTime) {
  const auto find = [](Slice<const i32> in, I32 wanted) {
    Val<Optional<u32>> found;
    For (i, 0, in.size()) {
      If (in[i] == wanted && !found.has_value()) found = i;
    }
    return found;
  };
  const std::vector in = {4, 7, 7};
  EXPECT_EQ(harness_map(device, find, in, std::vector{7, 5, 4}),
            (std::vector<Optional<u32>>{1, std::nullopt, 0}));

  const auto either = [](Val<Optional<float>> x) { return x.value_or(-1); };
  EXPECT_EQ(harness(device, either, 2.5f), 2.5f);
  EXPECT_EQ(harness(device, either, std::nullopt), -1);
  EXPECT_EQ(harness(device, either, std::optional(3.0f)), 3);
  const auto sure = [](Val<Optional<Point<i32>>> p) {
    mark_next_line();
    return I32(p.value().y);
  };
  EXPECT_EQ(harness(device, sure, Point<i32>{1, 2}), 2);
  expect_error<KernelError>([&] { harness(device, sure, std::nullopt); },
                            {marked_line, "no value"});
}

struct [[gnu::packed]] Packed {
  u8 tag;
  float value;
  i16 steps[2];
};
TESSEL_STRUCT(Packed, tag, value, steps)

TEST_P(Conformance, APackedStructIsAConstantAndAnArgument) {
  const auto kernel = [](Slice<float> out, Val<Packed> given) {
    const Val<Packed> fixed = Packed{1, 2.5f, {3, 4}};
    store(out, 0, Simd<float, 4>(given.value, given.steps[1], fixed.value, fixed.steps[1]));
  };
  const auto out = device.alloc<float>(4);
  device.launch(kernel, one_block(1), out, Packed{5, 6.5f, {7, 8}});
  expect_holds(out, {6.5f, 8, 2.5f, 4});
}

TEST_P(Conformance, AnArrayFieldHasTheCallsOfASlice) {
  const auto parts = [](Val<Quantised> block) {
    block.q.subslice(4, 4)[1] = 2;
    const auto& fixed = block;
    return std::tuple(fixed.q.as<i32>()[1], fixed.q.subslice(5)[0], fixed.q.get_or(32, 7));
  };
  EXPECT_EQ(harness(device, parts, Quantised{}), std::tuple(512, 2, 7));
}

TEST_P(Conformance, SelectConvertsOneSideToTheStructOfTheOther) {
  const auto chosen = [](Bool flag) {
    const Val<Optional<i32>> some = std::optional(3);
    return std::tuple(select(flag, some, std::nullopt).value_or(0),
                      select(flag, Point<float>{1, 2}, Val<Point<float>>()).y);
  };
  EXPECT_EQ(harness(device, chosen, true), std::tuple(3, 2.0f));
  EXPECT_EQ(harness(device, chosen, false), std::tuple(0, 0.0f));
}

TEST_P(Conformance, AWarpShufflesStructs) {
  const auto swapped = [] {
    Val<Quantised> own;
    own.q[31] = lane_id();
    const C32 neighbour = warp_shuffle_xor(C32(lane_id(), 100 + lane_id()), 1);
    return std::pair(neighbour, warp_shuffle_xor(own, 2).q[31] + warp_broadcast(own, 3).q[31]);
  };
  const auto lanes = harness_warp(device, swapped);
  for (u32 lane = 0; lane < lanes.size(); ++lane) {
    const auto neighbour = static_cast<float>(lane ^ 1);
    EXPECT_EQ(lanes[lane].first, std::complex(neighbour, 100 + neighbour));
    EXPECT_EQ(lanes[lane].second, static_cast<i32>(lane ^ 2) + 3);
  }
}

Val<Body> warp_shuffle_down(const Val<Body>& body, unsigned /*distance*/) { return body; }

TEST_P(Conformance, AUsersOwnShuffleOfAStructIsPreferred) {
  const auto lives = [] {
    Val<Body> body;
    body.alive = true;
    return warp_shuffle_down(body, 1).alive && Val<Packed>({}, 1.0f, {}).value == 1;
  };
  EXPECT_TRUE(harness_warp(device, lives).back());
}

TEST_P(Conformance, AnErrorAfterACopyOfAStructNamesTheKernelsLine) {
  const auto kernel = [](Slice<Point<float>> points) {
    std::optional<Val<Point<float>>> kept;
    If (global_id() == 0) kept = points[0];
    mark_next_line();
    Val<Point<float>> copy = points[1];
    copy = *kept;
  };
  expect_error<TraceError>(
      [&] { device.launch(kernel, one_block(1), device.alloc<Point<float>>(2)); }, {marked_line});
}

TEST_P(Conformance, ABufferOfStructsIsFilledWithEqualOrUnequalFields) {
  const auto points = device.alloc<Point<float>>(70);
  for (const Point<float> point : {Point<float>{1, 2}, {3, 3}, {}}) {
    points.view(1, 68).fill(point);
    std::vector expected(70, point);
    expected.front() = expected.back() = {};
    EXPECT_EQ(points.read(), expected);
  }
}

}  // namespace
}  // namespace tessel::test
