// What the tests of the stand-in share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "stand_in/metal.hpp"

namespace tessel::stand_in {

using Kind = Finding::Kind;
using Ints = std::vector<int>;

class NeedsCompiler : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_compiler()) GTEST_SKIP() << "the stand-in needs x86-64, LLVM and clang++-19";
  }
};

inline std::span<std::byte> bytes_of(Ints& values) {
  return std::as_writable_bytes(std::span(values));
}

inline Ints each(int count, std::invocable<int> auto value) {
  Ints values;
  for (int i = 0; i < count; ++i) values.push_back(value(i));
  return values;
}

/// Expects `action` to throw a finding on the line of `source` that says FAULT, if one does.
inline void expect_finding(Kind kind, std::string_view source, std::string_view message,
                           std::invocable auto action) {
  SCOPED_TRACE(source);
  try {
    action();
    ADD_FAILURE() << "nothing was found";
  } catch (const Finding& finding) {
    EXPECT_EQ(finding.kind, kind) << finding.what();
    EXPECT_THAT(finding.what(), testing::HasSubstr(std::string(message)));
    if (const std::size_t at = source.find("FAULT"); at != source.npos) {
      EXPECT_EQ(finding.line, 1 + std::ranges::count(source.substr(0, at), '\n')) << finding.what();
    }
  }
}

/// A Metal kernel with `out`, an int for each thread, and `scratch`, which holds 64.
struct Shader {
  std::string body;
  std::string before{};
  unsigned threads = 64;
  bool check_races = true;

  std::string source() const {
    return "#include <metal_stdlib>\nusing namespace metal;\n" + before + R"(
      kernel void test(device int* out [[buffer(0)]], threadgroup int* scratch [[threadgroup(0)]],
                       uint t [[thread_index_in_threadgroup]],
                       uint lane [[thread_index_in_simdgroup]]) {
      )" + body +
           "\n}";
  }

  Ints run() const {
    Ints out(threads);
    MetalShader(source(), "test")
        .run({.threads_per_threadgroup = {threads, 1, 1},
              .buffers = {{0, bytes_of(out)}},
              .threadgroup_bytes = 256,
              .check_races = check_races,
              .iteration_limit = 1'000'000});
    return out;
  }

  void expect(Kind kind, std::string_view message) const {
    expect_finding(kind, source(), message, [&] { run(); });
  }
};

}  // namespace tessel::stand_in
