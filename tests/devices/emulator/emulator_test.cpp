// Tessel's own kernels on the emulator, whose reports name the C++ line.
#include "support/cache_folder.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

std::string line_after(unsigned distance, SourceLocation where = SourceLocation::current()) {
  return "emulator_test.cpp:" + std::to_string(where.line + distance);
}

TEST(EmulatorDevice, AMissingBarrierIsARaceBetweenTwoLines) {
  const std::vector<std::string> texts = {"data race", line_after(6) + ": ", line_after(8) + ": "};
  const auto kernel = [](Slice<u32> out, bool waits) {
    Shared<u32> tile(64);
    const U32 t = thread_id();
    tile[t] = 0;
    barrier();
    tile[t] = t + 1;
    if (waits) barrier();
    out[t] = tile[63 - t];
  };
  const Device device = Device::open("emulator");
  const auto out = device.alloc<u32>(64);
  device.launch(kernel, one_block(64), out, false);
  expect_error<KernelError>([&] { device.sync(); }, texts);
  device.launch(kernel, one_block(64), out, true);
  expect_each(out, [](u32 t) { return 64 - t; });
}

TEST(EmulatorDevice, SeesWhatOtherDevicesDoNot) {
  const Device device = Device::open("emulator");
  const auto out = device.alloc<u32>(3);
  const auto expect_fault = [&](void (*kernel)(Slice<u32>), const std::vector<std::string>& texts) {
    device.launch(kernel, Grid{.blocks = {4}, .bounds = Bounds::unchecked}, out);
    expect_error<KernelError>([&] { out.read(); }, texts);
  };
  const std::string line = line_after(1);
  const auto past_the_end = [](Slice<u32> s) { s[block_id()] = 1; };
  expect_fault(past_the_end, {line, "out of bounds", "byte 12"});
  expect_fault([](Slice<u32> s) { s[0] += 1; }, {"data race", "block (1, 0, 0)"});
  expect_fault([](Slice<u32> s) { s[0] = Shared<u32>(4)[block_id()]; }, {"unwritten", "barrier"});
}

TEST(EmulatorDevice, AStoredKernelDoesNotLendItsLinesToItsTwin) {
  const CacheFolder cache;
  const Device device = Device::open("emulator");
  const auto out = device.alloc<u32>(1);
  const auto expect_race = [&](const std::string& line, void (*kernel)(Slice<u32>)) {
    device.launch(kernel, Grid{.blocks = {4}, .bounds = Bounds::unchecked}, out);
    expect_error<KernelError>([&] { out.read(); }, {"data race", line});
    storage::flush_kernels();
  };
  expect_race(line_after(0), [](Slice<u32> s) { s[0] += 1; });
  expect_race(line_after(0), [](Slice<u32> s) { s[0] += 1; });
}

TEST(EmulatorDevice, StopsAtTheStepLimitThatIsSet) {
  const Setting steps("TESSEL_EMULATOR_STEPS", "1000");
  const Device device = Device::open("emulator");
  device.launch(
      [](Slice<u32> s) {
        While (atomic_load(s[0]) == 0) atomic_add(s[1], 1);
      },
      one_block(1), device.alloc<u32>(2));
  expect_error<KernelError>([&] { device.sync(); }, {"step limit of 1,000"});
}

}  // namespace
}  // namespace tessel::test
