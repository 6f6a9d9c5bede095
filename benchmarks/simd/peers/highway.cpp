// The simd suite in Highway, for the widest target of the machine that builds it.
#include <hwy/highway.h>

#include <bit>

#include "report.hpp"
#include "simd/problem.hpp"

namespace bench::simd {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct Task {
  const void* a;
  const void* b;
  void* out;
  std::size_t bytes;
};

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> integers;
constexpr hn::ScalableTag<std::uint8_t> bytes;
constexpr std::size_t word_lanes = hn::MaxLanes(floats);
constexpr std::size_t byte_lanes = hn::MaxLanes(bytes);
static_assert(unrolling == 4);

std::uint32_t dot(Task task) {
  const auto* a = static_cast<const float*>(task.a);
  const auto* b = static_cast<const float*>(task.b);
  const auto add = [&](auto sum, std::size_t i) {
    return hn::MulAdd(hn::Load(floats, a + i), hn::Load(floats, b + i), sum);
  };
  auto s0 = hn::Zero(floats), s1 = s0, s2 = s0, s3 = s0;
  for (std::size_t i = 0; i < task.bytes / 4; i += 4 * word_lanes) {
    s0 = add(s0, i);
    s1 = add(s1, i + word_lanes);
    s2 = add(s2, i + 2 * word_lanes);
    s3 = add(s3, i + 3 * word_lanes);
  }
  return std::bit_cast<std::uint32_t>(hn::ReduceSum(floats, s0 + s1 + s2 + s3));
}

std::uint32_t filter(Task task) {
  const auto* in = static_cast<const float*>(task.a);
  auto* out = static_cast<float*>(task.out);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < task.bytes / 4; i += word_lanes) {
    const auto values = hn::Load(floats, in + i);
    const auto mask = values > hn::Set(floats, threshold);
    // CompressStore is ten times slower on AMD's cores.
    hn::StoreU(hn::Compress(values, mask), floats, out + kept);
    kept += hn::CountTrue(floats, mask);
  }
  return static_cast<std::uint32_t>(kept);
}

std::uint32_t search(Task task) {
  const auto* text = static_cast<const std::uint8_t*>(task.a);
  const auto matches = [&](std::size_t i) {
    return hn::Load(bytes, text + i) == hn::Set(bytes, needle);
  };
  std::size_t i = 0;
  for (; i < task.bytes; i += 4 * byte_lanes) {
    const auto low = hn::Or(matches(i), matches(i + byte_lanes));
    const auto high = hn::Or(matches(i + 2 * byte_lanes), matches(i + 3 * byte_lanes));
    if (!hn::AllFalse(bytes, hn::Or(low, high))) break;
  }
  for (; i < task.bytes; i += byte_lanes) {
    const std::intptr_t lane = hn::FindFirstTrue(bytes, matches(i));
    if (lane >= 0) return static_cast<std::uint32_t>(i) + static_cast<std::uint32_t>(lane);
  }
  return static_cast<std::uint32_t>(task.bytes);
}

/// The even bytes and the odd ones are scaled in place, which needs no shuffle.
std::uint32_t blend(Task task) {
  const auto* a = static_cast<const std::uint8_t*>(task.a);
  const auto* b = static_cast<const std::uint8_t*>(task.b);
  auto* out = static_cast<std::uint8_t*>(task.out);
  const hn::ScalableTag<std::uint16_t> pairs;
  const auto factor = hn::Set(pairs, opacity);
  for (std::size_t i = 0; i < task.bytes; i += byte_lanes) {
    const auto both = hn::BitCast(pairs, hn::Load(bytes, b + i));
    const auto even = hn::MulHigh(hn::ShiftLeft<8>(both), factor);
    const auto odd = hn::ShiftRight<8>(both) * factor;
    const auto faded = hn::OddEven(hn::BitCast(bytes, odd), hn::BitCast(bytes, even));
    hn::Store(hn::SaturatedAdd(hn::Load(bytes, a + i), faded), bytes, out + i);
  }
  return 0;
}

std::uint32_t dot_int8(Task task) {
  const auto* a = static_cast<const std::int8_t*>(task.a);
  const auto* b = static_cast<const std::int8_t*>(task.b);
  const hn::ScalableTag<std::int8_t> small;
  const auto add = [&](auto sum, std::size_t i) {
    return hn::SumOfMulQuadAccumulate(integers, hn::Load(small, a + i), hn::Load(small, b + i),
                                      sum);
  };
  auto s0 = hn::Zero(integers), s1 = s0, s2 = s0, s3 = s0;
  for (std::size_t i = 0; i < task.bytes; i += 4 * byte_lanes) {
    s0 = add(s0, i);
    s1 = add(s1, i + byte_lanes);
    s2 = add(s2, i + 2 * byte_lanes);
    s3 = add(s3, i + 3 * byte_lanes);
  }
  return static_cast<std::uint32_t>(hn::ReduceSum(integers, s0 + s1 + s2 + s3));
}

/// Interleaving the lower half of a block's vectors with the upper rotates the bits of each
/// element's number by one. Three such rounds exchange row and column.
void transpose_by_interleaving(const float* in, float* out) {
  constexpr std::size_t count = 64 / word_lanes;
  std::array<hn::Vec<decltype(floats)>, count> v;
  for (std::size_t k = 0; k < count; ++k) v[k] = hn::Load(floats, in + k * word_lanes);
  for (int round = 0; round < 3; ++round) {
    const auto old = v;
    for (std::size_t k = 0; k < count / 2; ++k) {
      v[2 * k] = hn::InterleaveWholeLower(floats, old[k], old[k + count / 2]);
      v[2 * k + 1] = hn::InterleaveWholeUpper(floats, old[k], old[k + count / 2]);
    }
  }
  for (std::size_t k = 0; k < count; ++k) hn::Store(v[k], floats, out + k * word_lanes);
}

/// With two rows in a vector, eight shuffles are enough.
void transpose_by_tables(const float* in, float* out) {
  const auto table = [](auto source) {
    std::array<std::int32_t, word_lanes> indices{};
    for (std::size_t i = 0; i < word_lanes; ++i) indices[i] = static_cast<std::int32_t>(source(i));
    return hn::SetTableIndices(floats, indices.data());
  };
  const auto pick = [](auto x, auto y, auto indices) {
    return hn::TwoTablesLookupLanes(floats, x, y, indices);
  };
  const auto left = table([](std::size_t i) { return i % 4 * 8 + i / 4; });
  const auto right = table([](std::size_t i) { return i % 4 * 8 + i / 4 + 4; });
  const auto first = table([](std::size_t i) { return i / 8 * 4 + i % 4 + i / 4 % 2 * 16; });
  const auto second = table([](std::size_t i) { return i / 8 * 4 + i % 4 + i / 4 % 2 * 16 + 8; });
  const auto row = [&](std::size_t k) { return hn::Load(floats, in + 16 * k); };
  const auto columns = [&](auto side, float* to) {
    const auto top = pick(row(0), row(1), side);
    const auto bottom = pick(row(2), row(3), side);
    hn::Store(pick(top, bottom, first), floats, to);
    hn::Store(pick(top, bottom, second), floats, to + 16);
  };
  columns(left, out);
  columns(right, out + 32);
}

HWY_FLATTEN std::uint32_t transpose(Task task) {
  const auto* HWY_RESTRICT in = static_cast<const float*>(task.a);
  auto* HWY_RESTRICT out = static_cast<float*>(task.out);
  for (std::size_t i = 0; i < task.bytes / 4; i += 64) {
    word_lanes == 16 ? transpose_by_tables(in + i, out + i)
                     : transpose_by_interleaving(in + i, out + i);
  }
  return 0;
}

std::uint32_t sort(Task task) {
  using V = hn::Vec<decltype(integers)>;
  const auto* in = static_cast<const std::int32_t*>(task.a);
  auto* out = static_cast<std::int32_t*>(task.out);
  const auto lane = hn::Iota(integers, 0);
  const auto stage = [&](V keys, V other, int upper_bit) {
    const auto is_upper = hn::TestBit(lane, hn::Set(integers, upper_bit));
    return hn::MaskedMaxOr(hn::Min(keys, other), is_upper, keys, other);
  };
  for (std::size_t i = 0; i < task.bytes / 4; i += word_lanes) {
    V keys = hn::Load(integers, in + i);
    keys = stage(keys, hn::Reverse2(integers, keys), 1);
    keys = stage(keys, hn::Reverse4(integers, keys), 2);
    keys = stage(keys, hn::Reverse2(integers, keys), 1);
    keys = stage(keys, hn::Reverse8(integers, keys), 4);
    keys = stage(keys, hn::Shuffle1032(keys), 2);
    keys = stage(keys, hn::Reverse2(integers, keys), 1);
    hn::Store(keys, integers, out + i);
  }
  return 0;
}

constexpr std::array<std::uint32_t (*)(Task), case_names.size()> kernels = {
    dot, filter, search, blend, dot_int8, transpose, sort};

}  // namespace

Contender highway_contender(const Problem& problem, bool in_parallel) {
  if (word_lanes < 8) throw Unavailable("its kernels need vectors of 32 bytes or more");
  const auto elements = std::make_shared<HostArray>(problem.a.values().size(), 3);
  const auto words = std::make_shared<std::vector<std::uint32_t>>(chunks);
  const auto launch = [=, &problem] {
    const auto kernel = kernels.at(static_cast<std::size_t>(problem.id));
#pragma omp parallel for if (in_parallel)
    for (unsigned chunk = 0; chunk < chunks; ++chunk) {
      const std::size_t first = chunk * (problem.a.values().size() / chunks);
      (*words)[chunk] = kernel({problem.a.data() + first, problem.b.data() + first,
                                elements->data() + first, problem.bytes / chunks});
    }
  };
  return {{launch},
          [=] { return Output{{elements->values().begin(), elements->values().end()}, *words}; }};
}

}  // namespace bench::simd
