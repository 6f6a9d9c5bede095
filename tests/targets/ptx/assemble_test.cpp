// NVIDIA's assembler must accept every form of instruction, for each generation of GPU.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include <tessel/tessel.hpp>
#include <tessel/tiles.hpp>

namespace tessel::test {
namespace {

constexpr Placeholder any;

class Ptxas : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override {
    if (std::system("command -v ptxas >/dev/null") != 0) GTEST_SKIP() << "ptxas is not on the PATH";
    if (std::system(("ptxas --help | grep -q " + target).c_str()) != 0)
      GTEST_SKIP() << "ptxas does not know " << target;
  }

  /// The assembler's complaints go to standard error.
  template <class Kernel, class Argument = Placeholder>
  void expect_assembles(Kernel kernel, const Grid& grid = {.threads = {64}},
                        const Argument& argument = any) {
    const std::string code = emit(Target::ptx(GetParam()), kernel, grid, argument);
    const bool is_exact = code.find(target + "a\n") != std::string::npos;
    // Past sm_90 a multicast is valid, but may be slow.
    const std::string quiet =
        GetParam() > 90 ? " --suppress-async-bulk-multicast-advisory-warning" : "";
    const std::string command = "ptxas --warning-as-error" + quiet +
                                " -o /dev/null -arch=" + target + (is_exact ? "a -" : " -");
    std::FILE* assembler = popen(command.c_str(), "w");
    ASSERT_NE(assembler, nullptr);
    std::fputs(code.c_str(), assembler);
    EXPECT_EQ(pclose(assembler), 0) << code;
  }

  const std::string target = "sm_" + std::to_string(GetParam());
};

/// Typed inputs and outputs in one buffer, each at a place of its own.
class Tape {
 public:
  explicit Tape(Slice<std::uint64_t> words) : words_(words) {}

  template <class T>
  Val<T>& next() {
    return words_.as<T>()[(global_id() + 64 * used_++) * unsigned{8 / sizeof(T)}];
  }
  template <class... T>
  void keep(const Val<T>&... values) {
    ((next<T>() = values), ...);
  }

 private:
  Slice<std::uint64_t> words_;
  unsigned used_ = 0;
};

template <class... T>
struct Types {
  template <class Visit>
  static void each(Visit visit) {
    (visit(T{}), ...);
  }
};
using Integers = Types<std::int8_t, std::uint16_t, int, unsigned, std::int64_t, std::uint64_t>;
using Floats = Types<Half, BFloat16, float, double>;
using Words = Types<int, unsigned, std::int64_t, std::uint64_t, float, double>;

void integers(Slice<std::uint64_t> words) {
  Tape tape(words);
  Integers::each([&]<class T>(T) {
    const Val<T> a = tape.next<T>();
    const Val<T> b = tape.next<T>();
    tape.keep(a + b, a - b, a * b, a / b, a % b, a / 7, a << b, a >> b, a & b, a | b, a ^ b);
    tape.keep(min(a, b), max(a, b), select((a < b) != (a == 3), a, b), cast<T>(a <= b));
    if constexpr (std::is_unsigned_v<T>) tape.keep(popcount(a), countl_zero(a), countr_zero(a));
  });
}

void floats(Slice<std::uint64_t> words) {
  Tape tape(words);
  Floats::each([&]<class T>(T) {
    const Val<T> a = tape.next<T>();
    const Val<T> b = tape.next<T>();
    tape.keep(a + b, a - b, a * b, a / b, 1 / a, -a, abs(a), fma(a, b, a), sqrt(a), copysign(a, b));
    tape.keep(min(a, b), max(a, b), floor(a), ceil(a), trunc(a), rint(a));
    tape.keep(select(a < b, a, b), cast<int>(a <= b), cast<int>(a == b), exp(a), rsqrt(a));
    const auto convert = [&]<class U>(U) { tape.keep(cast<U>(a), cast<T>(tape.next<U>())); };
    Integers::each(convert);
    Floats::each(convert);
  });
  const F32 x = tape.next<float>();
  tape.keep(sin(x), cos(x), log(x), tanh(x));
}

void atomics(Slice<std::uint64_t> words) {
  Tape tape(words);
  Shared<std::uint64_t> shared(4);
  Words::each([&]<class T>(T) {
    for (Slice<T> memory : {words.as<T>(), shared.as<T>()}) {
      Val<T>& element = memory[0];
      tape.keep(atomic_min(element, 1), atomic_max(element, 2), atomic_exchange(element, 3));
      if constexpr (std::integral<T>) tape.keep(atomic_and(element, 1), atomic_xor(element, 2));
      for (const MemoryOrder order : {MemoryOrder::relaxed, MemoryOrder::seq_cst}) {
        atomic_add(element, 1, order, Scope::block);
        atomic_store(element, atomic_load(element, order, Scope::system), order);
        tape.keep(atomic_compare_exchange(element, 1, 2, order));
      }
      atomic_sub(element, 1, MemoryOrder::release);
    }
  });
  fence();
  fence(MemoryOrder::acquire, Scope::block);
}

void warps(Slice<std::uint64_t> words) {
  Tape tape(words);
  Types<int, std::uint64_t, float, double>::each([&]<class T>(T) {
    const Val<T> x = tape.next<T>();
    tape.keep(warp_sum(x), warp_min(x, 4), warp_inclusive_product(x, 2), warp_exclusive_max(x, 8));
    tape.keep(warp_shuffle_xor(x, 1), warp_broadcast(x), warp_ballot(x > 0));
  });
  While (words[thread_id()] > 0) {
    If (warp_any(words[lane_id()] == 1)) Break();
    If (words[warp_id()] == 2) Exit();
    words[thread_id()] -= 1;
    warp_barrier();
  }
}

void arrays(Slice<std::uint64_t> words) {
  Shared<Half> first(3);
  Shared<double> second(7000);
  Array<std::uint8_t> own(37);
  const Constant<std::int16_t> table{1, -2, 3};
  Bool odd = false;
  For (i, thread_id(), words.size(), block_count()) {
    own[words[i]] = cast<std::uint8_t>(table[i]);
    first[i] = cast<Half>(own[i]);
    second[words[i]] = cast<double>(words.as<std::uint8_t>().subslice(i).as<int>()[0]);
    odd = select(words[i] > 3, !odd, i > 9);
  }
  barrier();
  If (odd) print("{} {}", first[1], second[thread_id(Axis::y)]);
}

TEST_P(Ptxas, AcceptsArithmetic) {
  const Grid grid{.threads = {64}, .bounds = Bounds::unchecked};
  expect_assembles(integers, grid);
  expect_assembles(floats, grid);
  expect_assembles(floats, grid.with(Math::fast));
}

TEST_P(Ptxas, AcceptsAtomics) {
  expect_assembles(atomics);
  expect_assembles(atomics, {.threads = {1}, .math = Math::strict});
}

TEST_P(Ptxas, AcceptsWarpOperations) {
  expect_assembles(warps, {.threads = {1024}, .bounds = Bounds::unchecked});
  expect_assembles(warps, {.threads = {5, 3, 3}});
}

TEST_P(Ptxas, AcceptsVectors) {
  expect_assembles([](Slice<std::uint8_t> bytes) {
    const U32 first = 16 * global_id();
    const auto a = load<16>(bytes, first);
    const auto b = load(bytes.as<std::int8_t>(), first + 64, a > 7, -1);
    const auto sums = dot4(add_sat(a, 9), b) + dot4(b, b);
    store_tail(bytes.as<int>(), first, compress(sums, sums > 0));
    scatter(bytes.as<Half>(), sums, gather(bytes.as<double>(), sums, sums < 99), sums != 3);
    store(bytes.as<float>(), first, sqrt(load<200>(bytes.as<float>(), first)));
    store(bytes.as<std::uint64_t>(), first, Simd<std::uint64_t, 2>(first));
  });
}

TEST_P(Ptxas, AcceptsArraysChecksAndPrinting) { expect_assembles(arrays, Grid::cover(100, 100)); }

/// A placeholder would have unknown strides.
TensorView<float> dense_matrix() {
  return Device::open("emulator").alloc<float>(1024).tensor({32, 32});
}

TEST_P(Ptxas, AcceptsMatricesAndAsynchronousCopies) {
  const auto kernel = [](Tensor<float> t) {
    const SharedTiles<float> tiles(1, 32, 32);
    copy_async(tiles[0], view_of(t));
    commit_copies();
    wait_for_copies();
    barrier();
    Types<Half, BFloat16, TFloat32, Float8E4M3, Float8E5M2, std::int8_t>::each([&]<class T>(T) {
      Matrix<T, MatrixUse::left> left(16, 32);
      Matrix<T, MatrixUse::right> right(32, 16);
      left.load(tiles[0]);
      right.load(tiles[0]);
      Matrix<std::conditional_t<std::is_integral_v<T>, int, float>> sum(16, 16);
      multiply_accumulate(sum, left, right);
      sum.store(view_of(t));
    });
  };
  expect_assembles(kernel, {.threads = {32}, .bounds = Bounds::unchecked}, dense_matrix());
}

TEST_P(Ptxas, AcceptsBulkCopiesAndClusters) {
  if (!Target::ptx(GetParam()).features().bulk_copies) GTEST_SKIP() << "it has no bulk copies";
  const auto kernel = [](Tensor<float> t) {
    const Cluster cluster(2);
    const SharedTiles<float> tiles(1, 8, 32, TileLayout::swizzled);
    const Shared<unsigned> note(1);
    const TransactionBarriers arrived(1, 2);
    If (elect_lane()) {
      arrived[0].arrive_expecting(1024);
      TensorMap(t).load(tiles[0], {0, 0}, arrived[0], 3);
      arrived[0].arrive_in(cluster.load(note[0], 0));
    }
    arrived[0].wait(0);
    TensorMap(t).store(tiles[0], {8, 0});
    commit_bulk_stores();
    wait_for_bulk_stores();
    cluster.barrier();
  };
  expect_assembles(kernel, {.threads = {32}}, dense_matrix());
}

INSTANTIATE_TEST_SUITE_P(, Ptxas, testing::Values(75U, 80U, 86U, 87U, 89U, 90U, 100U, 120U),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tessel::test
