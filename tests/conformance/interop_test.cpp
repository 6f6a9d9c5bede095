// Memory that is shared with other code, and copies between devices.
#include <sys/mman.h>

#include <tessel/dlpack.hpp>
#include <tessel/kernels.hpp>
#include <tessel/tuning.hpp>

#include "runtime/dlpack_abi.hpp"
#include "support/cache_folder.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

#define NEEDS_POINTERS() \
  if (device.memory_kind() == MemoryKind::opaque) GTEST_SKIP() << "it shares no memory"

void increment(Slice<u32> values) { values[global_id()] += 1; }
void copy(Slice<const u32> in, Slice<u32> out) { out[global_id()] = in[global_id()]; }

TEST_P(Conformance, OpaqueMemoryIsNeitherBorrowedNorLent) {
  if (device.memory_kind() != MemoryKind::opaque) GTEST_SKIP() << "it shares memory";
  std::vector<u32> values(4);
  const auto own = device.upload(values);
  expect_error<ArgumentError>([&] { device.borrow(values); }, {device.name(), "upload"});
  expect_error<ArgumentError>([&] { own.pointer(); }, {device.name()});
  expect_error<ArgumentError>([&] { to_dlpack(own.tensor({4})); }, {device.name()});
  expect_error<ArgumentError>([&] { device.borrow_stream(nullptr); }, {"no CUDA streams"});
  expect_error<ArgumentError>([&] { device.stream().cuda_stream(); }, {"no CUDA streams"});
}

TEST_P(Conformance, BorrowedMemoryMayStartAnywhere) {
  NEEDS_POINTERS();
  const Device lender = Device::open(GetParam());
  const auto whole = lender.upload(sequence<u32>(1100));
  lender.sync();
  for (const u32 first : {0U, 1U, 3U, 64U}) {
    const Buffer<u32> part = device.borrow(whole.pointer() + first, 1024);
    EXPECT_EQ(part.pointer(), whole.pointer() + first);
    EXPECT_EQ(device.simd_width(part) == Width{1}, first % 2 == 1);
    device.launch(increment, Grid::cover(1024), part);
  }
  expect_each(whole, [](u32 i) {
    return i + (i < 1024) + (i >= 1 && i < 1025) + (i >= 3 && i < 1027) + (i >= 64 && i < 1088);
  });
  const Buffer<u32> odd = device.borrow(whole.pointer() + 1, 2);
  expect_error<ArgumentError>([&] { odd.as<u64>(); }, {"aligned"});
  expect_error<KernelError>([&] { device.launch(increment, one_block(3), odd), device.sync(); },
                            {"out of bounds"});
}

TEST_P(Conformance, NothingBesideBorrowedHostMemoryIsTouched) {
  if (device.memory_kind() != MemoryKind::host) GTEST_SKIP() << "it does not borrow the host's";
  constexpr u32 page = 1 << 16;
  auto* pages = static_cast<u8*>(mmap(nullptr, 3 * page, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
  const auto number = [](Slice<u8> bytes) { bytes[global_id()] += cast<u8>(global_id()); };
  const auto pick = [](Slice<u8> bytes, Slice<u32> out) {
    out[global_id()] = bytes[global_id() * global_id() % 37];
  };
  const auto out = device.alloc<u32>(37);
  for (u8* first : {pages + page, pages + 2 * page - 37}) {
    device.launch(number, Grid::cover(37), device.borrow(std::span(first, 37)));
    EXPECT_EQ(std::vector(first, first + 37), sequence<u8>(37));
    device.launch(pick, Grid::cover(37), device.borrow(first, 37), out);
    expect_each(out, [](u32 i) { return i * i % 37; });
  }
  munmap(pages, 3 * page);
}

TEST_P(Conformance, TwoLoansOfTheSameMemoryAreSeenToOverlap) {
  NEEDS_POINTERS();
  const auto own = device.upload(sequence<float>(256));
  const auto again = device.borrow(own.pointer() + 64, 128);
  const auto store_and_load = [](Slice<float> a, Slice<float> b) {
    b[0] = 1;
    a[64] = 2;
    a[0] = b[0];
  };
  device.launch(store_and_load, one_block(1), own, again);
  EXPECT_EQ(own.read()[0], 2);
  const auto apart = device.alloc<float>(128);
  for (const Buffer<float>& out : {apart, again})
    kernels::matmul(device, out.tensor({16, 8}), own.tensor({16, 16}), own.tensor({16, 8}));
  expect_holds(again, apart.read());
  const std::vector<float> before = own.read();
  again.copy_from(own.view(60, 128));
  expect_each(again, [&](u32 i) { return before[60 + i]; });
}

TEST_P(Conformance, ATunerProtectsAnOutputUnderEachOfItsNames) {
  NEEDS_POINTERS();
  const CacheFolder cache;
  const auto own = device.upload(sequence<u32>(64));
  const auto again = device.borrow(own.pointer(), 64);
  Tuner("loan").run(device, {.shape = {64}, .candidates = {"a", "b"}, .outputs = {own}},
                    [&](std::size_t) { device.launch(increment, Grid::cover(64), again); });
  expect_each(own, [](u32 i) { return i + 1; });
}

TEST_P(Conformance, AConstLoanIsReadOnly) {
  NEEDS_POINTERS();
  const auto own = device.upload(sequence<u32>(8));
  const auto out = device.alloc<u32>(8);
  const Buffer<u32> fixed = device.borrow(static_cast<const u32*>(own.pointer()), 8);
  device.launch(copy, one_block(8), fixed, out);
  expect_holds(out, fixed.read());
  mark_next_line();
  const auto launch = [&] { device.launch(increment, Grid::cover(4), fixed.view(1, 4)); };
  expect_error<ArgumentError>(launch, {marked_line, "read-only"});
  expect_error<ArgumentError>([&] { fixed.fill(0); }, {"read-only"});
  expect_error<ArgumentError>([&] { fixed.write(sequence<u32>(8)); }, {"read-only"});
  expect_error<ArgumentError>([&] { fixed.copy_from(out); }, {"read-only"});
  expect_error<ArgumentError>([&] { to_dlpack<DLManagedTensor>(fixed.tensor({8})); },
                              {"read-only"});
  expect_holds(own, sequence<u32>(8));
}

TEST_P(Conformance, ALoanThatCannotBeIsRefused) {
  NEEDS_POINTERS();
  const auto own = device.alloc<u32>(8);
  auto* const askew = reinterpret_cast<u32*>(own.as<u8>().pointer() + 1);
  expect_error<ArgumentError>([&] { device.borrow(askew, 1); }, {"not aligned"});
  expect_error<ArgumentError>([&] { device.borrow(own.pointer(), -1); }, {"-1"});
  expect_error<ArgumentError>([&] { device.borrow(own.pointer(), u64{1} << 62); },
                              {"4,611,686,018,427,387,904"});
  expect_error<ArgumentError>([&] { device.borrow<u32>(nullptr, 1); }, {"0x0"});
  EXPECT_TRUE(device.borrow<u32>(nullptr, 0).read().empty());
  if (device.memory_kind() == MemoryKind::host) return;
  std::vector<u32> host(8);
  expect_error<ArgumentError>([&] { device.borrow(host); }, {"cannot reach"});
}

TEST_P(Conformance, AnOwnerIsKeptUntilTheWorkIsDone) {
  NEEDS_POINTERS();
  const Device lender = Device::open(GetParam());
  const auto memory = lender.alloc<u32>(1 << 20);
  lender.sync();
  std::optional<u32> last_seen;
  std::shared_ptr<const void> owner(&memory, [&](auto*) { last_seen = memory.read().back(); });
  {
    const Buffer<u32> loan = device.borrow(memory.pointer(), memory.size(), std::move(owner));
    const Stream stream = device.stream();
    for (int i = 0; i < 100; ++i) stream.launch(increment, Grid::cover(loan.size()), loan);
  }
  device.sync();
  EXPECT_EQ(last_seen, 100);
}

TEST_P(Conformance, ATensorPassesThroughDlpackWithNoCopy) {
  NEEDS_POINTERS();
  const auto own = device.upload(sequence<float>(13));
  DLManagedTensorVersioned* given = to_dlpack(own.view(1, 12).tensor({3, 4}).transposed());
  const DLTensor& seen = given->dl_tensor;
  EXPECT_EQ(given->version.major, 1);
  EXPECT_EQ(seen.data, own.pointer() + 1);
  EXPECT_EQ(seen.device.device_type, device.memory_kind() == MemoryKind::host ? kDLCPU : kDLCUDA);
  EXPECT_EQ(seen.device.device_type, dlpack_device(device).type);
  EXPECT_EQ((std::array{seen.shape[0], seen.shape[1], seen.strides[0], seen.strides[1]}),
            (std::array<i64, 4>{4, 3, 1, 4}));
  expect_error<ArgumentError>([&] { from_dlpack<i32>(device, given); }, {"float32", "int32"});

  const Device other = Device::open(GetParam());
  const TensorView<float> taken = from_dlpack<float>(other, given);
  other.launch([](Tensor<float> t) { t(3, 1) = -t(1, 2); }, one_block(1), taken);
  other.sync();
  expect_each(own, [](u32 i) { return i == 8 ? -10.0f : static_cast<float>(i); });

  DLManagedTensor* old =
      to_dlpack<DLManagedTensor>(device.upload({true}).tensor({1}), device.stream());
  EXPECT_EQ(from_dlpack<bool>(device, old).buffer().read(), std::vector{true});
}

TEST_P(Conformance, ATensorThatComesBackIsTheBufferItWas) {
  NEEDS_POINTERS();
  const auto own = device.upload(sequence<u32>(8));
  const Buffer<u32> back = from_dlpack<u32>(device, to_dlpack(own.view(3, 4).tensor({4}))).buffer();
  EXPECT_EQ(back.span().allocation, own.span().allocation);
  expect_holds(back, sequence<u32>(4, 3));
}

TEST_P(Conformance, ALoanIsReadIntoAndWrittenFromItsOwnMemory) {
  if (device.memory_kind() != MemoryKind::host) GTEST_SKIP() << "it does not borrow the host's";
  constexpr u32 count = 4 << 20;
  std::vector<u32> values = sequence<u32>(count + 1);
  const Buffer<u32> loan = device.borrow(values);
  loan.view(1, count).write(std::span(values).first(count));
  EXPECT_TRUE(loan.view(1, count).read() == sequence<u32>(count));
  loan.view(1, count).read(std::span(values).first(count));
  values.pop_back();
  EXPECT_TRUE(values == sequence<u32>(count));
}

TEST_P(Conformance, ADlpackTensorIsTakenAsItsProducerDescribesIt) {
  NEEDS_POINTERS();
  const auto own = device.upload(sequence<u32>(16));
  std::vector<i64> shape = {2, 1, 3};
  std::vector<i64> strides = {4, -7, 1};
  const auto [type, id] = dlpack_device(device);
  int releases = 0;
  const DLManagedTensorVersioned sound{
      {1, 9},
      &releases,
      [](auto* self) { ++*static_cast<int*>(self->manager_ctx); },
      0,
      {own.pointer(), {DLDeviceType(type), id}, 3, {kDLUInt, 32, 1}, shape.data(), nullptr, 8}};
  const auto take = [&](const std::function<void(DLManagedTensorVersioned&)>& change) {
    DLManagedTensorVersioned tensor = sound;
    change(tensor);
    std::vector<u32> values = from_dlpack<u32>(device, &tensor).buffer().read();
    device.sync();
    return values;
  };
  EXPECT_EQ(take([](auto&) {}), sequence<u32>(6, 2));
  EXPECT_EQ(take([&](auto& t) { t.dl_tensor.strides = strides.data(); }), sequence<u32>(7, 2));
  EXPECT_EQ(take([](auto& t) { t.dl_tensor.ndim = 0; }), sequence<u32>(1, 2));
  EXPECT_EQ(releases, 3);

  const auto refuses = [&](const char* text, void (*change)(DLManagedTensorVersioned&)) {
    expect_error<ArgumentError>([&] { take(change); }, {text});
  };
  refuses("DLPack 2", [](auto& t) { t.version.major = 2; });
  refuses("type 10", [](auto& t) { t.dl_tensor.device.device_type = kDLROCM; });
  refuses("uint32x4", [](auto& t) { t.dl_tensor.dtype.lanes = 4; });
  refuses("not 9", [](auto& t) { t.dl_tensor.ndim = 9; });
  refuses("not aligned", [](auto& t) { t.dl_tensor.byte_offset = 1; });
  refuses("0x0", [](auto& t) { t.dl_tensor.data = nullptr; });
  strides[0] = -4;
  expect_error<ArgumentError>([&] { take([&](auto& t) { t.dl_tensor.strides = strides.data(); }); },
                              {"backwards"});
  EXPECT_EQ(releases, 3);

  DLManagedTensorVersioned fixed = sound;
  fixed.flags = 1;
  expect_error<ArgumentError>([&] { from_dlpack<u32>(device, &fixed).buffer().fill(0); },
                              {"read-only"});
  device.sync();
  EXPECT_EQ(releases, 4);
}

TEST_P(Conformance, ABufferIsCopiedFromAndToEachDevice) {
  // More than is staged at once, and not a whole number of words.
  const std::vector<u8> bytes = tabulate<u8>((16 << 20) + 1001, [](u32 i) { return i % 251; });
  const auto own = device.alloc<u8>(bytes.size() + 1).view(1, bytes.size());
  for (const DeviceInfo& info : Device::list()) {
    const Device other = Device::open(info.name);
    const auto theirs = other.upload(bytes);
    other.launch([](Slice<u8> first) { first[0] = 7; }, one_block(1), theirs);
    own.copy_from(theirs);
    theirs.fill(0);
    theirs.copy_from(own);
    own.fill(0);
    std::vector<u8> back = theirs.read();
    EXPECT_EQ(std::exchange(back[0], 0), 7) << info.name;
    EXPECT_TRUE(back == bytes) << info.name;
  }
}

TEST_P(Conformance, ACopyFromAnotherDeviceThrowsWhatWentWrongThere) {
  const Device other = Device::open(GetParam());
  const auto theirs = other.alloc<u32>(4);
  const auto own = device.upload(sequence<u32>(4));
  other.launch(increment, one_block(5), theirs);
  expect_error<KernelError>([&] { own.copy_from(theirs); }, {"out of bounds"});
  expect_error<ArgumentError>([&] { device.capture([&] { own.copy_from(theirs); }); },
                              {"another device"});
  expect_holds(own, sequence<u32>(4));
}

}  // namespace
}  // namespace tessel::test
