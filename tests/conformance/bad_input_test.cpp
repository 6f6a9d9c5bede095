// Launches and allocations that cannot work. Each message gives the value and the limit.
#include <algorithm>
#include <limits>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

void increment(Slice<u32> s) { s[0] += 1; }

void expect_refused(const Device& device, const Grid& grid, const std::vector<std::string>& texts,
                    SourceLocation where = SourceLocation::current()) {
  const auto s = device.upload({5u});
  expect_error<ArgumentError>([&] { device.launch(increment, grid, s); }, texts, where);
  expect_holds(s, {5}, "after the error", where);
}

TEST_P(Conformance, ABlockThatIsTooLargeIsRefused) {
  const u32 most = device.features().max_block_threads;
  const std::string limit = with_separators(most);
  mark_next_line();
  const Grid grid{.threads = {most + 1}};
  expect_refused(device, grid, {marked_line, with_separators(most + 1), limit});
  expect_refused(device, one_block(most / 2, 3), {with_separators(most / 2 * 3), limit});
  expect_refused(device, one_block(65'536, 65'536), {limit});
  expect_refused(device, {.threads = {(u64{1} << 32) + 1}}, {"4,294,967,297", limit});
  const u32 deepest = device.features().max_block_extent[2];
  expect_refused(device, one_block(1, 1, deepest + 1),
                 {with_separators(deepest + 1), with_separators(deepest)});
  expect_device_works();
}

TEST_P(Conformance, NegativeExtentsAndEmptyBlocksAreRefused) {
  expect_refused(device, {.blocks = {-7}}, {"-7"});
  expect_refused(device, {.threads = {4, -7}}, {"-7"});
  expect_refused(device, Grid::cover(-7), {"-7"});
  expect_refused(device, one_block(0), {"at least one thread"});
}

TEST_P(Conformance, IdsThatWouldOverflowAreRefused) {
  expect_refused(device, {.blocks = {(1 << 24) + 1}, .threads = {256}}, {"4,294,967"});
  expect_refused(device, {.blocks = {1, u64{1} << 40}}, {"1,099,511,627,776"});
  expect_refused(device, {.blocks = {u64{1} << 60}, .threads = {16}},
                 {"1,152,921,504,606,846,976"});
  expect_refused(device, Grid::cover(5'000'000'000), {"5,000,000,000"});
  const u64 most = device.features().max_grid_extent[2];
  expect_refused(device, {.blocks = {1, 1, most + 2}}, {with_separators(most + 2)});
}

TEST_P(Conformance, TooMuchSharedMemoryIsRefused) {
  const auto kernel = [](Slice<u32> out, std::vector<i64> sizes) {
    for (const i64 size : sizes) {
      mark_next_line();
      Shared<u32> shared(size);
      shared[thread_id()] = 1;
      barrier();
      out[thread_id()] += shared[out[thread_id()]];
    }
  };
  const auto out = device.alloc<u32>(32);
  const auto expect = [&](const std::vector<i64>& sizes, const std::vector<std::string>& texts) {
    expect_error<TraceError>([&] { device.launch(kernel, one_block(32), out, sizes); }, texts);
  };
  const std::size_t most = device.features().max_shared_bytes;
  const auto words = static_cast<i64>(most / 4);
  expect({words + 256}, {marked_line, with_separators(most + 1024), with_separators(most)});
  expect({words / 2, words / 2 + 256}, {marked_line, with_separators(most)});
  expect({i64{1} << 62}, {marked_line, with_separators(most)});
  expect({-7}, {marked_line, "-7"});
  expect_each(out, [](u32) { return 0; });
}

TEST_P(Conformance, TooMuchPrivateMemoryIsRefused) {
  const auto kernel = [](Slice<u32> out, i64 first_size, i64 second_size) {
    Array<u32> first(first_size);
    mark_next_line();
    Array<u32> second(second_size);
    out[0] = first[out[0]] + second[out[0]];
  };
  const auto out = device.alloc<u32>(1);
  const auto expect = [&](i64 first, i64 second, const std::vector<std::string>& texts) {
    expect_error<TraceError>([&] { device.launch(kernel, one_block(1), out, first, second); },
                             texts);
  };
  const std::size_t most = device.features().max_private_bytes;
  const auto words = static_cast<i64>(most / 4);
  expect(256, words, {marked_line, with_separators(most + 1024), with_separators(most)});
  expect(256, i64{1} << 62, {marked_line, with_separators(most)});
  expect(256, -7, {marked_line, "-7"});
  expect_device_works();
}

TEST_P(Conformance, WhatBelongsToAnotherDeviceIsRefused) {
  const Device other = Device::open(GetParam());
  const auto foreign = other.upload({5u});
  const auto own = device.upload({6u});
  const auto in_list = [](Columns<u32> list) { list[1][0] = list[0][0]; };
  const auto as_tensor = [](Tensor<u32> t) { t(0) = 1; };
  const auto expect = [&](const std::function<void()>& work) {
    expect_error<ArgumentError>(work, {"device"});
  };
  expect([&] { device.launch(increment, one_block(1), foreign); });
  expect([&] { device.launch(in_list, one_block(1), std::vector{own, foreign}); });
  expect([&] { device.launch(as_tensor, one_block(1), foreign.tensor({1})); });
  expect([&] { device.default_stream().wait(other.default_stream().record()); });
  expect_holds(foreign, {5});
  expect_holds(own, {6});
}

TEST_P(Conformance, AScalarMustFitItsParameter) {
  const auto kernel = [](Slice<u32> s, U8 byte, U32 word, I32 whole) {
    s[0] = byte + word + whole;
  };
  const auto s = device.upload({5u});
  const auto expect = [&](auto byte, auto word, auto whole, const std::string& shown) {
    expect_error<ArgumentError>([&] { device.launch(kernel, one_block(1), s, byte, word, whole); },
                                {shown});
  };
  expect(256, 0, 0, "256");
  expect(0, -7, 0, "-7");
  expect(0, std::size_t{1} << 32, 0, "4,294,967,296");
  expect(0, 0, 0x8000'0000u, "2,147,483,648");
  expect_holds(s, {5});
  device.launch(kernel, one_block(1), s, 255L, std::size_t{0xffff'ffff}, i64{-4});
  expect_holds(s, {250});
}

TEST_P(Conformance, AnAllocationThatFailsLosesNothing) {
  const auto kept = device.upload(sequence<u32>(1000));
  expect_error<OutOfMemory>([&] { device.alloc<u8>(u64{1} << 50); }, {"1,125,899,906,842,624"});
  expect_error<OutOfMemory>([&] { device.alloc_uninitialized<double>((u64{1} << 61) + 1); },
                            {"2,305,843,009,213,693,953"});
  expect_error<OutOfMemory>([&] { device.alloc<u8>(std::numeric_limits<u64>::max()); },
                            {"18,446,744,073,709,551,615"});
  expect_error<ArgumentError>([&] { device.alloc<u8>(-7); }, {"-7"});
  expect_holds(kept, sequence<u32>(1000));
  expect_device_works();
}

TEST_P(Conformance, AnUnknownDeviceIsNamed) {
  const std::string kind = GetParam().substr(0, GetParam().find(':'));
  for (const std::string& name :
       {std::string("abacus"), kind + ":999", kind + ":x", kind + ":-1"}) {
    expect_error<DeviceError>([&] { Device::open(name); }, {name});
  }
}

TEST(Devices, AKindThatIsMissingIsNamed) {
  const auto is_cuda = [](const DeviceInfo& info) { return info.name.starts_with("cuda"); };
  if (std::ranges::any_of(Device::list(), is_cuda)) GTEST_SKIP() << "this machine has CUDA";
  expect_error<DeviceError>([] { Device::open("cuda"); }, {"cuda"});
}

}  // namespace
}  // namespace tessel::test
