#include <array>
#include <bit>
#include <cstring>

#include "reference.hpp"

namespace tessel::test {
namespace {

constexpr u32 count = 101;

/// Each pattern of indices is a different instruction on the CPU, for each size of element.
template <class T>
void expect_access_patterns(const Device& device) {
  const auto value = [](u32 i) { return static_cast<T>(std::same_as<T, bool> ? i % 3 : i % 120); };
  const auto kernel = [](Slice<const T> in, Columns<T> loads, Columns<T> stores) {
    const U32 i = global_id();
    loads[0][i] = in[i + 1];
    loads[1][i] = in[3 * i + 2];
    loads[2][i] = in[count - 1 - i];
    loads[3][i] = in[i * i % count];
    loads[4][i] = in[in.size() - 1];
    loads[5][i] = in[i / 2];
    If (i % 3 == 1) stores[0][i] = in[i];
    stores[1][2 * i] = in[i];
    stores[2][count - 1 - i] = in[i];
    stores[3][i * 7 % count] = in[i];
    If (i == 77) stores[4][5] = in[i];
  };
  const auto loads = columns<T>(device, 6, count);
  const auto stores = columns<T>(device, 5, 2 * count);
  for (const Buffer<T>& buffer : stores) buffer.fill(value(1));
  device.launch(kernel, Grid::cover(count),
                reference::upload(device, tabulate<T>(3 * count, value)), loads, stores);
  expect_each(loads[0], [&](u32 i) { return value(i + 1); });
  expect_each(loads[1], [&](u32 i) { return value(3 * i + 2); });
  expect_each(loads[2], [&](u32 i) { return value(count - 1 - i); });
  expect_each(loads[3], [&](u32 i) { return value(i * i % count); });
  expect_each(loads[4], [&](u32) { return value(3 * count - 1); });
  expect_each(loads[5], [&](u32 i) { return value(i / 2); });
  expect_each(stores[0], [&](u32 i) { return value(i < count && i % 3 == 1 ? i : 1); });
  expect_each(stores[1], [&](u32 i) { return value(i % 2 == 0 ? i / 2 : 1); });
  expect_each(stores[2], [&](u32 i) { return value(i < count ? count - 1 - i : 1); });
  // 29 is the inverse of 7 modulo 101.
  expect_each(stores[3], [&](u32 i) { return value(i < count ? i * 29 % count : 1); });
  expect_each(stores[4], [&](u32 i) { return value(i == 5 ? 77 : 1); });
}

TEST_P(Conformance, LoadsAndStoresFollowAnyPattern) {
  expect_access_patterns<bool>(device);
  expect_access_patterns<i8>(device);
  expect_access_patterns<u16>(device);
  expect_access_patterns<Half>(device);
  expect_access_patterns<BFloat16>(device);
  expect_access_patterns<float>(device);
  expect_access_patterns<i64>(device);
  if (offers<double>(device)) expect_access_patterns<double>(device);
}

TEST_P(Conformance, AnIndexMayHaveAnyIntegerType) {
  const auto kernel = [](Slice<const u32> in, Columns<u32> out) {
    const U32 i = global_id();
    out[0][cast<i8>(i)] = in[cast<u8>(i + 200)];
    out[1][cast<i64>(i)] = in[cast<u64>(i) + 1];
    out[2][cast<u16>(i)] = in[i > 5] + in[std::size_t{7}];
  };
  const auto out = columns<u32>(device, 3, count);
  device.launch(kernel, Grid::cover(count), device.upload(sequence<u32>(256)), out);
  expect_each(out[0], [](u32 i) { return (i + 200) % 256; });
  expect_each(out[1], [](u32 i) { return i + 1; });
  expect_each(out[2], [](u32 i) { return i > 5 ? 8 : 7; });
}

TEST_P(Conformance, SubslicesNestAndDifferByThread) {
  const auto kernel = [](Slice<u32> s, Columns<u32> out) {
    const U32 i = global_id();
    Slice<u32> row = s.subslice(4 * i, 4);
    const Slice<const u32> tail = row.subslice(i % 5);
    out[0][i] = tail.size();
    For (k, 0u, tail.size()) out[1][i] += tail[k];
    out[2][i] = s.subslice(s.size(), 0).size() + s.subslice(3).subslice(2, 9).size();
    row = row.subslice(1, 2);
    row[1] = 0;
  };
  const auto s = device.upload(sequence<u32>(4 * count));
  const auto out = columns<u32>(device, 3, count);
  device.launch(kernel, Grid::cover(count), s, out);
  expect_each(out[0], [](u32 i) { return 4 - i % 5; });
  expect_each(out[1], [](u32 i) {
    u32 sum = 0;
    for (u32 k = i % 5; k < 4; ++k) sum += 4 * i + k;
    return sum;
  });
  expect_each(out[2], [](u32) { return 9; });
  expect_each(s, [](u32 i) { return i % 4 == 2 ? 0 : i; });
}

TEST_P(Conformance, GetOrGivesTheFallbackOutOfBounds) {
  const auto kernel = [](Slice<const i32> in, Slice<const i32> none, Columns<i32> out) {
    const U32 i = global_id();
    out[0][i] = in.get_or(i, -1);
    out[1][i] = in.get_or(cast<i32>(i) - 7, i);
    out[2][i] = in.get_or(cast<u64>(i % 2) << 32 | 3, -1);
    out[3][i] = in.subslice(10, 5).get_or(i, -1);
    out[4][i] = none.get_or(i, 5) + none.get_or(0, 1);
    out[5][i] = in.get_or(cast<i8>(i + 120), -1);
  };
  const auto out = columns<i32>(device, 6, count);
  const auto in = device.upload(sequence<i32>(300));
  device.launch(kernel, Grid::cover(count), in.view(0, 50), Buffer<i32>(), out);
  expect_each(out[0], [](u32 i) { return i < 50 ? i : ~0u; });
  expect_each(out[1], [](u32 i) { return i - 7 < 50 ? i - 7 : i; });
  expect_each(out[2], [](u32 i) { return i % 2 ? -1 : 3; });
  expect_each(out[3], [](u32 i) { return i < 5 ? i + 10 : ~0u; });
  expect_each(out[4], [](u32) { return 6; });
  device.launch(kernel, Grid::cover(count), in, Buffer<i32>(), out);
  expect_each(out[5], [](u32 i) { return i < 8 ? i + 120 : ~0u; });
}

template <class T>
void expect_typed_bytes(const Device& device) {
  const auto kernel = [](Slice<const u8> in, Slice<u8> out, Columns<T> values, U32 offset) {
    const U32 i = global_id();
    values[0][i] = in.subslice(offset).template as<T>()[i];
    values[1][i] = in.subslice(i, sizeof(T)).template as<T>()[0];
    out.subslice(offset).template as<T>()[i] = values[0][i];
  };
  // No four of these bytes make a NaN.
  const auto bytes = tabulate<u8>(sizeof(T) * count + 8, [](u32 i) { return i * 7 % 113; });
  const auto at = [&](std::size_t offset) {
    std::array<u8, sizeof(T)> part;
    std::memcpy(part.data(), &bytes[offset], sizeof(T));
    return std::bit_cast<T>(part);
  };
  for (const u32 offset : {0u, 1u, 2u, 3u, 4u, 7u}) {
    SCOPED_TRACE(offset);
    const auto out = device.alloc<u8>(bytes.size());
    const auto values = columns<T>(device, 2, count);
    device.launch(kernel, Grid::cover(count), device.upload(bytes), out, values, offset);
    expect_each(values[0], [&](u32 i) { return at(offset + sizeof(T) * i); });
    expect_each(values[1], at);
    expect_each(out, [&](u32 i) { return i - offset < sizeof(T) * count ? bytes[i] : 0; });
  }
}

TEST_P(Conformance, BytesAreReadAndWrittenAsAnyTypeAtAnyOffset) {
  expect_typed_bytes<Half>(device);
  expect_typed_bytes<u32>(device);
  expect_typed_bytes<float>(device);
  expect_typed_bytes<u64>(device);
}

TEST_P(Conformance, ViewsOfAnotherTypeShareTheirBytes) {
  const auto kernel = [](Slice<u32> words, Columns<u32> out) {
    const U32 i = global_id();
    words[i] = 0x1122'3344;
    words.as<u8>()[4 * i + 1] = i;
    out[0][i] = words[i];
    out[1][i] = words.as<u8>().size() * 1000 + words.as<u64>().size();
    Array<float> own(2);
    own[1] = 1;
    out[2][i] = own.as<u16>()[2 + i % 2];
    Shared<u64> shared(count);
    shared[i] = cast<u64>(i) << 32;
    out[3][i] = shared.as<u32>()[2 * i + 1];
  };
  const auto out = columns<u32>(device, 4, count);
  device.launch(kernel, one_block(count), device.alloc<u32>(count), out);
  expect_each(out[0], [](u32 i) { return 0x1122'0044 | i << 8; });
  expect_each(out[1], [](u32) { return 4 * count * 1000 + count / 2; });
  expect_each(out[2], [](u32 i) { return i % 2 * 0x3f80; });
  expect_each(out[3], [](u32 i) { return i; });
}

/// Neighbouring accesses invite a wide one, which needs an alignment that these views lack.
template <class T>
void expect_misaligned_views(const Device& device) {
  static constexpr u32 group = 16 / sizeof(T);
  const auto kernel = [](Slice<const T> in, Slice<T> out) {
    const U32 first = global_id() * group;
    Array<T> values(group);
    Unroll (k, 0u, group) values[k] = in[first + k];
    Unroll (k, 0u, group) out[first + k] = values[k] + 1;
  };
  const u32 size = count * group;
  const auto in = device.upload(tabulate<T>(size + 4, [](u32 i) { return i % 100; }));
  for (const auto& [from, to] : {std::pair{0u, 0u}, {1u, 0u}, {0u, 3u}, {2u, 2u}}) {
    const auto out = device.alloc<T>(size + 4);
    device.launch(kernel, Grid::cover(count), in.view(from, size), out.view(to, size));
    expect_each(out, [&](u32 i) { return i - to < size ? (i - to + from) % 100 + 1 : 0; });
  }
}

TEST_P(Conformance, MisalignedViewsWorkAfterAlignedOnes) {
  expect_misaligned_views<u8>(device);
  expect_misaligned_views<Half>(device);
  expect_misaligned_views<float>(device);
  if (offers<double>(device)) expect_misaligned_views<double>(device);
}

TEST_P(Conformance, OverlappingArgumentsSeeEachOthersStores) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> out, Slice<u32> seen) {
    const U32 i = global_id();
    const U32 before = in[i];
    out[i] = before + 1000;
    seen[i] = in[i] - before;
  };
  const auto seen = device.alloc<u32>(count);
  for (const bool overlap : {false, true, false}) {
    const auto in = device.upload(sequence<u32>(2 * count));
    device.launch(kernel, Grid::cover(count), in.view(0, count),
                  in.view(overlap ? 0 : count, count), seen);
    expect_each(seen, [&](u32) { return overlap ? 1000 : 0; });
  }
}

TEST_P(Conformance, PartlyOverlappingArgumentsRunInOrder) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> out) {
    For (i, 0u, in.size()) out[i] = in[i] + 1;
  };
  const auto apart = device.alloc<u32>(count);
  device.launch(kernel, one_block(1), device.alloc<u32>(count), apart);
  expect_each(apart, [](u32) { return 1; });
  const auto both = device.alloc<u32>(count + 1);
  device.launch(kernel, one_block(1), both.view(0, count), both.view(1, count));
  expect_holds(both, sequence<u32>(count + 1));
}

TEST_P(Conformance, OverlapIsSeenAcrossTypesListsAndTensors) {
  const auto kernel = [](Columns<u32> list, Slice<u8> bytes, Tensor<u32> tensor) {
    const U32 i = global_id();
    list[0][i] = 1;
    bytes[4 * i + 1] = 1;
    list[1][i] += 0x1'0000;
    tensor(i) += 0x100'0000;
    list[0][i] += 1;
  };
  const auto words = device.alloc<u32>(count);
  device.launch(kernel, Grid::cover(count), std::vector{words, words}, words.as<u8>(),
                words.tensor({count}));
  expect_each(words, [](u32) { return 0x101'0102; });
}

// The lanes' indices are consecutive as 32-bit numbers, but their addresses are not.
TEST_P(Conformance, IndicesWrapAtThirtyTwoBits) {
  const auto kernel = [](Slice<const u32> in, Columns<u32> out, U32 base, I32 negative) {
    const U32 i = global_id();
    const U32 wrapped = base + i;
    out[0][i] = in.get_or(wrapped, 999);
    If (wrapped < in.size()) out[1][wrapped] = in[wrapped];
    out[2][i] = in[wrapped - base];
    const I32 index = negative + cast<i32>(i);
    out[3][i] = cond(index >= 0, in[index], 999u);
    out[4][i] = in[i * 0x8000'0000u * 2 + i];
    out[5][i] = in[cast<u32>(cast<u64>(wrapped) >> 31)];
    out[6][i] = in.get_or(cast<u64>(base) + i, 999);
    out[7][i] = in[cast<u32>(cast<i64>(0x7fff'fffa + cast<i32>(i)) < 0)];
  };
  const auto in = device.upload(sequence<u32>(count, 1));
  for (const u32 below : {0u, 5u, 16u, 37u}) {
    SCOPED_TRACE(below);
    const auto out = columns<u32>(device, 8, count);
    device.launch(kernel, Grid::cover(count), in, out, 0 - below, -static_cast<i32>(below));
    expect_each(out[0], [&](u32 i) { return i < below ? 999 : i - below + 1; });
    expect_each(out[1], [&](u32 i) { return i < count - below ? i + 1 : 0; });
    expect_each(out[2], [](u32 i) { return i + 1; });
    expect_each(out[3], [&](u32 i) { return i < below ? 999 : i - below + 1; });
    expect_each(out[4], [](u32 i) { return i + 1; });
    expect_each(out[5], [&](u32 i) { return i < below ? 2 : 1; });
    expect_each(out[6], [&](u32 i) { return below == 0 ? i + 1 : 999; });
    expect_each(out[7], [](u32 i) { return i < 6 ? 1 : 2; });
  }
}

}  // namespace
}  // namespace tessel::test
