// The CPU device's settings, its queue, and what it does for large buffers.
#include <gmock/gmock.h>

#include <thread>

#include "support/fixture.hpp"
#include "support/setting.hpp"
#include "targets/llvm/llvm.hpp"

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Opens the device with one setting changed.
Device open_with(const char* name, const char* value) {
  const Setting setting(name, value);
  return Device::open("cpu");
}

TEST(Cpu, CapsItsInstructionSet) {
  const Isa widest = llvm::host_isa();
  if (widest == Isa::neon) GTEST_SKIP() << "this processor has one instruction set";
  const Device capped = open_with("TESSEL_CPU_ISA", "avx2");
  EXPECT_EQ(capped.features().warp_size, 8U);
  EXPECT_THAT(capped.description(), HasSubstr("with AVX2"));
  for (const char* no_cap : {"avx512", ""}) {
    EXPECT_EQ(open_with("TESSEL_CPU_ISA", no_cap).features().warp_size,
              widest == Isa::avx512 ? 16U : 8U);
  }
}

TEST(Cpu, CapsItsThreads) {
  const auto threads = [](const char* value) {
    return open_with("TESSEL_CPU_THREADS", value).features().processor_count;
  };
  EXPECT_EQ(threads("1"), 1U);
  EXPECT_EQ(threads("100000"), threads(""));
}

TEST(Cpu, NamesASettingThatItCannotFollow) {
  const std::pair<const char*, const char*> settings[] = {
      {"TESSEL_CPU_ISA", "sse2"},
      {"TESSEL_CPU_ISA", "avx2,avx512"},
      {"TESSEL_CPU_THREADS", "0"},
      {"TESSEL_CPU_THREADS", "-1"},
      {"TESSEL_CPU_THREADS", "2.5"},
      {"TESSEL_CPU_THREADS", "all"},
      {"TESSEL_CPU_THREADS", "99999999999999999999"}};
  for (const auto& setting : settings) {
    expect_error<ArgumentError>([&] { open_with(setting.first, setting.second); },
                                {setting.first, setting.second});
  }
}

TEST(Cpu, KeepsItsOrderWhenManyThreadsOverfillItsQueue) {
  const auto step = [](Slice<u32> s, U32 expected, U32 work) {
    For (i, 0u, work) atomic_add(s[1], 1);
    If (s[0] == expected) s[0] += 1;
  };
  for (const char* threads : {"1", ""}) {
    const Device device = open_with("TESSEL_CPU_THREADS", threads);
    std::vector<std::jthread> users;
    for (int user = 0; user < 4; ++user) {
      users.emplace_back([&] {
        const Stream stream = device.stream();
        const auto s = device.alloc<u32>(2);
        for (u32 i = 0; i < 700; ++i) stream.launch(step, {}, s, i, i == 0 ? 1'000'000 : 0);
        // No one helps with the work here.
        for (const Event end = stream.record(); !end.done();) std::this_thread::yield();
        expect_holds(s, {700, 1'000'000});
      });
    }
  }
}

TEST(Cpu, StreamsOnlyLargeBuffersThatNothingWaitsFor) {
  const auto kernel = [](Slice<const int> in, Slice<int> out, bool publishes) {
    out[global_id()] = in[global_id()];
    if (publishes) fence();
  };
  const Device device = Device::open("cpu");
  const auto code = [&](int count, bool publishes) {
    return emit(Target::llvm(Isa::avx512), kernel, Grid::cover(count),
                device.alloc_uninitialized<int>(count), device.alloc_uninitialized<int>(count),
                publishes);
  };
  EXPECT_THAT(code(6 << 20, false), ContainsRegex("prefetch.*nontemporal.*sfence"));
  EXPECT_THAT(code(6 << 20, true), Not(HasSubstr("nontemporal")));
  EXPECT_THAT(code(1 << 20, false), Not(ContainsRegex("prefetch|nontemporal")));
}

TEST(Cpu, OneThreadStreamsIfItsLoopIsLong) {
  const auto kernel = [](Slice<const int> in, Slice<int> out, U32 length, bool filters) {
    U32 kept;
    For (i, 0U, length, 16) {
      const auto values = load<16>(in, i);
      store(out, filters ? kept : i, filters ? compress(values, values > 0) : values);
      kept += count(values > 0);
    }
  };
  const Device device = Device::open("cpu");
  constexpr unsigned size = 6 << 20;
  const auto code = [&](unsigned length, bool filters) {
    return emit(Target::llvm(Isa::avx512), kernel, Grid{}, device.alloc_uninitialized<int>(size),
                device.alloc_uninitialized<int>(size), length, filters);
  };
  EXPECT_THAT(code(size, false), ContainsRegex("nontemporal.*sfence"));
  EXPECT_THAT(code(size / 64, false), Not(HasSubstr("nontemporal")));
  // A filter's stores overlap.
  EXPECT_THAT(code(size, true), Not(HasSubstr("nontemporal")));
}

}  // namespace
}  // namespace tessel::test
