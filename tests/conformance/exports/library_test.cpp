// The library's kernels, exported at the sizes of its catalogue.
#include <gmock/gmock.h>

#include <regex>

#include <tessel/kernels/catalog.hpp>
#include <tessel/ptx/syntax.hpp>

#include "stand_in/metal.hpp"
#include "support/compilers.hpp"

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::vector<std::smatch> all_matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_iterator(text.begin(), text.end(), expression), std::sregex_iterator()};
}

/// The number that the one group of a pattern matches, at the one place where it does.
int number_in(const std::string& text, const std::string& pattern) {
  const std::vector<std::smatch> matches = all_matches(text, pattern);
  EXPECT_EQ(matches.size(), 1U) << pattern;
  return matches.empty() ? 1 : std::stoi(matches[0][1]);
}

void expect_three_properties(const std::string& code) {
  EXPECT_THAT(code, HasSubstr("threadgroup char* scratch [[threadgroup(0)]]"));
  EXPECT_THAT(code, Not(ContainsRegex("threadgroup [a-z0-9]+ [a-z0-9]+\\["))) << "a static array";

  const std::size_t start = code.find("#pragma unroll");
  ASSERT_NE(start, std::string::npos);
  const std::string loop = code.substr(start, code.find("break;", start) - start);
  const std::vector<std::smatch> loads =
      all_matches(loop, R"(simdgroup_load\(\w+, (\w+)( \+ \d+)?, \d+u,)");
  EXPECT_GE(loads.size(), 4U);
  EXPECT_EQ(loads.size(), all_matches(code, "simdgroup_load").size());
  for (const std::smatch& load : loads) {
    const std::string pointer = load[1];
    EXPECT_THAT(code.substr(0, start), HasSubstr("* " + pointer + " = "));
    EXPECT_GT(number_in(loop, pointer + " = " + pointer + R"( \+ (\d+);)"), 0);
  }

  const std::vector<std::smatch> counters = all_matches(loop, R"((index\d+) \+ (\d+)u;)");
  ASSERT_EQ(counters.size(), 1U);
  const int first = number_in(code, "uint " + counters[0].str(1) + R"( = (\d+)u;)");
  const int end = number_in(loop, R"(if \(\w+ == (\d+)u\))");
  EXPECT_EQ(number_in(loop, R"(unroll\((\d+)\)\s+for )") * std::stoi(counters[0][2]), end - first);
}

TEST(ExportedMetal, AProductsLoopIsOneThatApplesCompilerFolds) {
  for (const char* name : {"gemm_q8_0", "gemm_q4_k", "matmul", "matmul_f16", "matmul_bf16"}) {
    SCOPED_TRACE(name);
    expect_three_properties(kernels::emit_kernel(name, Target::msl()));
  }
}

TEST(ExportedMetal, EachKernelOfTheLibraryCompilesAndPassesTheLint) {
  if (!stand_in::has_compiler()) GTEST_SKIP() << "there is no compiler";
  for (const auto& [name, description] : kernels::catalog()) {
    const std::string code = kernels::emit_kernel(name, Target::msl());
    EXPECT_THAT(stand_in::lint(code), testing::IsEmpty()) << name;
    EXPECT_NO_THROW(stand_in::MetalShader(code, "tessel_kernel")) << name;
  }
}

TEST(ExportedHip, EachKernelOfTheLibraryCompiles) {
  if (!has_hiprtc()) GTEST_SKIP() << "there is no hipRTC";
  for (const auto& [name, description] : kernels::catalog()) {
    SCOPED_TRACE(name);
    EXPECT_THAT(compile_hip(kernels::emit_kernel(name, Target::hip(64)), "gfx942"),
                HasSubstr("gfx942"));
    EXPECT_THAT(compile_hip(kernels::emit_kernel(name, Target::hip(32)), "gfx1100"),
                HasSubstr("gfx1100"));
  }
}

TEST(ExportedCuda, EachKernelOfTheLibraryCompiles) {
  if (!has_nvcc()) GTEST_SKIP() << "nvcc is not on the PATH";
  for (const auto& [name, description] : kernels::catalog()) {
    EXPECT_NO_THROW(ptx::load(compile_cuda(kernels::emit_kernel(name, Target::cuda())))) << name;
  }
}

}  // namespace
}  // namespace tessel::test
