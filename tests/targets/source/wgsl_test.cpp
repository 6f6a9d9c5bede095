// The text of WGSL, and its description. The conformance suite and the browser's test run it.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr Placeholder any;
const Grid unchecked{.threads = {64}, .bounds = Bounds::unchecked};

TEST(Wgsl, FoldsExpressionsIntoStatements) {
  const auto kernel = [](Slice<const float> x, Slice<float> y) {
    y[thread_id()] = abs(x[thread_id()] * 2.5f) + 1;
  };
  const std::string code = emit(Target::wgsl(), kernel, unchecked, any, any);
  EXPECT_THAT(
      code,
      ContainsRegex(R"(let sum0 = abs\(buffer0\[.*\] \* 2.5f\) \+ 1f;\s+buffer1\[.*\] = sum0;)"));
  EXPECT_THAT(code, HasSubstr("@binding(1) var<storage, read> buffer0: array<f32>;"));
  EXPECT_THAT(code, Not(HasSubstr("fn float_of")));
}

TEST(Wgsl, OrdersBuffersOnlyAtBarriersBetweenTheirAccesses) {
  const auto exchange = [](Slice<u32> out, bool writes_first) {
    Shared<u32> tile(64);
    tile[thread_id()] = thread_id();
    if (writes_first) out[thread_id()] = 1;
    barrier();
    out[63 - thread_id()] = tile[thread_id() ^ 1];
  };
  EXPECT_THAT(emit(Target::wgsl(), exchange, unchecked, any, true), HasSubstr("storageBarrier"));
  EXPECT_THAT(emit(Target::wgsl(), exchange, unchecked, any, false),
              Not(HasSubstr("storageBarrier")));
}

TEST(Wgsl, RefusesWhatWebGpuLacksByDefault) {
  const auto doubles = [](Slice<double> x) { x[0] += 1; };
  expect_error<TraceError>([&] { emit(Target::wgsl(), doubles, unchecked, any); }, {"F64"});
  const auto clear = [](Slice<u32> x) { x[0] = 0; };
  expect_error<ArgumentError>([&] { emit(Target::wgsl(), clear, one_block(257), any); }, {"256"});
}

TEST(Wgsl, KeepsItsTablesWithinThePrivateMemoryThatIsPromised) {
  const auto look_up = [](Slice<u32> s) {
    for (u32 i = 0; i < 40; ++i) s[i + 1] = Constant<u32>(sequence<u32>(64, i))[s[0]];
  };
  const Exported shader = export_kernel(Target::wgsl(), look_up, unchecked, any);
  // The first 31 leave room for the record of a failure within 8 KiB.
  auto buffer = nlohmann::json::parse(shader.description)["buffers"].back();
  EXPECT_EQ(buffer["contents"].size(), 9U * 64);
}

TEST(Wgsl, BindsEachBufferOnce) {
  const Device device = Device::open();
  const auto copy = [](Slice<const u32> in, Slice<u32> out) { out[0] = in[0]; };
  const Buffer<u32> one = device.alloc<u32>(8);
  EXPECT_THAT(emit(Target::wgsl(), copy, unchecked, one, device.alloc<u32>(8)),
              HasSubstr("buffer1"));
  EXPECT_THAT(emit(Target::wgsl(), copy, unchecked, one.view(0, 4), one.view(4, 4)),
              Not(HasSubstr("buffer1")));
}

TEST(Wgsl, DescribesItsArgumentsAndBindings) {
  const auto scale = [](I64 by, Slice<const u8> in, Slice<i64> out) {
    out[global_id()] = by * in[global_id()];
  };
  const auto json = nlohmann::json::parse(
      export_kernel(Target::wgsl(), scale, Grid::cover(1000), any, any, any).description);
  EXPECT_EQ(json["covers"], true);
  EXPECT_EQ(json["arguments"][1],
            R"({"form": "slice", "type": "u8", "element_bytes": 1, "alignment": 16})"_json);
  EXPECT_EQ(json["buffers"][0]["of"], "report");
  EXPECT_EQ(json["buffers"][1], R"({"argument": 1, "access": "read", "binding": 2})"_json);
  const auto& words = json["words"];
  EXPECT_EQ(std::ranges::count(words, R"({"is": "value", "argument": 0, "high": true})"_json), 1);
}

TEST(Wgsl, OrdersMemoryWithinABlockByBarriers) {
  const auto publish = [](Slice<u32> data, Slice<u32> ready) {
    data[thread_id()] = 1;
    atomic_store(ready[0], 1, MemoryOrder::release, Scope::block);
    If (atomic_load(ready[1], MemoryOrder::acquire, Scope::block) == 1) data[64] = data[0];
  };
  EXPECT_THAT(
      emit(Target::wgsl(), publish, unchecked, any, any),
      ContainsRegex(R"(buffer0\[.*storageBarrier.*atomicStore.*atomicLoad.*storageBarrier)"));
}

TEST(Wgsl, WarnsThatItOrdersNoMemoryBetweenBlocks) {
  const auto kernel = [](Slice<u32> s, MemoryOrder order, Scope scope, bool is_fence) {
    if (is_fence) fence(order, scope);
    atomic_add(s[0], 1, is_fence ? MemoryOrder::relaxed : order, scope);
  };
  using enum MemoryOrder;
  for (const Scope scope : {Scope::device, Scope::system}) {
    for (const bool is_fence : {false, true}) {
      const auto code = [&](MemoryOrder order) {
        return emit(Target::wgsl(), kernel, unchecked, any, order, scope, is_fence);
      };
      EXPECT_THAT(code(relaxed), Not(HasSubstr("Barrier")));
      for (const MemoryOrder order : {acquire, release, acq_rel, seq_cst}) {
        expect_mentions(captured_stderr([&] { code(order); }), {"between blocks", "Scope::block"});
      }
    }
  }
}

}  // namespace
}  // namespace tessel::test
