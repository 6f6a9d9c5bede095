// Both graphics devices over a Vulkan driver that fails, and at the end of a process. The loader
// reads its layers once, and a fault may be a crash, so each case has a process of its own.
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "devices/vulkan/api.hpp"
#include "support/faulty_drivers.hpp"
#include "support/fixture.hpp"
#include "support/new_process.hpp"

namespace tessel::test {
namespace {

void increment(Slice<u32> values) { values[global_id()] += 1; }

void plant(const char* call, VkResult result) {
  found_in<void(const char*, VkResult)>(TESSEL_FAULTY_LAYER, "plant_fault")(call, result);
}

/// The parameter is the kind of device.
class Driver : public testing::TestWithParam<std::string> {
 protected:
  /// Runs `work` in a new process, which must end well.
  static void in_new_process(const std::function<void()>& work) {
    with_device_in_new_process(GetParam(), work);
  }

  /// `meet` must come upon a loss that the driver first reports from `call`.
  static void lose_in(const char* call, const std::function<void(const Device&)>& meet) {
    use_layer(TESSEL_FAULTY_LAYER);
    {
      const Device device = Device::open(GetParam());
      const Buffer<u32> values = device.upload<u32>({1, 2});
      device.launch(increment, Grid::cover(2), values);
      device.sync();
      plant(call, VK_ERROR_DEVICE_LOST);
      expect_error<DeviceLost>([&] { meet(device); }, {"is lost"});
      expect_error<DeviceLost>([&] { values.read(); }, {"is lost"});
      expect_error<DeviceLost>([&] { device.launch(increment, Grid::cover(2), values); }, {"lost"});
      expect_error<DeviceLost>([&] { device.sync(); }, {"lost"});
    }
    expect_holds(Device::open(GetParam()).upload<u32>({7}), {7});
  }
};

void launch_and_read(const Device& device) {
  const Buffer<u32> values = device.alloc<u32>(100);
  device.launch(increment, Grid::cover(100), values);
  values.read();
}

TEST_P(Driver, ALossInASubmissionIsThrown) {
  in_new_process([] { lose_in("vkQueueSubmit", launch_and_read); });
}

TEST_P(Driver, ALossInAWaitIsThrown) {
  in_new_process([] { lose_in("vkWaitSemaphores", launch_and_read); });
}

TEST_P(Driver, ALossWhileCompilingIsThrown) {
  in_new_process([] {
    lose_in("vkCreateComputePipelines", [](const Device& device) {
      device.launch([](Slice<u32> s) { s[0] = 5; }, one_block(1), device.alloc<u32>(1));
    });
  });
}

TEST_P(Driver, ALossThatNoOneMeetsDoesNoHarm) {
  in_new_process([] {
    use_layer(TESSEL_FAULTY_LAYER);
    const Device device = Device::open(GetParam());
    const Buffer<u32> values = device.alloc<u32>(100);
    expect_each(values, [](u32) { return 0; });
    plant("vkWaitSemaphores", VK_ERROR_DEVICE_LOST);
    device.launch(increment, Grid::cover(100), values);
  });
}

TEST_P(Driver, AnIdleDeviceThatIsLostCanBeClosed) {
  in_new_process([] {
    use_layer(TESSEL_FAULTY_LAYER);
    const Device device = Device::open(GetParam());
    launch_and_read(device);
    device.sync();
    plant("vkWaitSemaphores", VK_ERROR_DEVICE_LOST);
  });
}

TEST_P(Driver, EachOfSeveralThreadsMeetsALoss) {
  in_new_process([] {
    lose_in("vkWaitSemaphores", [](const Device& device) {
      const auto meet = [&] { EXPECT_THROW(launch_and_read(device), DeviceLost); };
      const std::array others = {std::jthread(meet), std::jthread(meet), std::jthread(meet)};
      launch_and_read(device);
    });
  });
}

TEST_P(Driver, AShaderThatIsRefusedIsNamed) {
  in_new_process([] {
    use_layer(TESSEL_FAULTY_LAYER);
    const Device device = Device::open(GetParam());
    const Buffer<u32> values = device.upload<u32>({1, 2});
    plant("vkCreateComputePipelines", VK_ERROR_INVALID_SHADER_NV);
    expect_error<DeviceError>([&] { device.launch(increment, Grid::cover(2), values); },
                              {"shader"});
  });
}

TEST_P(Driver, MemoryThatIsRefusedOnceIsAskedForAgain) {
  in_new_process([] {
    use_layer(TESSEL_FAULTY_LAYER);
    const Device device = Device::open(GetParam());
    const Buffer<u32> values = device.upload<u32>({1, 2});
    plant("vkAllocateMemory", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    // The second try, after unused memory is released, succeeds.
    EXPECT_EQ(device.alloc<u8>(100 << 20).view(0, 2).read(), (std::vector<u8>{0, 0}));
    EXPECT_FALSE(found_in<bool()>(TESSEL_FAULTY_LAYER, "fault_is_pending")());
    expect_holds(values, {1, 2});
  });
}

TEST_P(Driver, AProcessMayExitWithWorkUnderWay) {
  in_new_process([] {
    // The driver must compile, and not find the shader in its cache.
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    // This runs last. It gives the driver's threads time to trip over what has been destroyed.
    ASSERT_EQ(std::atexit([] { std::this_thread::sleep_for(std::chrono::milliseconds(500)); }), 0);
    const auto kernel = [](Slice<float> s) {
      Unroll (i, 0, 8) s[global_id()] = erf(s[global_id()] + i);
    };
    const Device device = Device::open(GetParam());
    const Buffer<float> values = device.alloc<float>(4096);
    for (int i = 0; i < 3; ++i) device.launch(kernel, Grid::cover(4096), values);
    // By now the batch has been submitted. No destructor of the device runs.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    std::exit(0);
  });
}

INSTANTIATE_TEST_SUITE_P(, Driver, testing::Values("vulkan", "webgpu"),
                         [](const auto& test) { return test.param; });

using DefaultDevice = Driver;

TEST_P(DefaultDevice, IsTheNextIfADriverFails) {
  if (TESSEL_WITH_CPU == 0) GTEST_SKIP() << "it needs the CPU device";
  in_new_process([] {
    use_layer(TESSEL_FAULTY_LAYER);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    for (const char* call :
         {"vkCreateInstance", "vkCreateDevice", "vkCreateComputePipelines", "vkQueueSubmit"}) {
      for (const VkResult result :
           {VK_ERROR_INITIALIZATION_FAILED, VK_ERROR_OUT_OF_HOST_MEMORY, VK_ERROR_DEVICE_LOST}) {
        plant(call, result);
        EXPECT_EQ(Device::open().name(), "cpu:0") << call << " gave " << result;
      }
    }
    EXPECT_EQ(Device::open().name(), "vulkan:0");
    EXPECT_EQ(dlopen("libwgpu_native.so", RTLD_NOW | RTLD_NOLOAD), nullptr);
  });
}

INSTANTIATE_TEST_SUITE_P(, DefaultDevice, testing::Values("vulkan"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tessel::test
