// The CUDA device over a driver that runs nothing and fails where told to. A process loads its
// driver once, so each case has one of its own.
#include <tessel/tiles.hpp>

#include "support/faulty_drivers.hpp"
#include "support/fixture.hpp"
#include "support/new_process.hpp"

namespace tessel::test {
namespace {

void plant(const char* call, int status) {
  found_in<void(const char*, int)>(TESSEL_FAULTY_DRIVER, "plant_fault")(call, status);
}
int calls_of(const char* call) {
  return found_in<int(const char*)>(TESSEL_FAULTY_DRIVER, "count_calls")(call);
}

void over_faulty_driver(void (*work)(const Device&)) {
  if (!std::filesystem::exists(TESSEL_FAULTY_DRIVER)) GTEST_SKIP() << "it needs the build folder";
  in_new_process([work] {
    setenv("TESSEL_CACHE", "off", 1);
    ASSERT_EQ(calls_of("cuInit"), 0);
    const Device device = Device::open("cuda");
    ASSERT_GT(calls_of("cuInit"), 0);
    work(device);
  });
}

void increment(Slice<u32> values) { values[global_id()] += 1; }

TEST(CudaFaults, EachStatusThatEndsTheContextIsALoss) {
  over_faulty_driver([](const Device& device) {
    for (const int status : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
      plant("cuStreamSynchronize", status);
      expect_error<DeviceLost>([&] { device.sync(); }, {std::to_string(status)});
    }
    plant("cuStreamSynchronize", 2);
    expect_error<OutOfMemory>([&] { device.sync(); }, {"cuStreamSynchronize"});
  });
}

TEST(CudaFaults, ADriverThatIsTooOldForAKernelIsToldToBeUpdated) {
  over_faulty_driver([](const Device& device) {
    plant("cuModuleLoadDataEx", 222);
    expect_error<DeviceError>([&] { device.launch(increment, one_block(1), device.alloc<u32>(1)); },
                              {"version of PTX", "update it"});
  });
}

TEST(CudaFaults, ACaptureThatFailsIsEnded) {
  over_faulty_driver([](const Device& device) {
    const Buffer<u32> values = device.alloc<u32>(1);
    plant("cuLaunchKernel", 701);
    expect_error<DeviceError>(
        [&] { device.capture([&] { device.launch(increment, one_block(1), values); }); },
        {"cuLaunchKernel"});
    EXPECT_EQ(calls_of("cuStreamBeginCapture_v2"), 1);
    EXPECT_EQ(calls_of("cuStreamEndCapture"), 1);
  });
}

/// Arrays of different sizes cannot take turns in one memory.
void use_arrays(Slice<u32> s, unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    Array<u32> array(16000 + 4 * i);
    array[s[0]] = i + 1;
    s[1] += array[s[2]];
  }
}

TEST(CudaFaults, PrivateMemoryPastTheLimitIsRefused) {
  over_faulty_driver([](const Device& device) {
    const Buffer<u32> values = device.alloc<u32>(3);
    device.launch(use_arrays, one_block(1), values, 8U);
    expect_error<TraceError>([&] { device.launch(use_arrays, one_block(1), values, 9U); },
                             {"576,576", "524,288"});
    EXPECT_EQ(calls_of("cuLaunchKernel"), 1);
  });
}

TEST(CudaFaults, TheGapsBetweenDenseTilesCountAsSharedMemory) {
  over_faulty_driver([](const Device& device) {
    const auto kernel = [](Tensor<const u32> in) {
      const TransactionBarriers arrived(1, 1);
      const auto half = static_cast<unsigned>(features().max_shared_bytes / 8);
      for (const Shared<u32>& room : {Shared<u32>(half - 28), Shared<u32>(half + 4)})
        TensorMap(in).load(strided_view(room, 1, 4U, 4U), {0, 0}, arrived[0]);
    };
    expect_error<TraceError>(
        [&] { device.launch(kernel, one_block(1), device.alloc<u32>(4).tensor({1, 4})); },
        {"232,480", "232,448"});
  });
}

}  // namespace
}  // namespace tessel::test
