// Each reason to decline, with the line that it names.
#include "msl/shaders.hpp"

namespace tessel::msl::test {
namespace {

const std::string helpers =
    "void bump(thread uint& i) { i += 8U; }\n"
    "void poke(thread uint* i) { *i += 8U; }\n"
    "thread uint& same(thread uint& i) { return i; }";

/// `X` stands for the variable.
const std::vector<std::string> writes = {
    "X = X ^ 8U;",
    "X += 8U;",
    "X <<= 1U;",
    "X >>= 1U;",
    "X++;",
    "--X;",
    "(X) = 0U;",
    "((X)) |= 8U;",
    "++(X);",
    "(X)--;",
    "*&X = 0U;",
    "(&X)[0] = 0U;",
    "*(&(X)) += 8U;",
    "(_S4 > 3U ? X : _S5) = 0U;",
    "(_S4, X) = 0U;",
    "_S5 = (X = 0U);",
    "_S5 = min(X++, 4U);",
    "if(_S4 > 3U) { X = 0U; }",
    "(thread uint&)X = 0U;",
    "static_cast<thread uint&>(X) = 0U;",
    "thread uint* alias = &X;",
    "thread uint& alias = X;",
    "thread uint& alias{X};",
    "thread uint& alias(X);",
    "thread auto&& alias = (X);",
    "bump(X);",
    "bump({X});",
    "poke(&X);",
    "same(X) = 0U;",
    "swap(_S5, X);",
    "*bitand(X) = 0U;",
};

TEST(MslDecline, AnIndexOrItsTemporaryThatIsWrittenAgain) {
  const std::pair<std::string, std::string> places[] = {
      {"from_left_0", loop_header}, {"from_left_0", left_update}, {"from_left_0", left_seed},
      {"from_left_1", left_step},   {"slice_0", loop_header},     {"slice_0", counter_seed},
      {"slice_1", left_update}};
  for (const auto& [variable, place] : places) {
    for (const std::string& write : writes) {
      const std::string line = changed(write, {{"X", variable}});
      expect_declined(changed({before("[[kernel]]", helpers), after(place, line)}), "written again",
                      line);
    }
  }
}

TEST(MslDecline, AWriteThatSplicesOrCommentsHide) {
  expect_declined(changed({after(left_step, "from_le\\\nft_0 +\\\n= 8U;")}), "written again",
                  "from_le\\");
  expect_declined(changed({after(left_step, "from_left_0 /* = */ ++;")}), "written again", "++");
  expect_declined(changed({after(left_step, "from_left_0\xC2\xA0+= 8U;")}), "written again",
                  "+= 8");
  expect_declined(changed({before(left_update, "// C:\\")}), "same address in every trip",
                  "_S14 =");
}

TEST(MslDecline, AStepThatDoesNotRunOnceATrip) {
  for (const char* line :
       {"if(_S4 > 3U) from_left_0 = from_left_1;", "_S4 > 3U && (from_left_0 = from_left_1);",
        "for(uint j = 0U; j < 2U; ++j) from_left_0 += 4U;"}) {
    expect_declined(changed({{left_update, line}}), "once in each trip", line);
  }
}

TEST(MslDecline, AStepThatIsNotAPlainLiteral) {
  for (const std::string step : {"4U << 1U", "8U | 1U", "_S4", "4U + 4U", "(2U * 4U)", "eight",
                                 "8.0f", "_S5++", "uchar(264U)"}) {
    expect_declined(changed({before(counter_seed, "const uint eight = 8U;"),
                             {left_step, "uint from_left_1 = from_left_0 + " + step + ";"}}),
                    "not a plain literal", "uint from_left_1");
  }
  expect_declined(changed({{left_update, "from_left_0 *= 2U;"}}), "not a plain literal", "*= 2U");
  expect_declined(changed({{left_update, "from_left_0 = from_right_1;"}}), "not a plain literal",
                  "uint from_right_1");
}

TEST(MslDecline, AnIndexThatWrapsSoonerThanAPointer) {
  expect_declined(changed({{"uint from_left_0", "uchar from_left_0"}}), "32 or 64 bits",
                  left_update);
  expect_declined(changed({{"uint from_left_1", "uchar from_left_1"}}), "not of the type",
                  "uchar from_left_1");
  expect_declined(changed({{"(from_left_0)", "(uchar(from_left_0))"}}), "fixed step", "_S14 =");
}

TEST(MslDecline, ATripCountThatIsUnknown) {
  const std::string unknown = "trip count is unknown";
  expect_declined(changed({{"slice_0 < 4U", "slice_0 < _S2.k_0"}}), unknown, "slice_0 < _S2");
  expect_declined(changed({{"slice_0 < 4U", "slice_0 < 4U && _S4 > 0U"}}), unknown, "&& _S4");
  expect_declined(changed({{counter_seed, "uint slice_0 = _S4;"}}), unknown, "slice_0 = _S4");
  expect_declined(changed({{counter_seed, "uint slice_0;"}}), unknown, "slice_0 < 4U");
  expect_declined(changed({{counter_seed, "uint slice_0;\nif(_S4 > 0U) { slice_0 = 0U; }"}}),
                  unknown, "{ slice_0 = 0U; }");
  expect_declined(changed({{counter_seed, ""}, after(left_binding, counter_seed)}), unknown,
                  counter_seed);
  expect_declined(changed({{"slice_0 = slice_1;", ""}}), unknown, "slice_0 < 4U");
  expect_declined(changed({{"slice_0 + 1U", "slice_0 - 1U"}}), "wraps", "slice_0 < 4U");
  expect_declined(changed({{loop_header, "for(;;) { // no test\n"}}), unknown, "no test");
  for (const std::string jump : {"break", "continue", "return"}) {
    expect_declined(changed({before(left_update, "if(_S4 > 99U) " + jump + ";")}), unknown, "99U");
  }
  expect_declined(changed({before(left_update, "switch(_S4) { case 99U: continue; }")}), unknown,
                  "99U");
}

TEST(MslDecline, ATripCountOverEightOrOfZero) {
  for (const std::string test : {"slice_0 < 9U", "slice_0 <= 8U", "slice_0 < 4096U"}) {
    expect_declined(changed({{"slice_0 < 4U", test}}), "trip count is over 8", test);
  }
  expect_declined(changed({{"slice_0 < 4U", "slice_0 < 0U"}}), "trip count is 0", "slice_0 < 0U");
}

TEST(MslDecline, ScratchOverTheBudget) {
  expect_declined(plain(), "scratch of 3072 bytes exceeds the budget of 3071", "right_1;", {3071});
  expect_declined(changed({{"half, int(512)", "half, int(4096)"}}),
                  "scratch of 10240 bytes exceeds the budget of 8192", "right_1;");
  const std::string vast = "array<array<array<float4, 0x7fffffff>, 0x7fffffff>, 0x40000000>";
  expect_declined(changed({after(left_binding, "threadgroup " + vast + " vast;")}),
                  "exceeds the budget", "vast", {SIZE_MAX});
}

TEST(MslDecline, APartOffASixteenByteBoundary) {
  expect_declined(changed({{"half, int(512)", "half, int(514)"}}),
                  "'right_1' would start at byte 1028 of the scratch, off a 16-byte boundary",
                  "right_1;");
}

TEST(MslDecline, APartWhoseSizeOrFormIsUnknown) {
  for (const char* line : {"threadgroup array<mystery, 4> odd;", "threadgroup array<half, N> odd;",
                           "threadgroup array<half, 0> odd;", "threadgroup long4 odd;"}) {
    expect_declined(changed({after(left_binding, line)}), "size of 'odd' is unknown", line);
  }
  expect_declined(changed({after(left_binding, "threadgroup half odd[8];")}), "brackets", "odd");
  for (const char* line : {"threadgroup float4 odd, even;", "{ threadgroup float4 odd; }",
                           "threadgroup float4 odd [[gnu::aligned(64)]];"}) {
    expect_declined(changed({after(left_binding, line)}), "declared alone", line);
  }
}

TEST(MslDecline, APragmaAnywhere) {
  for (const char* line : {"#pragma unroll(4)", "  #  pragma nounroll", "#/**/pragma unroll",
                           "_Pragma(\"unroll(2)\")", "#pragma clang diagnostic push"}) {
    for (const std::string& place : {loop_header, std::string("[[kernel]]")}) {
      expect_declined(changed({before(place, line)}), "has a pragma", line);
    }
  }
  expect_declined(changed({before(loop_header, "#pra\\\ngma unroll")}), "has a pragma", "#pra\\");
}

TEST(MslDecline, AThreadgroupSlotThatIsBound) {
  for (const std::string attribute : {"[[threadgroup(0)]]", "[[ threadgroup (1) ]]",
                                      "[ [maybe_unused, threadgroup/**/(0)] ]", ""}) {
    expect_declined(
        changed({{last_parameter, last_parameter + ",\nthreadgroup half* own " + attribute}}),
        "already binds a threadgroup slot", "half* own");
  }
}

TEST(MslDecline, NoMatrixLoad) {
  expect_declined(changed({{"simdgroup_load(result", "other_load(result"}}), "no matrix load",
                  "[[kernel]]");
  expect_declined("kernel void k(device float* x) { x[0] = 1; }", "no matrix load", "kernel");
  expect_declined("", "no matrix load", "");
}

TEST(MslDecline, ARepeatedDeclaration) {
  for (const std::string& line :
       {left_array, left_seed, left_step, std::string("uint device* weights_0;")}) {
    expect_declined(changed({after(line, line + " // again")}), "declared twice", "again");
  }
  expect_declined(changed({after(left_binding, "uint output_1;")}), "declared twice",
                  "uint output_1");
  expect_declined(changed({before("[[kernel]]", "struct Shape_0 { int x; };")}), "declared twice",
                  "int x;");
  expect_declined(plain() + "kernel void gemm() {}", "defined twice", "gemm() {}");
}

TEST(MslDecline, TwoKernelsWithMatrixLoops) {
  const std::string kernel = plain().substr(plain().find("[[kernel]]"));
  expect_declined(plain() + changed(kernel, {{"void gemm", "void second"}}), "a second kernel",
                  "void second");
}

TEST(MslDecline, AFieldThatMayPointElsewhere) {
  const std::string spare = "threadgroup array<half, int(512)> spare;";
  for (const char* line :
       {"kernelContext_1.left_0 = &spare;", "(&kernelContext_1)->left_0++;",
        "auto field = &kernelContext_1.left_0;", "kernelContext_1 = KernelContext_0();",
        "thread KernelContext_0* alias = &kernelContext_1;", "array<int, kernelContext_1> odd;"}) {
    expect_declined(changed({after(left_binding, spare), before(left_update, line)}), "ambiguous",
                    line);
  }
  for (const char* line : {"kernelContext_0->left_0 += 1;", "*kernelContext_0 = {};"}) {
    expect_declined(changed({before("return (kernelContext_0->", line)}), "ambiguous", line);
  }
  expect_declined(changed({{left_binding, "if(thread_0.x > 0U) " + left_binding}}), "one array",
                  "_S14 =");
}

TEST(MslDecline, AnAddressThatNoPointerCanWalk) {
  for (const std::string index :
       {"from_left_0 % 32U", "from_left_0 ^ 8U", "from_left_0 * _S4", "from_left_0 + weights_1[0]",
        "from_left_0 + min(_S4, 1U)", "uint(from_left_0 + 0.5f)", "from_left_0 + 8U / _S4",
        "from_left_0 + _S5++", "from_left_0 + (_S4 > 3U ? 8U : 0U)"}) {
    expect_declined(changed({{"(from_left_0)", "(" + index + ")"}}), "fixed step", "_S14 =");
  }
  expect_declined(changed({{"(from_left_0)", "(_S13)"}}), "same address in every trip", "_S14 =");
  expect_declined(changed({{left_base, "(threadgroup half*)&right_1[0]"}}), "not known to be",
                  "_S14 =");
  expect_declined(changed({{left_base, "(device half*)input_1"}}), "device memory", "_S14 =");
  expect_declined(changed({{left_seed, ""},
                           {loop_header, changed(loop_header, {{"(;;", "(" + left_seed + ";"}})}}),
                  "set it before the loop", "_S14 =");
}

TEST(MslDecline, APartOfAnIndexThatTheLoopChanges) {
  for (const char* line : {"thread_0.x++;", "thread_0[0] = 0U;", "thread_0 = group_0;"}) {
    expect_declined(
        changed({{"(from_left_0)", "(from_left_0 + thread_0.x)"}, before(left_update, line)}),
        "the loop changes 'thread_0'", line);
  }
}

TEST(MslDecline, ABaseThatMayMove) {
  const Change use = {left_address, "base + from_left_0"};
  expect_declined(changed({use, after(left_seed, "threadgroup half* base = &left_1[0];"),
                           before(left_update, "base += 8;")}),
                  "written again", "base += 8");
  expect_declined(changed({use, after(left_seed, "threadgroup half* base = &left_1[_S5];")}),
                  "hoisted base", "half* base");
}

TEST(MslDecline, ALoadThatNoEditCanReach) {
  const std::string helper = "simdgroup_half8x8 tile(threadgroup half* p, uint i) { return " +
                             load_half + "(p + i, 32); }";
  expect_declined(
      changed({before("[[kernel]]", helper), before(left_step, "tile(&left_1[0], from_left_0);")}),
      "[ForceInline]", "tile(&left_1");
  expect_declined(changed({before(left_step, "auto load = &_slang_simdgroup_load<int, int>;")}),
                  "not plainly called", "auto load");
}

TEST(MslDecline, WhatCouldChangeTheMeaningOfTheText) {
  for (const char* line : {"#define from_left_1 from_right_1", "#if 0", "#include \"more.h\""}) {
    expect_declined(changed({before(left_update, line)}), "what the text means", line);
  }
  for (const char* line : {"goto done;", "[&] { from_left_0++; }();", "from_left_0 xor_eq 8U;",
                           "uint(from_left_0);", "decltype(left_1) copy;", "_S5 = __LINE__;"}) {
    expect_declined(changed({before(left_update, line)}), "cannot parse", line);
  }
  expect_declined(changed({before("[[kernel]]", "typedef float half;")}), "ambiguous", "typedef");
}

}  // namespace
}  // namespace tessel::msl::test
