// What the runtime asks of a back end: how often it compiles, and how often it allocates.
#include "runtime/device_state.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include <tessel/tessel.hpp>

#include "ir/print.hpp"
#include "support/listing.hpp"

namespace tessel::runtime {
namespace {

using test::Listing;

struct Ledger {
  int loads = 0;
  int allocations = 0;
  std::size_t bytes_held = 0;
  Listing launched;
};

struct ListedProgram final : Program {
  Listing listing;
};

/// Runs nothing, and reads every byte as zero.
struct IdleQueue final : Queue {
  explicit IdleQueue(Ledger& of) : ledger(of) {}

  void launch(const Program& program, const ir::Extents&, std::span<const std::uint64_t>) override {
    ledger.launched = static_cast<const ListedProgram&>(program).listing;
  }
  void fill(Address, std::uint64_t, unsigned, std::size_t) override {}
  void copy(Address, Address, std::size_t) override {}
  void upload(Address, const void*, std::size_t) override {}
  void download(void* target, Address, std::size_t bytes) override {
    std::fill_n(static_cast<char*>(target), bytes, 0);
  }
  std::unique_ptr<Marker> record() override { return nullptr; }
  void wait(const Marker&) override {}
  void finish() override {}

  Ledger& ledger;
};

constexpr std::size_t capacity = std::size_t{1} << 30;

struct CountingBackend final : Backend {
  explicit CountingBackend(Ledger& of) : ledger(of) {
    machine.features.warp_size = 32;
    machine.features.memory_bytes = capacity;
    machine.has = [](const ir::Node&) { return true; };
  }

  std::string description() const override { return "a ledger"; }
  const ir::Profile& profile() const override { return machine; }
  std::optional<Address> allocate(std::size_t bytes) override {
    if (ledger.bytes_held + bytes > capacity) return std::nullopt;
    ledger.bytes_held += bytes;
    return static_cast<Address>(++ledger.allocations) * capacity;
  }
  std::optional<Mapping> allocate_mapped(std::size_t) override { return std::nullopt; }
  void release(Address, std::size_t bytes) noexcept override { ledger.bytes_held -= bytes; }
  std::unique_ptr<Queue> new_queue() override { return std::make_unique<IdleQueue>(ledger); }
  std::unique_ptr<Program> load(const ir::Function& kernel) override {
    ++ledger.loads;
    auto program = std::make_unique<ListedProgram>();
    program->listing = {to_string(kernel)};
    return program;
  }

  Ledger& ledger;
  ir::Profile machine;
};

class Runtime : public testing::Test {
 protected:
  void TearDown() override {
    device.reset();
    EXPECT_EQ(ledger.bytes_held, 0U);
  }

  Ledger ledger;
  std::optional<Device> device{
      std::make_shared<DeviceState>("ledger", std::make_unique<CountingBackend>(ledger))};
};

TEST_F(Runtime, TracesOnceForEachKey) {
  static int traces;
  traces = 0;
  const auto kernel = [](Slice<int> out, I32 value, int offset) {
    ++traces;
    out[0] = value + offset;
  };
  const auto traces_after = [&](const Grid& grid, int size, int value, int offset) {
    device->launch(kernel, grid, device->alloc<int>(size), value, offset);
    return traces;
  };
  EXPECT_EQ(traces_after({}, 1, 0, 0), 1);
  EXPECT_EQ(traces_after({.blocks = {9}}, 500, 7, 0), 1);
  EXPECT_EQ(ledger.loads, 1);
  EXPECT_EQ(traces_after({}, 0, 0, 0), 1);
  EXPECT_EQ(ledger.loads, 2);
  EXPECT_EQ(traces_after({}, 1, 0, 1), 2);
  EXPECT_EQ(traces_after({.threads = {2}}, 1, 0, 0), 3);
  EXPECT_EQ(traces_after({.math = Math::fast}, 1, 0, 0), 4);
  EXPECT_EQ(traces_after({.bounds = Bounds::unchecked}, 1, 0, 0), 5);
  EXPECT_EQ(traces_after({}, 1, 0, 1), 5);
}

TEST_F(Runtime, CompilesAVariantForEachWayInWhichArgumentsOverlap) {
  const auto kernel = [](Slice<const int> first, Slice<const int> second, Slice<int> out) {
    out[0] = first[0] + second[0];
    out[1] = first[0] + second[0];
  };
  const auto all = device->alloc<int>(100);
  const struct {
    int first, second, out, loads, variants;
  } cases[] = {{0, 10, 20, 2, 1}, {0, 0, 10, 2, 1},  {0, 30, 9, 3, 2},   {0, 30, 21, 3, 3},
               {0, 18, 9, 4, 4},  {59, 0, 50, 3, 4}, {50, 50, 50, 4, 4}, {0, 30, 20, 2, 4}};
  for (const auto [first, second, out, loads, variants] : cases) {
    device->launch(kernel, {}, all.view(first, 10), all.view(second, 10), all.view(out, 10));
    EXPECT_EQ(ledger.launched.count("load"), loads) << first << ' ' << second << ' ' << out;
    EXPECT_EQ(ledger.loads, variants);
  }
}

TEST_F(Runtime, BoundsItsVariantsAndNeverDropsACheckThatMayFail) {
  const auto kernel = [](std::vector<Slice<int>> outs) {
    for (std::size_t i = 0; i < outs.size(); ++i) outs[i][10 + i] = 1;
  };
  for (unsigned too_small = 0; too_small < 32; ++too_small) {
    std::vector<Buffer<int>> outs;
    for (unsigned i = 0; i < 5; ++i)
      outs.push_back(device->alloc<int>(too_small >> i & 1 ? 1 : 20));
    device->launch(kernel, {}, outs);
    for (unsigned i = 0; i < 5; ++i) {
      const bool is_checked =
          ledger.launched.text.find(", " + std::to_string(10 + i) + ", slot") != std::string::npos;
      if (too_small < 4 || outs[i].size() == 1) {
        EXPECT_EQ(is_checked, outs[i].size() == 1) << too_small << '\n' << ledger.launched.text;
      }
    }
  }
  EXPECT_EQ(ledger.loads, 5);
}

TEST_F(Runtime, ReusesMemoryOnceItsLastViewHasGone) {
  const int before = ledger.allocations;
  Buffer<int> view = device->alloc<int>(1000).view(1, 1);
  device->alloc<int>(1000);
  EXPECT_EQ(ledger.allocations, before + 2);
  view = {};
  const auto similar = std::pair(device->alloc<int>(990), device->alloc<bool>(4001));
  EXPECT_EQ(ledger.allocations, before + 2);
}

TEST_F(Runtime, GivesIdleMemoryBackWhenAskedOrShortOfRoom) {
  const std::size_t before = ledger.bytes_held;
  device->alloc<int>(1000);
  EXPECT_GT(ledger.bytes_held, before);
  device->release_unused_memory();
  EXPECT_EQ(ledger.bytes_held, before);

  device->alloc<bool>(capacity / 8);
  const auto large = device->alloc<bool>(capacity / 8 * 7);
  EXPECT_EQ(ledger.bytes_held, before + large.size());
  EXPECT_THAT([&] { device->alloc<bool>(capacity / 8); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("no room")));
}

TEST(Pool, WastesAtMostAnEighthOfALargeBuffer) {
  for (std::size_t bytes = 1; bytes < capacity << 10; bytes += bytes / 3 + 1) {
    EXPECT_GE(Pool::size_class(bytes), bytes);
    EXPECT_LE(Pool::size_class(bytes), bytes + std::max<std::size_t>(bytes / 8, 255));
  }
}

}  // namespace
}  // namespace tessel::runtime
