// What only the WebGPU device does. Faults are planted in its table of wgpu's functions.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "devices/webgpu/aborts.hpp"
#include "devices/webgpu/api.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using webgpu::wgpu;

void increment(Slice<u32> values) { values[global_id()] += 1; }

class WebGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      real = wgpu();
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  void TearDown() override {
    if (!real.adapters.empty()) wgpu() = real;
  }

  static inline webgpu::Api real;
};

TEST(WebGpuLibrary, AMissingOrWrongOneIsNamed) {
  expect_error<DeviceError>([] { webgpu::load({"libno_such_wgpu.so"}); },
                            {"no WebGPU library", "libno_such_wgpu.so", "wgpu-native"});
  expect_error<DeviceError>([] { webgpu::load({"libm.so.6"}); }, {"has no wgpuCreateInstance"});
}

TEST_F(WebGpu, ARefusedShaderSaysWhyAndTheDeviceGoesOn) {
  const Device device = Device::open("webgpu");
  const Buffer<u32> values = device.upload<u32>({1, 2});
  wgpu().DeviceCreateShaderModule = [](WGPUDevice on, const WGPUShaderModuleDescriptor*) {
    const WGPUShaderSourceWGSL text{{nullptr, WGPUSType_ShaderSourceWGSL},
                                    webgpu::view_of("fn main() { let x = unheard_of; }")};
    const WGPUShaderModuleDescriptor source{&text.chain, {}};
    return real.DeviceCreateShaderModule(on, &source);
  };
  expect_error<DeviceError>([&] { device.launch(increment, Grid::cover(2), values); },
                            {"refused a kernel's shader", "unheard_of"});
  wgpu().DeviceCreateShaderModule = real.DeviceCreateShaderModule;
  device.launch(increment, Grid::cover(2), values);
  expect_holds(values, {2, 3});
}

TEST_F(WebGpu, ARefusedLaunchYieldsNoStaleData) {
  const Device device = Device::open("webgpu");
  const Buffer<u32> values = device.upload<u32>({1, 2});
  wgpu().ComputePassEncoderDispatchWorkgroups = [](WGPUComputePassEncoder pass, u32, u32, u32) {
    real.ComputePassEncoderDispatchWorkgroups(pass, 0xffffffff, 1, 1);
  };
  device.launch(increment, Grid::cover(2), values);
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect_error<DeviceError>([&] { values.read(); }, {"results are missing", "4294967295"});
  }
}

TEST_F(WebGpu, ALostDeviceThrowsFromThenOn) {
  static WGPUDeviceLostCallbackInfo loss;
  wgpu().AdapterRequestDevice = [](WGPUAdapter adapter, const WGPUDeviceDescriptor* wanted,
                                   WGPURequestDeviceCallbackInfo answer) {
    loss = wanted->deviceLostCallbackInfo;
    return real.AdapterRequestDevice(adapter, wanted, answer);
  };
  const Device device = Device::open("webgpu");
  const Buffer<u32> values = device.upload<u32>({1, 2});
  device.launch(increment, Grid::cover(2), values);
  loss.callback(nullptr, WGPUDeviceLostReason_Unknown, webgpu::view_of("unplugged"), loss.userdata1,
                loss.userdata2);
  expect_error<DeviceLost>([&] { values.read(); }, {"is lost", "unplugged"});
  expect_error<DeviceLost>([&] { device.launch(increment, Grid::cover(2), values); }, {"lost"});
  expect_error<DeviceLost>([&] { device.alloc<u32>(1000); }, {"lost"});
  expect_holds(Device::open("webgpu").upload<u32>({7}), {7});
}

TEST_F(WebGpu, BuffersPastItsLimitsAreRefused) {
  const Device device = Device::open("webgpu");
  const Features& features = device.features();
  expect_error<OutOfMemory>([&] { device.alloc<u8>(features.max_buffer_bytes + 1); },
                            {with_separators(features.max_buffer_bytes)});
  const auto mark = [](Columns<u32> all) {
    for (Slice<u32>& each : all) each[each[0]] = 5;
  };
  const std::vector<Buffer<u32>> most = columns<u32>(device, features.max_buffers, 1);
  device.launch(mark, one_block(1), most);
  expect_holds(most.back(), {5});
  expect_error<ArgumentError>(
      [&] { device.launch(mark, one_block(1), columns<u32>(device, most.size() + 1, 1)); },
      {with_separators(most.size())});

  wgpu().DeviceCreateBuffer = [](WGPUDevice on, const WGPUBufferDescriptor* wanted) {
    WGPUBufferDescriptor vast = *wanted;
    vast.size = u64{1} << 60;
    return real.DeviceCreateBuffer(on, &vast);
  };
  expect_error<OutOfMemory>([&] { device.alloc<u8>(12345); }, {"no room", "12,345"});
  expect_holds(most.front(), {5});
}

TEST_F(WebGpu, KeepsToAnAdaptersLowLimits) {
  wgpu().AdapterGetLimits = [](WGPUAdapter adapter, WGPULimits* limits) {
    const WGPUStatus status = real.AdapterGetLimits(adapter, limits);
    limits->maxComputeInvocationsPerWorkgroup = limits->maxComputeWorkgroupSizeX = 200;
    limits->maxUniformBufferBindingSize = 1024;
    return status;
  };
  const Device device = Device::open("webgpu");
  const Buffer<u32> values = device.alloc<u32>(1000);
  values.fill(1);
  device.launch([](Slice<u32> s) { s[global_id()] += block_count() * block_size(); },
                Grid::cover(1000), values);
  expect_each(values, [](u32) { return 1025; });

  const auto add = [](Slice<u32> out, const std::vector<U32>& terms) {
    for (const U32& term : terms) out[0] += term;
  };
  const auto add_ones = [&](std::size_t count) {
    device.launch(add, one_block(1), values, std::vector<u32>(count, 1));
  };
  expect_error<ArgumentError>([&] { add_ones(257); }, {"1,028", "1,024"});
  add_ones(256);
  expect_holds(values.view(0, 1), {1025 + 256});
}

TEST(WebGpuLibrary, RanksSoftwareLast) {
  EXPECT_LT(webgpu::rank_of(WGPUAdapterType_DiscreteGPU),
            webgpu::rank_of(WGPUAdapterType_IntegratedGPU));
  EXPECT_LT(webgpu::rank_of(WGPUAdapterType_Unknown), webgpu::rank_of(WGPUAdapterType_CPU));
}

TEST_F(WebGpu, MovesBytesAtEveryAlignment) {
  const Device device = Device::open("webgpu");
  // The longest takes more than one part of the spare buffer.
  for (const std::size_t size : {1U, 2U, 3U, 4U, 5U, 11U, (4U << 20) + 6}) {
    std::vector<u8> model = tabulate<u8>(2 * size + 16, [](u32 i) { return i * 7 + i / 251; });
    const Buffer<u8> bytes = device.upload(model);
    for (std::size_t step = 0; step < 16; step += size < 100 ? 1 : 7) {
      const std::size_t to = step % 4;
      const std::size_t from = size + 4 + step / 4;
      bytes.view(to, size).copy_from(bytes.view(from, size));
      std::copy_n(&model[from], size, &model[to]);
      ASSERT_TRUE(bytes.read() == model) << "copying " << size << " from " << from << " to " << to;
      const std::vector<u8> fresh = sequence<u8>(size, static_cast<u32>(step));
      bytes.view(from, size).write(fresh);
      std::ranges::copy(fresh, &model[from]);
      ASSERT_TRUE(bytes.view(from, size).read() == fresh) << "reading " << size << " at " << from;
      bytes.view(to, size).fill(static_cast<u8>(step / 4));
      std::fill_n(&model[to], size, step / 4);
      ASSERT_TRUE(bytes.read() == model) << "writing and filling " << size << " at " << to;
    }
  }
}

TEST_F(WebGpu, SubmitsWithoutBeingWaitedFor) {
  static std::atomic<int> submissions;
  wgpu().QueueSubmitForIndex = [](WGPUQueue queue, std::size_t count,
                                  const WGPUCommandBuffer* all) {
    ++submissions;
    return real.QueueSubmitForIndex(queue, count, all);
  };
  const Device device = Device::open("webgpu");
  const Buffer<u32> values = device.upload<u32>({1});
  device.launch(increment, Grid::cover(1), values);
  device.sync();
  submissions = 0;
  device.launch(increment, Grid::cover(1), values);
  for (int tries = 0; submissions == 0 && tries < 10000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(submissions, 1);
}

TEST_F(WebGpu, ViewsOfOneBufferMayDifferInTypeAndAlignment) {
  const Device device = Device::open("webgpu");
  // The four words would be one access, where they are aligned.
  const auto kernel = [](Slice<const u32> in, Slice<u32> out, Slice<u8> bytes, Slice<u64> wide,
                         Slice<u32> empty) {
    const U32 at = 4 * thread_id();
    const std::array<U32, 4> loaded = {in[at], in[at + 1], in[at + 2], in[at + 3]};
    Unroll (i, 0U, 4U) out[at + i] = loaded[3 - i] + empty.get_or(i, 1);
    if (block_size() == 3) return;
    bytes[thread_id()] += cast<u8>(loaded[0]);
    wide[thread_id()] -= loaded[1];
  };
  for (const u32 threads : {3U, 5U}) {
    for (const u32 skew : {0U, 1U, 2U, 4U}) {
      const Buffer<u32> all = device.upload(sequence<u32>(96));
      device.launch(kernel, one_block(threads), all.view(skew, 20), all.view(32 + 2 * skew, 20),
                    all.as<u8>().view(256 + skew, 5), all.as<u64>().view(36 + skew, 5),
                    all.view(96, 0));
      std::vector<u32> model = sequence<u32>(96);
      for (u32 i = 0; i < 4 * threads; ++i) model[32 + 2 * skew + i] = skew + (i ^ 3) + 1;
      for (u32 i = 0; i < threads && threads != 3; ++i) {
        reinterpret_cast<u8*>(model.data())[256 + skew + i] += static_cast<u8>(skew + 4 * i);
        model[72 + 2 * (skew + i)] -= skew + 4 * i + 1;
      }
      expect_holds(all, model, "skew " + std::to_string(skew));
    }
  }
}

TEST_F(WebGpu, ConstantViewsOfOneBufferMayBeReadAtomically) {
  const Device device = Device::open("webgpu");
  const auto kernel = [](Slice<const u32> flag, Slice<const u32> data, Slice<u32> out) {
    out[0] = atomic_load(flag[0]) + data[0];
  };
  const Buffer<u32> both = device.upload<u32>({1, 20});
  const Buffer<u32> out = device.alloc<u32>(1);
  device.launch(kernel, one_block(1), both.view(0, 1), both.view(1, 1), out);
  expect_holds(out, {21});
}

TEST_F(WebGpu, ThreadsShareADeviceWhileSomeOfTheirCallsAreRefused) {
  const Device device = Device::open("webgpu");
  const Buffer<u8> neighbours = device.alloc<u8>(4);
  std::vector<std::jthread> threads;
  for (u32 number = 0; number < 4; ++number) {
    threads.emplace_back([&, number] {
      for (u32 round = 1; round <= 40; ++round) {
        const Buffer<u32> own = device.upload(sequence<u32>(std::size_t{round} * 150, number));
        device.launch(increment, Grid::cover(own.size()), own);
        device.launch([](Slice<u8> one) { one[0] += 1; }, one_block(1), neighbours.view(number, 1));
        EXPECT_THROW(device.alloc<u8>(device.features().max_buffer_bytes + 1), OutOfMemory);
        EXPECT_TRUE(own.read() == sequence<u32>(own.size(), number + 1));
        if (round % 8 == 0) device.release_unused_memory();
      }
    });
  }
  threads.clear();
  expect_holds(neighbours, {40, 40, 40, 40});
}

TEST(WebGpuAborts, OnlyThoseOfAGuardedCallAreSurvived) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto abort_twice = [] {
    if (webgpu::survives([] {}) && !webgpu::survives([] { std::abort(); })) std::abort();
  };
  EXPECT_EXIT(abort_twice(), testing::KilledBySignal(SIGABRT), "");
  EXPECT_EXIT((std::signal(SIGABRT, [](int) { _exit(7); }), abort_twice()),
              testing::ExitedWithCode(7), "");
  EXPECT_EXIT(_exit(webgpu::survives([] { std::abort(); }) ? 1 : 0), testing::ExitedWithCode(0),
              "");
}

}  // namespace
}  // namespace tessel::test
