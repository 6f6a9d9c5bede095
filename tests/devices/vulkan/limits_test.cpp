// The Vulkan device keeps to what the specification allows a driver, where lavapipe is lenient.
// Each case changes the answers of the driver before it opens the device.
#include <gmock/gmock.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "devices/vulkan/api.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using vulkan::vk;

constexpr std::size_t mebibyte = 1 << 20;

class VulkanLimits : public testing::Test {
 protected:
  void SetUp() override {
    try {
      Device::open("vulkan");
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
    real = vk();
    count = 0;
  }
  void TearDown() override {
    if (real.instance != nullptr) vk() = real;
  }

  static Device open_with(void (*change)(VkPhysicalDeviceProperties2&)) {
    static void (*changing)(VkPhysicalDeviceProperties2&);
    changing = change;
    vk().GetPhysicalDeviceProperties2 = [](auto physical, auto* properties) {
      real.GetPhysicalDeviceProperties2(physical, properties);
      changing(*properties);
    };
    return Device::open("vulkan");
  }

  static inline vulkan::Api real;
  static inline std::atomic<u64> count;
};

TEST_F(VulkanLimits, BlocksThatAreFilledUpToWholeWarpsStillFit) {
  const Device device = open_with([](VkPhysicalDeviceProperties2& all) {
    all.properties.limits.maxComputeWorkGroupInvocations = 163;
  });
  EXPECT_EQ(device.features().max_block_threads, 160U);
  const auto out = device.alloc<u32>(1000);
  device.launch([](Slice<u32> s) { s[global_id()] = block_count() * block_size(); },
                Grid::cover(1000), out);
  expect_each(out, [](u32) { return 1024; });
}

TEST_F(VulkanLimits, ABufferMayHaveALowerLimitThanAnAllocation) {
  const Device device = open_with([](VkPhysicalDeviceProperties2& all) {
    for (auto* link = static_cast<VkBaseOutStructure*>(all.pNext); link; link = link->pNext) {
      if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
        reinterpret_cast<VkPhysicalDeviceMaintenance4Properties*>(link)->maxBufferSize = 1 << 30;
    }
  });
  EXPECT_EQ(device.features().max_buffer_bytes, (1U << 30) - 256);
}

TEST_F(VulkanLimits, AllocationsAreNoMoreThanTheLimit) {
  const Device device = open_with(
      [](VkPhysicalDeviceProperties2& all) { all.properties.limits.maxMemoryAllocationCount = 4; });
  // Transfers have one, and small buffers another.
  std::vector<Buffer<u8>> large = columns<u8>(device, 2, 17 * mebibyte);
  expect_error<OutOfMemory>([&] { device.alloc<u8>(20 * mebibyte); }, {"no room"});
  large.pop_back();
  expect_holds(device.alloc<u8>(20 * mebibyte).view(0, 1), {0});
}

TEST_F(VulkanLimits, NoAllocationIsLargerThanItsHeap) {
  vk().GetPhysicalDeviceMemoryProperties = [](auto physical, auto* memory) {
    real.GetPhysicalDeviceMemoryProperties(physical, memory);
    const std::uint32_t small = memory->memoryHeapCount++;
    memory->memoryHeaps[small] = {100 * mebibyte, 0};
    for (VkMemoryType& type : memory->memoryTypes) {
      if ((type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) == 0) continue;
      type = {type.propertyFlags & ~VkFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}, small};
    }
    memory->memoryTypes[memory->memoryTypeCount++] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  };
  const Device device = Device::open("vulkan");
  ASSERT_GT(device.features().max_buffer_bytes, 101 * mebibyte);
  expect_error<OutOfMemory>([&] { device.alloc_mapped<u8>(101 * mebibyte); }, {"no room"});
}

TEST_F(VulkanLimits, EachWayToRunOutOfMemoryIsNoRoom) {
  const Device device = Device::open("vulkan");
  const auto expect_no_room = [&] {
    expect_error<OutOfMemory>([&] { device.alloc_mapped<u8>(20 * mebibyte); }, {"no room"});
    vk() = real;
  };
  vk().CreateBuffer = [](auto...) { return VK_ERROR_OUT_OF_DEVICE_MEMORY; };
  expect_no_room();
  vk().AllocateMemory = [](auto...) { return VK_ERROR_TOO_MANY_OBJECTS; };
  expect_no_room();
  vk().BindBufferMemory = [](auto...) { return VK_ERROR_OUT_OF_HOST_MEMORY; };
  expect_no_room();
  vk().MapMemory = [](auto...) { return VK_ERROR_MEMORY_MAP_FAILED; };
  expect_no_room();
}

TEST_F(VulkanLimits, WhatAFailedCallLeavesInItsResultIsNotReleased) {
  static const auto rubbish = std::bit_cast<VkDeviceMemory>(u64{0xbad});
  const Device device = Device::open("vulkan");
  vk().AllocateMemory = [](auto, auto*, auto*, VkDeviceMemory* made) {
    *made = rubbish;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  };
  vk().FreeMemory = [](auto on, VkDeviceMemory memory, auto* allocator) {
    memory == rubbish ? void(++count) : real.FreeMemory(on, memory, allocator);
  };
  expect_error<OutOfMemory>([&] { device.alloc<u8>(20 * mebibyte); }, {"no room"});
  EXPECT_EQ(count, 0U);
}

TEST_F(VulkanLimits, WhatIsHiddenFromNvidiasDriverKeepsItsMeaning) {
  const Device device = open_with([](VkPhysicalDeviceProperties2& properties) {
    for (auto* next = static_cast<VkBaseOutStructure*>(properties.pNext); next;
         next = next->pNext) {
      if (next->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES) continue;
      reinterpret_cast<VkPhysicalDeviceVulkan12Properties*>(next)->driverID =
          VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    }
  });
  const auto kernel = [](Slice<u32> out, U32 rounds, U64 wide) {
    const U32 t = thread_id();
    U32 round = 0;
    While (round < rounds && wide <= 6U) {
      ++round;
      out[t] += warp_max(t * round) + 100 * popcount(warp_ballot(t == 0U || t == round));
    }
    If ((select(t > 1U, 1U, 0U) | select(t < rounds, 0U, 2U)) == 0U)
      out[t] += (cast<u32>(wide + t) & 1U) * 1000 * rounds;
  };
  const auto out = device.alloc<u32>(4);
  device.launch(kernel, one_block(4), out, 2, 3);
  expect_holds(out, {2409, 409, 409, 409});
}

TEST_F(VulkanLimits, APortabilitySubsetIsEnabled) {
  static constexpr std::string_view subset = "VK_KHR_portability_subset";
  vk().EnumerateDeviceExtensionProperties = [](auto, auto*, u32* size, VkExtensionProperties* all) {
    *size = 1;
    if (all != nullptr) subset.copy(all->extensionName, subset.size());
    // The list has grown since it was counted.
    return all != nullptr ? VK_INCOMPLETE : VK_SUCCESS;
  };
  vk().CreateDevice = [](auto, const VkDeviceCreateInfo* wanted, auto...) {
    EXPECT_THAT(std::vector<std::string_view>(
                    wanted->ppEnabledExtensionNames,
                    wanted->ppEnabledExtensionNames + wanted->enabledExtensionCount),
                testing::ElementsAre(subset));
    return VK_ERROR_FEATURE_NOT_PRESENT;
  };
  expect_error<DeviceError>([] { Device::open("vulkan"); }, {"a feature is missing"});
}

TEST_F(VulkanLimits, EarlierBatchesAreDoneBeforeALossIsThrown) {
  static std::atomic<u64> submitted;
  vk().QueueSubmit = [](auto... arguments) {
    ++submitted;
    return real.QueueSubmit(arguments...);
  };
  vk().WaitSemaphores = [](auto on, const VkSemaphoreWaitInfo* until, u64 nanoseconds) {
    if (nanoseconds == UINT64_MAX && *until->pValues == submitted) count = submitted.load();
    return real.WaitSemaphores(on, until, nanoseconds);
  };
  submitted = 0;
  const Device device = Device::open("vulkan");
  const Stream stream = device.stream();
  const auto out = device.alloc<u32>(8);
  stream.record().done();
  vk().QueueSubmit = [](auto...) { return VK_ERROR_UNKNOWN; };
  out.fill(1);
  // Whoever meets this frees buffers and pipelines, and does not wait again.
  expect_error<DeviceLost>([&] { device.sync(); }, {"refused earlier work"});
  EXPECT_GT(submitted, 0U);
  EXPECT_EQ(count, submitted);
}

}  // namespace
}  // namespace tessel::test
