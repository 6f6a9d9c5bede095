// A pipelined product for Hopper that nvcc compiles, as it is and with each of its mistakes.
#include <fmt/format.h>

#include <random>

#include <tessel/ptx/tensor_map.hpp>

#include "programs/kernels/mistakes.hpp"
#include "ptx/emulator/kernels.hpp"
#include "support/compilers.hpp"

namespace tessel::test {
namespace {

using ptx::TensorMap;
using testing::ThrowsMessage;

class Pipeline : public testing::TestWithParam<const char*> {
 protected:
  static constexpr unsigned rows = 250;
  static constexpr unsigned columns = 248;
  static constexpr unsigned depth = 264;

  void SetUp() override {
    if (!has_nvcc()) GTEST_SKIP() << "nvcc is not on the PATH";
    text_ = compile_cuda("#include <hopper.cu>\n",
                         fmt::format("-arch=sm_90a {} -I '{}/tests/programs/kernels'", GetParam(),
                                     TESSEL_SOURCE_DIR));
    std::mt19937 random(1);
    for (auto* matrix : {&a, &b}) {
      for (std::uint16_t& bits : *matrix)
        bits = static_cast<std::uint16_t>(
            std::bit_cast<std::uint32_t>(static_cast<float>(random() % 9) - 4) >> 16);
    }
  }

  std::vector<float> product(Mistake mistake, bool check = true) {
    std::vector<float> c(rows * columns);
    ptx::Emulator emulator(ptx::load(text_));
    const auto map = [&](auto& matrix, unsigned width, std::array<std::uint32_t, 5> box,
                         unsigned swizzle) {
      const std::uint32_t size = sizeof matrix[0];
      return ptx::Argument::by_value(
          encode(TensorMap{emulator.attach(std::as_writable_bytes(std::span(matrix))),
                           size,
                           2,
                           {width, matrix.size() / width},
                           {0, width * size},
                           box,
                           swizzle}));
    };
    emulator.run("product",
                 {.grid = {2, 4}, .block = {384}, .shared_bytes = 96 << 10, .check = check},
                 {map(a, depth, {64, 128}, 128), map(b, depth, {64, 32}, 128),
                  map(c, columns, {64, 64}, 0), (depth + 63) / 64, int{mistake}});
    return c;
  }

  std::vector<std::uint16_t> a = std::vector<std::uint16_t>(rows * depth);
  std::vector<std::uint16_t> b = std::vector<std::uint16_t>(columns * depth);

 private:
  std::string text_;
};

TEST_P(Pipeline, MultipliesAndHasEachMistakeReported) {
  const auto value = [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); };
  std::vector<float> expected(rows * columns);
  for (unsigned i = 0; i < expected.size(); ++i) {
    for (unsigned k = 0; k < depth; ++k)
      expected[i] += value(a[i / columns * depth + k]) * value(b[i % columns * depth + k]);
  }
  EXPECT_EQ(product(none), expected);
  EXPECT_EQ(product(none, false), expected);
  for (const auto& report : std::initializer_list<std::pair<Mistake, const char*>>{
           {skips_full_wait, "asynchronous read after an asynchronous write"},
           {skips_empty_wait, "mbarrier|data race"},
           {releases_early, "asynchronous write after an asynchronous read"},
           {releases_only_here, "asynchronous write after an asynchronous (read|write)"},
           {reads_sums_early, "data race on a register"},
           {skips_proxy_fence, "no fence.proxy.async"},
           {skips_store_wait, "a block exits"},
           {exits_early, "exit"},
           {expects_too_much, "deadlock.*0 arrivals and 16 bytes"}}) {
    if (report.first == reads_sums_early && GetParam() == std::string("-G")) continue;
    EXPECT_THAT([&] { product(report.first); },
                ThrowsMessage<ptx::Fault>(testing::ContainsRegex(report.second)))
        << int{report.first};
  }
}

INSTANTIATE_TEST_SUITE_P(, Pipeline, testing::Values("-lineinfo", "-G"), [](const auto& each) {
  return each.index == 0 ? "Optimised" : "ForDebugging";
});

}  // namespace
}  // namespace tessel::test
