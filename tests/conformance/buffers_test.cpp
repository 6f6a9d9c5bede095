#include <array>
#include <numeric>
#include <span>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void add_index(Slice<u32> s) {
  For (i, global_id(), s.size(), block_count() * block_size()) s[i] += i;
}

const Grid some_threads{.blocks = {4}, .threads = {64}};

TEST_P(Conformance, AnyContiguousRangeIsUploaded) {
  const u32 plain[] = {1, 2, 3};
  expect_holds(device.upload(plain), {1, 2, 3});
  expect_holds(device.upload(std::span(plain).subspan(1)), {2, 3});
  expect_holds(device.upload(std::array{true, false}), {true, false});
  expect_holds(device.upload({Half(1.5f), Half(-2)}), {1.5f, -2});
  expect_holds(device.upload(std::string("ab")), {'a', 'b'});
}

TEST_P(Conformance, WriteAndReadAreOrderedWithLaunches) {
  std::vector<u32> host(100'000, 1);
  const auto buffer = device.upload(host);
  const auto copy = device.alloc<u32>(host.size());
  device.launch(add_index, some_threads, buffer);
  copy.copy_from(buffer);
  buffer.write(host);
  host.assign(host.size(), 99);
  device.launch(add_index, some_threads, buffer);
  device.launch(add_index, some_threads, buffer);
  buffer.read(host);
  EXPECT_TRUE(host == tabulate<u32>(host.size(), [](u32 i) { return 2 * i + 1; }));
  expect_holds(copy, sequence<u32>(host.size(), 1));
}

template <class T>
void expect_fill(const Device& device, T value) {
  const auto buffer = device.alloc<T>(1003);
  buffer.view(3, 997).fill(value);
  expect_each(buffer, [&](u32 i) { return i - 3 < 997 ? value : T{}; });
}

TEST_P(Conformance, FillSetsExactlyItsView) {
  expect_fill(device, true);
  expect_fill<i8>(device, -2);
  expect_fill<Half>(device, 0.1f);
  expect_fill(device, -0.0f);
  expect_fill<u32>(device, 0x0102'0304);
  expect_fill<i64>(device, -0x0102'0304'0506'0708);
  expect_fill(device, 0.1);
}

TEST_P(Conformance, ViewsShareTheirElementsAndKeepThemAlive) {
  Buffer<u32> whole = device.alloc<u32>(10);
  const Buffer<u32> inner = whole.view(2, 6).view(1, 3);
  device.launch(add_index, some_threads, inner);
  whole.view(8, 2).write(std::array{8u, 9u});
  inner.as<u8>().view(1, 1).fill(1);
  expect_holds(whole, {0, 0, 0, 256, 1, 2, 0, 0, 8, 9});
  whole = {};
  device.alloc<u32>(10).fill(77);
  expect_holds(inner, {256, 1, 2});
}

TEST_P(Conformance, CopyFromAllowsOverlap) {
  constexpr u32 size = 300'000;
  const auto buffer = device.upload(sequence<u32>(size + 3));
  buffer.view(3, size).copy_from(buffer.view(0, size));
  expect_each(buffer, [](u32 i) { return i < 3 ? i : i - 3; });
  buffer.view(0, size).copy_from(buffer.view(3, size));
  buffer.copy_from(buffer);
  expect_each(buffer, [](u32 i) { return i < size ? i : i - 3; });
}

TEST_P(Conformance, SizesThatDoNotMatchAreRefused) {
  const auto buffer = device.upload(sequence<u32>(1001));
  std::vector<u32> host(1002);
  mark_next_line();
  const auto past_the_end = [&] { buffer.view(2, 1000); };
  expect_error<ArgumentError>(past_the_end, {marked_line, "1,001"});
  expect_error<ArgumentError>([&] { buffer.view(1002, 0); }, {"1,002", "1,001"});
  expect_error<ArgumentError>([&] { buffer.view(-7, 8); }, {"-7"});
  expect_error<ArgumentError>([&] { buffer.view(2, ~u64{0}); }, {"1,001"});
  expect_error<ArgumentError>([&] { buffer.read(host); }, {"1,002", "1,001"});
  expect_error<ArgumentError>([&] { buffer.write(host); }, {"1,002", "1,001"});
  expect_error<ArgumentError>([&] { buffer.copy_from(device.upload(host)); }, {"1,002", "1,001"});
  expect_error<ArgumentError>([&] { buffer.as<u64>(); }, {"no whole number"});
  expect_error<ArgumentError>([&] { buffer.view(1, 2).as<u64>(); }, {"align"});
  expect_holds(buffer, sequence<u32>(1001));
}

TEST_P(Conformance, EmptyBuffersWorkEverywhere) {
  for (const Buffer<u32>& empty :
       {Buffer<u32>(), device.alloc<u32>(0), device.upload(std::vector<u32>()),
        device.alloc<u32>(4).view(4, 0)}) {
    EXPECT_TRUE(empty.empty());
    empty.fill(1);
    empty.write(std::vector<u32>());
    empty.copy_from(device.alloc<u32>(0));
    device.launch(add_index, some_threads, empty);
    expect_holds(empty.view(0, 0).as<u8>(), {});
  }
}

TEST_P(Conformance, ReusedMemoryIsZeroedAndNeverShared) {
  std::vector<Buffer<u32>> live(5);
  for (u32 round = 0; round < 100; ++round) {
    const auto buffer = device.alloc<u32>(1000 + round % 3 * 500);
    expect_each(buffer, [](u32) { return 0; });
    buffer.fill(round);
    expect_each(live[round % 5], [&](u32) { return round - 5; });
    live[round % 5] = buffer;
    if (round % 40 == 0) device.release_unused_memory();
  }
}

TEST_P(Conformance, ABufferMayBeDroppedWhileALaunchUsesIt) {
  const auto scribble = [](Slice<u32> s) {
    For (round, 0, 50) atomic_add(s[global_id()], 1);
  };
  const Stream stream = device.stream();
  for (int round = 0; round < 10; ++round) {
    stream.launch(scribble, Grid::cover(20'000), device.alloc_uninitialized<u32>(20'000));
    const auto next = device.alloc_uninitialized<u32>(20'000);
    device.launch([](Slice<u32> s) { s[global_id()] = 7; }, Grid::cover(20'000), next);
    expect_each(next, [](u32) { return 7; });
  }
}

TEST_P(Conformance, ABufferKeepsItsDeviceOpen) {
  const auto buffer = Device::open(GetParam()).upload({1u, 2u});
  expect_holds(buffer, {1, 2});
}

// Only a few pages of it are touched, so the CPU needs little more than the addresses.
TEST_P(Conformance, ABufferMayExceedFourGibibytes) {
  constexpr u64 bytes = (u64{1} << 32) + 4096;
  if (device.features().memory_bytes < bytes + bytes / 4) {
    GTEST_SKIP() << "the device has only " << device.features().memory_bytes << " bytes";
  }
  if (!has_or_skip(device.features().max_buffer_bytes >= bytes, "buffers so large")) return;
  const Device own = Device::open(GetParam());
  const auto buffer = own.alloc_uninitialized<u32>(bytes / 4);
  const auto kernel = [](Slice<u32> s, U32 first) {
    s[first + global_id()] = global_id();
    s[first + 100 + global_id() * 7 % 100] = s.subslice(first, 100)[global_id()] * 7 % 100 + 100;
  };
  buffer.view(0, 1024).fill(5);
  for (const u64 byte : {(u64{1} << 31) - 200, (u64{1} << 32) - 200, bytes - 800}) {
    own.launch(kernel, Grid::cover(100), buffer, byte / 4);
    expect_holds(buffer.view(byte / 4, 200), sequence<u32>(200));
  }
  expect_each(buffer.view(0, 1024), [](u32) { return 5; }, "an address wrapped");

  const auto store = [](Slice<u8> s) { s[s.size() - 1 - global_id()] = 9; };
  const Buffer<u8> all_bytes = buffer.as<u8>();
  expect_error<ArgumentError>([&] { own.launch(store, Grid::cover(50), all_bytes); },
                              {with_separators(bytes), "4,294,967,295"});
  own.launch(store, Grid::cover(50), all_bytes.view(1, 0xffff'ffffu));
  expect_each(all_bytes.view((u64{1} << 32) - 50, 50), [](u32) { return 9; });
}

TEST_P(Conformance, TheHostUsesAMappedBufferInPlace) {
  if (!device.features().mapped_memory) GTEST_SKIP() << "no mapped memory";
  const auto buffer = device.alloc_mapped<i32>(1000);
  const std::span<i32> host = buffer.mapped();
  EXPECT_EQ(std::ranges::count(host, 0), 1000);
  std::iota(host.begin(), host.end(), 0);
  device.launch([](Slice<i32> s) { s[global_id()] *= 3; }, Grid::cover(1000), buffer);
  EXPECT_EQ(buffer.view(10, 5).mapped().data(), host.data() + 10);
  EXPECT_EQ(host[999], 2997);
  host[0] = -1;
  expect_each(buffer, [](u32 i) { return i == 0 ? -1 : 3 * static_cast<i32>(i); });
  EXPECT_TRUE(device.alloc_mapped<i32>(0).mapped().empty());
  expect_error<ArgumentError>([&] { device.alloc<i32>(1).mapped(); }, {"alloc_mapped"});
  expect_error<OutOfMemory>([&] { device.alloc_mapped<u8>(u64{1} << 60); },
                            {"1,152,921,504,606,846,976"});
}

}  // namespace
}  // namespace tessel::test
