// What is rewritten, what it becomes, and that it computes the same.
#include "msl/shaders.hpp"
#include "stand_in/metal.hpp"

namespace tessel::msl::test {
namespace {

using testing::HasSubstr;

const std::string left_walk = "(left_1_walk, (ulong)(32U))";

std::string rewritten(const std::vector<Change>& changes) {
  return expect_rewritten(changed(changes)).text;
}

TEST(MslRewrite, ChangesOnlyWhatTheThreePropertiesNeed) {
  const std::string right = "&((*(((&kernelContext_1)->right_0)))[0])";
  const Result result = expect_rewritten(plain());
  EXPECT_EQ(result.kernel, "gemm");
  EXPECT_EQ(result.scratch_bytes, 3072U);
  EXPECT_EQ(
      result.text,
      changed({{last_parameter, last_parameter + ", threadgroup char* scratch [[threadgroup(0)]]"},
               {left_array,
                "array<half, int(512)> threadgroup& left_1 = "
                "*(array<half, int(512)> threadgroup*)(scratch + 0);"},
               {"threadgroup array<float, int(512)> right_1;",
                "array<float, int(512)> threadgroup& right_1 = "
                "*(array<float, int(512)> threadgroup*)(scratch + 1024);"},
               before(loop_header,
                      "threadgroup half* left_1_walk = "
                      "(threadgroup half*)(scratch + 0) + int(from_left_0);\n"
                      "threadgroup float* right_1_walk = "
                      "(threadgroup float*)(scratch + 1024) + int(from_right_0);\n"
                      "#pragma unroll(4)"),
               {left_address, "left_1_walk"},
               {right + " + (from_right_0)", "right_1_walk"},
               {right + " + (from_right_0 + 8U)", "right_1_walk + 8"},
               {"from_right_0 = from_right_1;",
                "from_right_0 = from_right_1;\nleft_1_walk += 8;\nright_1_walk += 128;"}}));
}

TEST(MslRewrite, GemmsComputeTheProductBeforeAndAfter) {
  if (!stand_in::has_compiler()) GTEST_SKIP() << "the stand-in cannot run shaders here";
  for (const Gemm gemm : all_gemms) {
    const Result result = expect_rewritten(generated(gemm));
    EXPECT_EQ(run(gemm, generated(gemm)), product(gemm));
    EXPECT_EQ(run(gemm, result.text, result.scratch_bytes), product(gemm));
    EXPECT_THAT([&] { run(gemm, result.text, result.scratch_bytes - 16); },
                testing::ThrowsMessage<stand_in::Finding>(
                    testing::HasSubstr("of threadgroup(0) is outside")));
  }
}

TEST(MslRewrite, OffsetsComeFromExtentsAndTypes) {
  const std::pair<std::string, std::size_t> parts[] = {{"array<uchar, 48>", 48},
                                                       {"array<half3, int(4)>", 32},
                                                       {"array<packed_half3, 8>", 48},
                                                       {"array<float3x3, 2>", 96},
                                                       {"array<vec<short, 2>, 0x10>", 64},
                                                       {"matrix<half, int(2), int(4)>", 16},
                                                       {"array<array<int, 4>, 3>", 48},
                                                       {"metal::array<ulong, wide * 2U>", 96},
                                                       {"array<Pair, 2>", 32},
                                                       {"Row", 64}};
  for (const auto& [type, bytes] : parts) {
    SCOPED_TRACE(type);
    const Result result = expect_rewritten(
        changed({before("[[kernel]]",
                        "struct Pair { char a; float2 b; }; constant uint wide = 6;\n"
                        "using Row = array<float, 16>;"),
                 before(left_array, "threadgroup " + type + " extra;")}));
    EXPECT_EQ(result.scratch_bytes, 3072 + bytes);
    EXPECT_THAT(result.text, HasSubstr("half*)(scratch + " + std::to_string(bytes) + ") + int("));
  }
}

TEST(MslRewrite, TheBytesToBindAreAMultipleOfSixteenAndMayFillTheBudget) {
  const std::string text = changed({{"float, int(512)", "float, int(513)"}});
  EXPECT_EQ(expect_rewritten(text, {3088}).scratch_bytes, 3088U);
  expect_declined(text, "scratch of 3088 bytes", "right_1;", {3076});
}

TEST(MslRewrite, ASeedIsNotRepeated) {
  for (const std::string seed :
       {"uint from_left_0 = _S13++;", "uint from_left_0 = (_S5 += 0U, _S13);",
        "uint from_left_0 = _S13, other = 1U;",
        "uint from_left_0; from_left_0 = _S13, _S13 = 1U;"}) {
    EXPECT_EQ(rewritten({{left_seed, seed}}), changed(rewritten({}), {{left_seed, seed}}));
  }
}

TEST(MslRewrite, ARespelledLoadGivesTheSameResult) {
  for (const std::string address :
       {"&((*(((&kernelContext_1)->left_0)))[int(0)])+(from_left_0)",
        "&(*kernelContext_1.left_0)[from_left_0]", "&left_1[0] + from_left_0",
        "from_left_0 + &left_1[0U]", "(&left_1[8] + from_left_0) - 8",
        "&(&left_1[0])[(ulong)from_left_0]", "(threadgroup half*)(&(*&left_1)[0]) + from_left_0",
        "&left_1[2U * from_left_0 + _S4 - (_S4 + from_left_0)]",
        "&left_1[0] /* , */ +\n#line 7\nfrom_left_0"}) {
    EXPECT_EQ(rewritten({{left_address, address}}), rewritten({})) << address;
  }
}

TEST(MslRewrite, AHoistedBaseOrIndexIsFollowed) {
  const std::pair<Change, std::string> cases[] = {
      {after(left_binding, "threadgroup half* base = " + left_base + ";"), "base + from_left_0"},
      {after(left_seed, "auto base = &left_1[8];"), "base + (from_left_0 - 8U)"},
      {after(left_seed, "auto whole = kernelContext_1.left_0;"), "&(*whole)[from_left_0]"},
      {after(left_seed, "threadgroup auto& whole = left_1;"), "&whole[from_left_0]"},
      {after(loop_header, "threadgroup half* row = &left_1[from_left_0];"), "row"},
      {after(loop_header, "uint far = from_left_0 + 64U;"), "&left_1[far - 64U]"}};
  for (const auto& [hoist, address] : cases) {
    EXPECT_THAT(rewritten({{left_address, address}, hoist}), HasSubstr(left_walk)) << address;
  }
}

TEST(MslRewrite, ALoadKeepsTheTypeOfItsPointer) {
  EXPECT_THAT(rewritten({{left_base, "(const threadgroup half*)&left_1[0]"}}),
              HasSubstr("threadgroup const half* left_1_walk"));
}

TEST(MslRewrite, ALoadIsKnownByWhatItCalls) {
  EXPECT_EQ(rewritten({{"_slang_simdgroup_load", "fetch"}}),
            changed(rewritten({}), {{"_slang_simdgroup_load", "fetch"}}));
  EXPECT_THAT(
      rewritten({before(left_step, "metal::simdgroup_load(_S14, &left_1[from_left_0], 32);")}),
      HasSubstr("simdgroup_load(_S14, left_1_walk, 32)"));
}

TEST(MslRewrite, ALoadAfterTheStepReadsAheadOfThePointer) {
  EXPECT_THAT(rewritten({after(left_update, load_half + "(&left_1[from_left_0], 8);")}),
              HasSubstr("(left_1_walk + 8, 8)"));
}

TEST(MslRewrite, TheLoopMayBeRespelled) {
  for (const std::string header : {"while (true) { if (slice_0 < 4U) {} else { break; }\n",
                                   "while(1) { if (slice_0 >= 4U) break;\n",
                                   "for (; true;) { if (!(4U > slice_0)) { break; }\n",
                                   "while (slice_0 != 4) {\n", "for (; slice_0 <= 12 / 4;) {\n"}) {
    EXPECT_THAT(rewritten({{loop_header, header}}), HasSubstr("#pragma unroll(4)\n" + header));
  }
  EXPECT_THAT(rewritten({{counter_seed, ""},
                         {loop_header, "for (int s = 9; s >= 0; s -= 2, from_left_0 += 8U) {\n"},
                         {"uint slice_1 = slice_0 + 1U;", ""},
                         {"slice_0 = slice_1;", ""},
                         {left_update, ""}}),
              testing::AllOf(HasSubstr("#pragma unroll(5)"), HasSubstr(left_walk)));
}

TEST(MslRewrite, TheStepMayBeRespelled) {
  for (const std::string step : {"from_left_0 += 8;", "(from_left_0) = 0x8 + from_left_0;",
                                 "from_left_0 = from_left_0 + uint(010);"}) {
    EXPECT_THAT(rewritten({{left_update, step}}), HasSubstr("left_1_walk += 8;")) << step;
  }
  EXPECT_THAT(rewritten({{left_update, "from_left_0--;"}}), HasSubstr("left_1_walk -= 1;"));
}

TEST(MslRewrite, ALoadAfterTheLoopKeepsItsIndex) {
  const std::string load = "from_left_0 = 8U; " + load_half + "(" + left_address + ", 32);";
  EXPECT_THAT(rewritten({before("uint _S19", "uint from_left_0; " + load)}), HasSubstr(load));
  // Within the outer loop, it makes that a matrix loop too.
  expect_declined(changed({before(after_loop, load)}), "trip count is unknown", "block_0 <");
}

TEST(MslRewrite, TheArraysAndIndicesMayBeUsedElsewhere) {
  for (const Change& use :
       {after(left_binding, "left_1[0] = half(sizeof(left_1));"),
        after(left_binding, "(void)(kernelContext_1.left_0);"),
        before(after_loop, "from_left_0 = 0U; from_left_0++;"),
        before(left_step, "_S13 = min(from_left_0, byte_at_0(from_left_0, &kernelContext_1));"),
        before(left_step, "{ uint from_left_0 = 0U; from_left_0++; }"),
        before(left_step, "switch(_S4) { case 1U: break; } for(;;) { break; }")}) {
    EXPECT_THAT(rewritten({use}), testing::AllOf(HasSubstr(use.to), HasSubstr(left_walk)));
  }
}

TEST(MslRewrite, ANameThatIsTakenIsAvoided) {
  const std::string text = rewritten(
      {after(left_binding, "uint scratch, scratch_2;"), after(loop_header, "uint left_1_walk;")});
  EXPECT_THAT(text, HasSubstr("char* scratch_3 [[threadgroup(0)]]"));
  EXPECT_THAT(text, HasSubstr("left_1_walk_2 += 8;"));
}

TEST(MslRewrite, OnlyRealSlotsAndPragmasCount) {
  EXPECT_THAT(
      rewritten({before("[[kernel]]", "[[max_total_threads_per_threadgroup(64)]]"),
                 before(loop_header, "// #pragma unroll\n/* [[threadgroup(0)]] _Pragma */")}),
      HasSubstr(left_walk));
}

TEST(MslRewrite, AnotherKernelIsLeftAlone) {
  const std::string other = "kernel void other() { threadgroup array<float, 9999> own; }\n";
  EXPECT_EQ(expect_rewritten(plain() + other).text, rewritten({}) + other);
}

TEST(MslRewrite, EveryMatrixLoopIsRewritten) {
  const std::string second = "slice_0 = 0U; while (slice_0 < 2U) { " + load_half +
                             "(&left_1[(thread_0.x / 32U + slice_0) * 16U], 8); ++slice_0; }";
  const std::string text = rewritten({before(after_loop, second)});
  EXPECT_THAT(text, HasSubstr("int(16U * (thread_0.x / 32U) + 16U * slice_0);\n#pragma unroll(2)"));
  EXPECT_THAT(text, HasSubstr("left_1_walk_2 += 16;"));
  EXPECT_THAT(text, HasSubstr(left_walk));
}

}  // namespace
}  // namespace tessel::msl::test
