// Every operation on masks, against a scalar model.
#include "conformance/simd_model.hpp"

namespace tessel::test {
namespace {

template <unsigned N>
using Bits = std::array<bool, N>;

template <unsigned N>
std::vector<Mask<N>> logic(Mask<N> a, Mask<N> b, Bool flag, U32 lane) {
  Mask<N> anded = a;
  Mask<N> ored = a;
  Mask<N> flipped = a;
  Mask<N> edited = a;
  anded &= b;
  ored |= b;
  flipped ^= b;
  edited[lane] = !b[lane];
  edited[0] = a[N - 1];
  return {Mask<N>(),
          Mask<N>(true),
          Mask<N>(flag),
          !a,
          a && b,
          a || b,
          a & b,
          a | b,
          a ^ b,
          a == b,
          a != b,
          anded,
          ored,
          flipped,
          edited,
          a && flag,
          select(a, b, flag)};
}

template <unsigned N>
void check_logic(const Device& device) {
  const auto model = [](const Bits<N>& a, const Bits<N>& b, bool flag, u32 lane) {
    std::vector<Bits<N>> out(17);
    for (u32 i = 0; i < N; ++i) {
      const bool x = a[i];
      const bool y = b[i];
      const bool edited = i == 0 ? a[N - 1] : i == lane ? !y : x;
      u32 next = 0;
      for (const bool value :
           {false, true, flag, !x, x && y, x || y, x && y, x || y, x != y, x == y, x != y, x && y,
            x || y, x != y, edited, x && flag, x ? y : flag}) {
        out[next++][i] = value;
      }
    }
    return out;
  };
  expect_model(device, logic<N>, model, random_lanes<bool, N>(1), random_lanes<bool, N>(2),
               tabulate<bool>(model_threads, [](u32 t) { return t % 3 == 0; }),
               offsets_up_to(N - 1));
}
TESSEL_TEST_AT_EACH_WIDTH(MaskLogic, check_logic)

template <unsigned N>
auto census(Mask<N> a, U64 bits) {
  return std::tuple(any(a), all(a), count(a), first_set(a), unpack_bits<N>(pack_bits(a)),
                    unpack_bits<N>(bits), unpack_bits<N>(cast<u8>(bits)), pack_bits(a));
}

template <unsigned N>
void check_census(const Device& device) {
  const auto model = [](const Bits<N>& a, u64 bits) {
    const auto set = std::ranges::count(a, true);
    Expected out{{set > 0, set == N, set, std::ranges::find(a, true) - a.begin()}};
    out.lanes(N, [&](u32 i) { return a[i]; });
    out.lanes(N, [&](u32 i) { return i < 64 && (bits >> i & 1) != 0; });
    out.lanes(N, [&](u32 i) { return i < 8 && (bits >> i & 1) != 0; });
    std::vector<u64> words((N + 63) / 64);
    for (u32 i = 0; i < N; ++i) words[i / 64] |= u64{a[i]} << (i % 64);
    return std::pair(out, words);
  };
  expect_model(device, census<N>, model, random_lanes<bool, N>(3),
               tabulate<u64>(model_threads, [](u32 t) { return t * 0x9e3779b97f4a7c15; }));
}
TESSEL_TEST_AT_EACH_WIDTH(MaskCensus, check_census)

template <unsigned N>
void check_memory(const Device& device) {
  const auto copy = [](Slice<const u16> numbers, Slice<const u8> bytes, Slice<u32> words,
                       Slice<bool> flags) {
    const U32 first = global_id() * N;
    store(words, first, Mask<N>(load<N>(numbers, first)));
    store(flags, first, load<N>(bytes.as<bool>(), first));
  };
  const auto number = [](u32 i) { return i % 3 == 0 ? 0U : 1U << (i % 8); };
  const u32 size = N * model_threads;
  const auto words = device.alloc<u32>(size);
  const auto flags = device.alloc<bool>(size);
  device.launch(copy, Grid::cover(model_threads),
                device.upload(tabulate<u16>(size, [&](u32 i) { return number(i) << 8; })),
                device.upload(tabulate<u8>(size, number)), words, flags);
  expect_each(words, [&](u32 i) { return number(i) != 0; });
  expect_each(flags.template as<u8>(), [&](u32 i) { return number(i) != 0; });
}
TESSEL_TEST_AT_EACH_WIDTH(MasksInMemoryAreNormalised, check_memory)

TEST_P(Conformance, AMaskIsCarriedThroughDivergentLoops) {
  const auto sieve = [](U32 limit) {
    Mask<67> prime = Simd<u32, 67>::iota() >= 2;
    For (step, 2, limit) {
      If (!prime[step]) Continue();
      prime &= Simd<u32, 67>::iota() % step != 0 || Simd<u32, 67>::iota() == step;
    }
    return count(prime);
  };
  const auto model = [](u32 limit) {
    u32 kept = 0;
    for (u32 n = 2; n < 67; ++n) {
      u32 factor = 2;
      while (n % factor != 0) ++factor;
      kept += factor == n || factor >= limit ? 1 : 0;
    }
    return kept;
  };
  expect_model(device, sieve, model, offsets_up_to(10));
}

}  // namespace
}  // namespace tessel::test
