// The lint, and what a dispatch must bind.
#include "stand_in/fixture.hpp"

namespace tessel::stand_in {
namespace {

using StandInBindings = NeedsCompiler;

std::string kernel_with(const std::string& parameters, const std::string& body = "") {
  return "#include <metal_stdlib>\nusing namespace metal;\n"
         "[[max_total_threads_per_threadgroup(64)]] kernel void test(" +
         parameters + "\n) {" + body + "\n}";
}

void expect_lint(Kind kind, const std::string& source, std::string_view message) {
  const std::vector<Finding> findings = lint(source);
  ASSERT_EQ(findings.size(), 1u) << source;
  expect_finding(kind, source, message, [&] { throw Finding(findings[0]); });
}

TEST(StandInLint, PassesARightShader) {
  EXPECT_THAT(lint(kernel_with(R"(device array<int, 2>* a [[buffer(0)]], // double [[buffer(0)]]
                                  /* goto */ threadgroup char* b [[ threadgroup(0) ]])",
                               "threadgroup_barrier(mem_flags::mem_threadgroup);") +
                   kernel_with("device int* a [[buffer(0)]]")),
              testing::IsEmpty());
}

TEST(StandInLint, FindsWrongSlots) {
  const std::string first = "device int* a [[buffer(1)]],\n";
  expect_lint(Kind::binding, kernel_with(first + "constant int& b [[buffer(0001)]] // FAULT"),
              "[[buffer(1)]] is already taken on line 3");
  expect_lint(Kind::binding, kernel_with(first + "device int* b [[buffer(31)]] // FAULT"),
              "0 to 30");
  expect_lint(Kind::binding, kernel_with(first + "device int* b [[buffer(-1)]] // FAULT"),
              "0 to 30");
  expect_lint(Kind::binding, kernel_with(first + "device int* b // FAULT"), "one attribute");
}

TEST(StandInLint, FindsWrongAttributes) {
  expect_lint(Kind::compile, kernel_with("uint t [[thread_id]] // FAULT"), "`thread_id`");
  expect_lint(Kind::compile, kernel_with(R"(uint3 group [[threadgroup_position_in_grid]],
                                            uint t [[thread_position_in_threadgroup]] // FAULT)"),
              "same number of axes");
}

TEST(StandInLint, FindsBarriersThatCannotOrderThreadgroupMemory) {
  expect_lint(
      Kind::barrier_flags,
      kernel_with("", "threadgroup int x;\nthreadgroup_barrier(mem_flags::mem_device); // FAULT"),
      "no barrier with mem_threadgroup");
}

TEST(StandInLint, FindsBrokenText) {
  expect_lint(Kind::compile, "kernel void test() {}", "<metal_stdlib> is not included");
  expect_lint(Kind::compile, "#include <metal_stdlib>\nkernel void test(// FAULT", "never closed");
}

TEST_F(StandInBindings, AParameterHasTheTypeOfItsAttribute) {
  for (const char* parameter :
       {"threadgroup int* a [[buffer(0)]]", "device int* a [[threadgroup(0)]]",
        "int a [[buffer(0)]]", "int t [[thread_position_in_grid]]",
        "uint3 t [[thread_index_in_threadgroup]]"}) {
    const std::string source = kernel_with("\n" + std::string(parameter) + " // FAULT");
    expect_finding(Kind::compile, source, "__Argument<", [&] { MetalShader(source, "test"); });
  }
  expect_finding(Kind::compile, "", "no kernel named `main0`",
                 [] { MetalShader(kernel_with(""), "main0"); });
}

TEST_F(StandInBindings, ADispatchBindsAllWithinTheLimits) {
  const MetalShader shader(
      kernel_with("device int* a [[buffer(4)]], threadgroup int* b [[threadgroup(0)]]",
                  "threadgroup int c[4]; *a = *b = c[0] = 7;"),
      "test");
  Ints out(1);
  const auto expect = [&](std::string_view message, unsigned threads, unsigned slot,
                          std::size_t bytes) {
    expect_finding(Kind::binding, "", message, [&] {
      shader.run({{1, 1, 1}, {threads, 1, 1}, {{slot, bytes_of(out)}}, bytes});
    });
  };
  expect("nothing is bound to buffer(4)", 64, 0, 16);
  expect("nothing is bound to threadgroup(0)", 64, 4, 0);
  expect("multiple of 16", 64, 4, 4);
  expect("32784 bytes of threadgroup memory", 64, 4, 32768);
  expect("1 to 64", 65, 4, 16);
  shader.run({{1, 1, 1}, {64, 1, 1}, {{4, bytes_of(out)}}, 32752});
  EXPECT_EQ(out[0], 7);
}

}  // namespace
}  // namespace tessel::stand_in
