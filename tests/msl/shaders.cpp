#include "msl/shaders.hpp"

#include <random>
#include <sstream>

#include <tessel/support/small_float.hpp>

#include "stand_in/metal.hpp"
#include "support/files.hpp"

namespace tessel::msl::test {
namespace {

struct Problem {
  const char* file;
  unsigned threads;
  unsigned tile_rows;
  unsigned tile_columns;
  unsigned m;
  unsigned k;
  unsigned n;
};

/// Each has several tiles, and two rounds of its outer loop.
Problem problem_of(Gemm gemm) {
  constexpr Problem problems[] = {{"gemm_q8_0.metal", 64, 16, 16, 16, 64, 32},
                                  {"gemm_half.metal", 128, 32, 8, 32, 128, 16},
                                  {"gemm_float.metal", 32, 8, 8, 11, 48, 13}};
  return problems[static_cast<int>(gemm)];
}

/// Small integers, so that every sum is exact in any order.
std::vector<float> numbers(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 15) - 7;
  return values;
}

std::vector<std::uint16_t> as_halves(const std::vector<float>& values) {
  std::vector<std::uint16_t> halves;
  for (const float value : values) halves.push_back(detail::encode_small_float(value, 10));
  return halves;
}

/// Blocks of a scale of one half, and 32 bytes.
std::vector<std::int8_t> as_q8_0(const std::vector<float>& values) {
  std::vector<std::int8_t> bytes;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % 32 == 0) bytes.insert(bytes.end(), {0x00, 0x38});
    bytes.push_back(static_cast<std::int8_t>(2 * values[i]));
  }
  return bytes;
}

}  // namespace

std::string generated(Gemm gemm) {
  return tessel::test::contents_of(std::string(TESSEL_SOURCE_DIR "/tests/msl/fixtures/") +
                                   problem_of(gemm).file);
}

const std::string& plain() {
  static const std::string text = [] {
    std::istringstream lines(generated(Gemm::q8_0));
    std::string kept;
    for (std::string line; std::getline(lines >> std::ws, line);) {
      if (!line.starts_with("#line")) kept += line + "\n";
    }
    return kept;
  }();
  return text;
}

Change before(const std::string& place, const std::string& line) {
  return {place, line + "\n" + place};
}

Change after(const std::string& place, const std::string& line) {
  return {place, place + "\n" + line + "\n"};
}

std::string changed(std::string text, const std::vector<Change>& changes) {
  for (const auto& [from, to] : changes) {
    std::size_t at = text.find(from);
    if (at == text.npos) throw std::logic_error("the shader has no " + from);
    for (; at != text.npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  }
  return text;
}

void expect_declined(const std::string& text, const std::string& reason, const std::string& culprit,
                     const Options& options) {
  SCOPED_TRACE(culprit);
  const Result result = optimize(text, options);
  ASSERT_EQ(result.outcome, Outcome::declined);
  EXPECT_TRUE(result.text == text);
  EXPECT_EQ(result.scratch_bytes, 0U);
  EXPECT_THAT(result.decline.reason, testing::HasSubstr(reason));
  std::istringstream lines(text);
  std::string line;
  for (std::size_t number = 0; number < result.decline.line; ++number) std::getline(lines, line);
  EXPECT_THAT(line, testing::HasSubstr(culprit)) << result.decline.reason;
}

Result expect_rewritten(const std::string& text, const Options& options) {
  Result result = optimize(text, options);
  EXPECT_EQ(result.outcome, Outcome::rewritten)
      << "line " << result.decline.line << ": " << result.decline.reason;
  if (result.outcome != Outcome::rewritten) return result;
  const Result again = optimize(result.text, options);
  EXPECT_EQ(again.outcome, Outcome::already_optimized) << again.decline.reason;
  EXPECT_TRUE(again.text == result.text);
  EXPECT_EQ(again.scratch_bytes, result.scratch_bytes);
  return result;
}

std::vector<float> run(Gemm gemm, const std::string& text, std::size_t scratch_bytes) {
  const auto [file, threads, rows, columns, m, k, n] = problem_of(gemm);
  std::vector<float> a = numbers(m * k, 1);
  std::vector<float> b = numbers(k * n, 2);
  std::vector<std::int8_t> a_blocks = as_q8_0(a);
  std::vector<std::uint16_t> a_halves = as_halves(a);
  std::vector<std::uint16_t> b_halves = as_halves(b);
  std::vector<float> output(m * n);
  std::vector<unsigned> shape = {m, k, n};
  const auto bytes = [](auto& values) { return std::as_writable_bytes(std::span(values)); };
  stand_in::MetalShader(text, "gemm")
      .run({.threadgroups = {(n + columns - 1) / columns, (m + rows - 1) / rows, 1},
            .threads_per_threadgroup = {threads, 1, 1},
            .buffers = {{0, gemm == Gemm::q8_0   ? bytes(a_blocks)
                            : gemm == Gemm::half ? bytes(a_halves)
                                                 : bytes(a)},
                        {1, gemm == Gemm::half ? bytes(b_halves) : bytes(b)},
                        {2, bytes(output)},
                        {3, bytes(shape)}},
            .threadgroup_bytes = scratch_bytes,
            .iteration_limit = 1 << 22});
  return output;
}

std::vector<float> product(Gemm gemm) {
  const auto [file, threads, rows, columns, m, k, n] = problem_of(gemm);
  const std::vector<float> a = numbers(m * k, 1);
  const std::vector<float> b = numbers(k * n, 2);
  std::vector<float> sums(m * n);
  for (unsigned at = 0; at < m * n; ++at) {
    for (unsigned i = 0; i < k; ++i) {
      sums[at] += a[at / n * k + i] * b[gemm == Gemm::half ? at % n * k + i : i * n + at % n];
    }
  }
  return sums;
}

}  // namespace tessel::msl::test
