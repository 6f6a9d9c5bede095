// What the Vulkan device asks of its driver, and what it does when the driver fails.
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <utility>

#include "devices/vulkan/api.hpp"
#include "devices/vulkan/batches.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using vulkan::vk;

class Vulkan : public testing::Test {
 protected:
  void SetUp() override {
    try {
      device.emplace(Device::open("vulkan"));
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
    device->sync();
    real = vk();
    calls = 0;
  }
  void TearDown() override {
    if (!device) return;
    device.reset();
    vk() = real;
  }

  static inline vulkan::Api real;
  static inline std::atomic<int> calls;
  std::optional<Device> device;
};

void increment(Slice<u32> s) { s[global_id()] += 1; }

TEST_F(Vulkan, OnlyLaunchesThatShareABufferHaveABarrierBetweenThem) {
  const auto buffers = columns<u32>(*device, 20, 8);
  device->launch(increment, one_block(8), buffers[0]);
  device->sync();
  vk().CmdPipelineBarrier = [](auto commands, auto from, VkPipelineStageFlags to, auto... rest) {
    // The one that ends a batch is not counted.
    calls += (to & VK_PIPELINE_STAGE_HOST_BIT) == 0 ? 1 : 0;
    real.CmdPipelineBarrier(commands, from, to, rest...);
  };
  for (const Buffer<u32>& buffer : buffers) device->launch(increment, one_block(8), buffer);
  device->sync();
  EXPECT_EQ(calls, 0);
  for (int i = 0; i < 1000; ++i) device->launch(increment, one_block(8), buffers[1]);
  EXPECT_GT(calls, 500);
  expect_each(buffers[1], [](u32) { return 1001; });
}

TEST_F(Vulkan, SmallBuffersShareAnAllocationAndGiveItsRoomBack) {
  vk().AllocateMemory = [](auto... arguments) {
    ++calls;
    return real.AllocateMemory(arguments...);
  };
  for (const std::size_t size : {1000U, 4000U, 1'000'000U}) {
    auto buffers = columns<u32>(*device, 8'000'000 / size, size);
    for (u32 i = 0; i < buffers.size(); ++i) buffers[i].fill(i);
    for (u32 i = 0; i < buffers.size(); i += 97) expect_each(buffers[i], [&](u32) { return i; });
    EXPECT_EQ(calls, 0);
    buffers.clear();
    device->release_unused_memory();
  }
}

TEST_F(Vulkan, ALaunchIsSubmittedThoughNobodyWaits) {
  const auto out = device->alloc<u32>(8);
  device->launch(increment, one_block(8), out);
  device->sync();
  vk().QueueSubmit = [](auto... arguments) {
    ++calls;
    return real.QueueSubmit(arguments...);
  };
  device->launch(increment, one_block(8), out);
  for (int nap = 0; nap < 6000 && calls == 0; ++nap)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(calls, 1);
}

TEST_F(Vulkan, AShaderThatIsRefusedIsNamedAndTriedAgain) {
  const auto out = device->alloc<u32>(8);
  vk().CreateComputePipelines = [](auto...) { return VK_ERROR_INVALID_SHADER_NV; };
  expect_error<DeviceError>([&] { device->launch(increment, one_block(8), out); },
                            {"shader", "compiler rejects"});
  vk().CreateComputePipelines = real.CreateComputePipelines;
  device->launch(increment, one_block(8), out);
  expect_each(out, [](u32) { return 1; });
}

TEST_F(Vulkan, ABatchThatIsRefusedIsSubmittedLater) {
  const auto out = device->alloc<u32>(8);
  device->sync();
  vk().QueueSubmit = [](auto...) { return VK_ERROR_OUT_OF_HOST_MEMORY; };
  device->launch(increment, one_block(8), out);
  expect_error<OutOfMemory>([&] { device->sync(); }, {"out of memory"});
  vk().QueueSubmit = real.QueueSubmit;
  device->launch(increment, one_block(8), out);
  expect_each(out, [](u32) { return 2; });
}

TEST_F(Vulkan, NothingIsReadAfterALaunchHasBeenLost) {
  const auto out = device->alloc<u32>(8);
  device->sync();
  vk().QueueSubmit = [](auto...) { return VK_ERROR_OUT_OF_HOST_MEMORY; };
  device->launch(increment, one_block(8), out);
  // This must free memory, so the batch cannot be left for later.
  device->release_unused_memory();
  vk().QueueSubmit = real.QueueSubmit;
  expect_error<DeviceLost>([&] { out.read(); }, {"earlier work", "out of memory"});
}

TEST_F(Vulkan, ALostDeviceStaysLost) {
  const auto out = device->alloc<u32>(8);
  device->sync();
  // Nothing is still running on a device that is lost.
  vk().WaitSemaphores = [](auto... arguments) {
    real.WaitSemaphores(arguments...);
    return VK_ERROR_DEVICE_LOST;
  };
  expect_error<DeviceLost>(
      [&] {
        device->launch(increment, one_block(8), out);
        out.read();
      },
      {"lost"});
  vk().WaitSemaphores = real.WaitSemaphores;
  expect_error<DeviceLost>([&] { out.read(); }, {"lost"});
  expect_error<DeviceLost>([&] { device->launch(increment, one_block(8), out); }, {"lost"});
}

TEST_F(Vulkan, TheArgumentsOfQueuedLaunchesMayExceedTheStagingMemory) {
  const auto kernel = [](Slice<u64> sum, const std::vector<U64>& values) {
    sum[0] = std::accumulate(values.begin(), values.end(), U64(0));
  };
  constexpr u32 count = 1000;
  constexpr u32 launches = 3 * vulkan::Batches::staging_bytes / (count * sizeof(u64));
  const auto sums = device->alloc<u64>(launches);
  for (u32 i = 0; i < launches; ++i)
    device->launch(kernel, one_block(1), sums.view(i, 1), sequence<u64>(count, i));
  expect_each(sums, [](u64 i) { return i * count + count * (count - 1) / 2; });
}

TEST_F(Vulkan, ASoftwareDriverIsNotPreferredToTheCpu) {
  if (device->description().find("llvmpipe") == std::string::npos || TESSEL_WITH_CPU == 0) {
    GTEST_SKIP() << "it needs llvmpipe and the CPU device";
  }
  const std::vector<DeviceInfo> all = Device::list();
  EXPECT_LT(std::ranges::find(all, "cpu:0", &DeviceInfo::name),
            std::ranges::find(all, "vulkan:0", &DeviceInfo::name));
  EXPECT_NE(Device::open().name(), "vulkan:0");
}

}  // namespace
}  // namespace tessel::test
