// Control flow, calls, variables and the rest of what a kernel needs in order to run.
#include <filesystem>
#include <sstream>

#include "ptx/emulator/kernels.hpp"
#include "support/files.hpp"

namespace tessel::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Emulator, RunsIrreducibleLoops) {
  const Snippet kernel{
      R"(mov.u32 r1, 0; mov.u32 r2, tid; and.b32 r3, tid, 1; setp.ne.u32 p0, r3, 0; @p0 bra odd;
    even: add.u32 r1, r1, 10; setp.eq.u32 p0, r2, 0; @p0 bra done; sub.u32 r2, r2, 1;
    odd: add.u32 r1, r1, 1; sub.u32 r2, r2, 1; bra even;
    done: activemask.b32 r4; setp.eq.u32 p1, r4, -1; @p1 st.u32 [own], r1;)"};
  EXPECT_EQ(kernel.run(), words_from(32, [](unsigned t) { return 10 + t / 2 * 11 + t % 2; }));
}

TEST(Emulator, ASpinLockWithinAWarpFinishes) {
  for (const bool check : {false, true}) {
    const Snippet kernel{
        R"(spin: atom.acquire.gpu.cas.b32 r1, [out], 0, 1; setp.ne.u32 p0, r1, 0; @p0 bra spin;
      ld.u32 r2, [out+4]; add.u32 r2, r2, 1; st.u32 [out+4], r2; st.release.gpu.u32 [out], 0;)",
        70,
        3,
        "",
        check,
        2};
    EXPECT_THAT(kernel.run(), ElementsAre(0, 210));
  }
}

TEST(Emulator, BlocksMayWaitForLaterOnes) {
  const Snippet kernel{R"(red.add.u32 [out], 1;
    wait: ld.volatile.u32 r1, [out]; setp.lt.u32 p0, r1, 400; @p0 bra wait; red.add.u32 [out+4], 1;)",
                       4,
                       100,
                       "",
                       false,
                       2};
  EXPECT_THAT(kernel.run(), ElementsAre(400, 400));
}

TEST(Emulator, LanesMeetAtDifferentShuffles) {
  const Snippet kernel{R"(setp.lt.u32 p0, tid, 16; add.u32 r2, tid, 100; @p0 bra low;
    shfl.sync.bfly.b32 r1, r2, 16, 31, -1; st.u32 [own], r1; ret;
    low: shfl.sync.bfly.b32 r3, tid, 16, 31, -1; st.u32 [own], r3;)"};
  EXPECT_EQ(kernel.run(), words_from(32, [](unsigned t) { return t < 16 ? t + 116 : t - 16; }));
}

const std::string fibonacci =
    ".func (.param .b32 result) fib(.param .b32 given) { .local .u32 kept; .reg .b32 n, v; .reg "
    ".pred p; "
    "ld.param.b32 n, [given]; st.param.b32 [result], n; setp.lt.u32 p, n, 2; @p ret; "
    "{ .param .b32 in; .param .b32 back; sub.u32 v, n, 1; st.param.b32 [in], v; call (back), fib, "
    "(in); "
    "ld.param.b32 v, [back]; st.local.u32 [kept], v; sub.u32 v, n, 2; st.param.b32 [in], v; call "
    "(back), fib, (in); "
    "ld.param.b32 v, [back]; } ld.local.u32 n, [kept]; add.u32 v, v, n; st.param.b32 [result], v; "
    "ret; } ";

TEST(Emulator, RecursesToADepthForEachLane) {
  const Snippet kernel{R"(.param .b32 x; .param .b32 y; st.param.b32 [x], tid; call (y), fib, (x);
    ld.param.b32 r1, [y]; st.u32 [own], r1;)",
                       9, 1, fibonacci};
  EXPECT_THAT(kernel.run(), ElementsAre(0, 1, 1, 2, 3, 5, 8, 13, 21));
}

TEST(Emulator, CallsThroughPointersAndBranchesThroughTables) {
  const Snippet kernel{
      R"(and.b32 r1, tid, 1; mov.u64 a0, table; mad.wide.u32 a0, r1, 8, a0; ld.global.u64 a1, [a0];
    shape: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (r2), a1, (tid), shape;
    ways: .branchtargets plain, more; shr.u32 r1, tid, 1; brx.idx r1, ways;
    more: add.u32 r2, r2, 1000; plain: st.u32 [own], r2;)",
      4, 1,
      ".func (.reg .b32 y) next(.reg .b32 x) { add.u32 y, x, 1; } .func (.reg .b32 y) tenfold(.reg "
      ".b32 x) { mul.lo.u32 y, x, 10; } "
      ".global .u64 table[2] = {next, tenfold};"};
  EXPECT_THAT(kernel.run(), ElementsAre(1, 10, 1003, 1030));
}

TEST(Emulator, StopsEndlessRecursionAndEndlessLoops) {
  Snippet{"call f;", 1, 1, ".func f() { call f; }"}.fault(Kind::stack_overflow);
  Snippet{"again: bra again;"}.fault(Kind::step_limit, {"100,000", "k.ptx:10"},
                                     {.step_limit = 100'000});
  Snippet{"again: ld.volatile.u32 r1, [out]; bra again;"}.fault(Kind::step_limit, {"deadlock"},
                                                                {.step_limit = 9999});
}

TEST(Emulator, VariablesHaveTheirInitialValuesAndKeepNewOnes) {
  const Snippet kernel{
      R"(ld.global.u64 a0, [pointer]; ld.u32 r1, [a0]; ld.const.f32 r2, [scales+4]; cvt.rzi.u32.f32 r2, r2;
    ld.global.u32 r3, grid[5]; atom.global.add.u32 r4, [counter], 1; st.v4.u32 [out], {r1, r2, r3, r4};)",
      1, 1,
      ".global .u32 grid[2][3] = {{1, 2}, {4, 5, 2 * 3}}; .const .f32 scales[] = {0.5, "
      "0f41200000}; "
      ".global .u64 pointer = generic(grid) + 12; .global .u32 counter;"};
  ptx::Emulator emulator(ptx::load(kernel.text()));
  Words out(4);
  emulator.run("k", {}, {out});
  emulator.variable("grid")[20] = std::byte{9};
  emulator.run("k", {}, {out});
  EXPECT_THAT(out, ElementsAre(4, 10, 9, 1));
  EXPECT_THAT([&] { emulator.variable("k"); }, ThrowsMessage<ArgumentError>(HasSubstr("\"k\"")));
}

TEST(Emulator, GenericAddressesReachEverySpace) {
  const Snippet kernel{R"(.local .u32 slot; cvta.local.u64 a0, slot; st.u32 [a0], tid;
    cvta.shared.u64 a1, extra; mad.wide.u32 a1, tid, 4, a1; ld.local.u32 r1, [slot]; st.u32 [a1], r1;
    cvta.to.shared.u64 a2, a1; ld.shared.u32 r2, [a2];
    isspacep.shared p0, a1; isspacep.global p1, a0; @p0 add.u32 r2, r2, 100; @!p1 st.u32 [own], r2;)",
                       3, 1, ".extern .shared .align 4 .b8 extra[];"};
  EXPECT_THAT(kernel.run({.shared_bytes = 12}), ElementsAre(100, 101, 102));
  kernel.fault(Kind::out_of_bounds, {"byte 8 of dynamic shared memory, which has 8"},
               {.shared_bytes = 8});
}

TEST(Emulator, NamedBarriersPairProducersWithConsumers) {
  const Snippet kernel{
      R"(setp.ge.u32 p0, tid, 64; @p0 ret; setp.lt.u32 p0, tid, 32; @p0 bra consume;
    st.shared.u32 [mine], tid; bar.arrive 3, 64; ret;
    consume: bar.sync 3, 64; ld.shared.u32 r1, [mine+128]; setp.lt.u32 p1, tid, 5;
    bar.red.popc.u32 r2, 4, 32, p1; add.u32 r1, r1, r2; st.u32 [own], r1;)",
      96,
      1,
      "",
      true,
      32};
  EXPECT_EQ(kernel.run(), words_from(32, [](unsigned t) { return t + 37; }));
}

TEST(Emulator, AWarpThatArrivesAndExitsCountsOnce) {
  const Snippet kernel{
      "st.shared.u32 [mine], tid; setp.lt.u32 p0, tid, 32; @p0 bar.arrive 1, 96; @p0 ret;"
      "bar.sync 1, 96; ld.shared.u32 r1, [tile+380]; st.u32 [own], r1;",
      96};
  EXPECT_EQ(kernel.run(), words_from(96, [](unsigned i) { return i < 32 ? 0 : 95; }));
}

TEST(Emulator, FindsExtremesOfThreeFloatsAndOfAWarp) {
  const auto result_of = [](const std::string& instruction) {
    std::string text =
        Snippet{"cvt.rn.f32.u32 r1, tid; sub.f32 r1, r1, 20.0; mov.b32 r2, 0f7FC00000;" +
                instruction + "st.u32 [own], r3;"}
            .text();
    text.replace(0, text.find(".address_size"), ".version 8.8 .target sm_100a ");
    std::vector<float> out(32);
    ptx::Emulator(ptx::load(text)).run("k", {.block = {32}}, {out});
    return out[0];
  };
  EXPECT_EQ(result_of("max.f32 r3, r1, r2, 3.0;"), 3);
  EXPECT_EQ(result_of("min.abs.f32 r3, r1, -5.0, 9.0;"), 5);
  EXPECT_THAT(result_of("min.NaN.f32 r3, r1, 1.0, r2;"), testing::IsNan());
  EXPECT_EQ(result_of("redux.sync.max.f32 r3, r1, -1;"), 11);
  EXPECT_EQ(result_of("redux.sync.min.f32 r3, r1, -1;"), -20);
  EXPECT_EQ(result_of("redux.sync.max.abs.f32 r3, r1, -1;"), 20);
  EXPECT_EQ(result_of("bra over; st.bulk [own], 8, 0; over: mov.f32 r3, 1.0;"), 1);
}

TEST(Emulator, HasTheScratchSpaceOfCooperativeGroups) {
  const Snippet kernel{
      "mov.u32 r1, %reserved_smem_offset_1; red.shared.and.b32 [r1], 0; bar.sync 0;"
      "red.shared.add.u32 [r1], 1; bar.sync 0; ld.shared.u32 r2, [r1]; st.u32 [own], r2;",
      64, 2};
  EXPECT_THAT(kernel.run(), Each(64));
}

TEST(Emulator, InitialisesPairsOfHalves) {
  EXPECT_THAT(
      (Snippet{"ld.u32 r1, [pair]; st.u32 [own], r1;", 1, 1, ".global .f16x2 pair = {1.0, -2.0};"}
           .run()),
      Each(0xc0003c00));
}

TEST(Emulator, AnAsynchronousCopyLandsWhenItIsAwaited) {
  const std::string start = R"(add.u32 r1, tid, 0x700; st.u32 [own], r1;
    cp.async.ca.shared.global [mine], [own], 4; cp.async.commit_group;
    cp.async.ca.shared.global [mine+128], [own], 4, 1; cp.async.commit_group;)";
  const std::string end =
      "ld.shared.u32 r2, [mine]; ld.shared.u32 r3, [mine+128]; sub.u32 r2, r2, r3; st.u32 [own], "
      "r2;";
  EXPECT_THAT(Snippet{start + "cp.async.wait_all;" + end}.run(), Each(0x700));
  Snippet{start + "cp.async.wait_group 1;" + end}.fault(Kind::unwritten_read, {"byte 128 of tile"});
}

TEST(Emulator, MultipliesMatricesThroughWmma) {
  const Snippet kernel{R"(.reg .b32 f<16>; .reg .b16 h;
    cvt.rn.f16.u32 h, tid; mov.u32 r2, tile; mad.lo.u32 r2, tid, 16, r2; mov.b32 r3, 0x3c003c00;
    st.shared.v4.b16 [r2], {h, h, h, h}; st.shared.v2.b32 [r2+8], {r3, r3}; bar.sync 0;
    wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {f0, f1, f2, f3, f4, f5, f6, f7}, [tile];
    wmma.load.b.sync.aligned.row.m16n16k16.shared.f16 {f8, f9, f10, f11, f12, f13, f14, f15}, [tile], 16;
    wmma.load.c.sync.aligned.col.m16n16k16.f32 {r0, r1, r2, r3, r4, r5, r6, r7}, [out];
    wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32 {r0, r1, r2, r3, r4, r5, r6, r7},
        {f0, f1, f2, f3, f4, f5, f6, f7}, {f8, f9, f10, f11, f12, f13, f14, f15}, {r0, r1, r2, r3, r4, r5, r6, r7};
    wmma.store.d.sync.aligned.col.m16n16k16.f32 [out], {r0, r1, r2, r3, r4, r5, r6, r7};)",
                       32,
                       1,
                       "",
                       true,
                       256};
  const auto at = [](unsigned row, unsigned column) {
    return column % 8 < 4 ? 2 * row + column / 8 : 1;
  };
  EXPECT_EQ(kernel.run(), words_from(256, [&](unsigned i) {
              unsigned sum = 0;
              for (unsigned k = 0; k < 16; ++k) sum += at(i % 16, k) * at(k, i / 16);
              return std::bit_cast<std::uint32_t>(static_cast<float>(sum));
            }));
}

std::string text_variable(const std::string& name, std::string_view text) {
  std::string declaration = ".global .b8 " + name + "[] = {";
  for (const char next : text) declaration += std::to_string(next) + ", ";
  return declaration + "0}; ";
}

TEST(Emulator, PrintsAndAsserts) {
  const std::string declarations =
      ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a); "
      ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, "
      ".param .b64 e); " +
      text_variable("format", "%03d|%-5.2f|%llx|%.2s|%%|%n\n") + text_variable("word", "x > 0");
  std::string printed;
  const Snippet prints{
      R"(.local .align 8 .b8 list[32]; cvta.global.u64 a0, format; cvta.local.u64 a1, list; cvta.global.u64 a2, word;
    st.u32 [a1], tid; st.f64 [a1+8], 0.5; st.u64 [a1+16], 0xffffffffff; st.u64 [a1+24], a2;
    call (r1), vprintf, (a0, a1); st.u32 [own], r1;)",
      2, 1, declarations};
  EXPECT_THAT(prints.run({.print = [&](std::string_view text) { printed += text; }}), Each(4));
  EXPECT_EQ(printed, "000|0.50 |ffffffffff|x |%|%n\n001|0.50 |ffffffffff|x |%|%n\n");
  Snippet{
      "cvta.global.u64 a0, word; setp.eq.u32 p0, tid, 3; @p0 call __assertfail, (a0, a0, 77, a0, "
      "1);",
      9, 1, declarations}
      .fault(Kind::assertion, {"`x > 0`", ":77", "thread (3, 0, 0)"});
}

TEST(Emulator, RefusesWhatItLacksByName) {
  Snippet{"vadd4.u32.u32.u32 r1, r1, r1, r1;"}.fault(Kind::unsupported, {"vadd4.u32.u32.u32"});
  Snippet{"multimem.st.b32 [own], r1;"}.fault(Kind::unsupported, {"multimem.st"});
  Snippet{"call missing;", 1, 1, ".extern .func missing();"}.fault(Kind::unsupported, {"missing"});
  Snippet{"trap;"}.fault(Kind::trap);
}

TEST(Emulator, ChecksALaunchAgainstItsKernel) {
  ptx::Emulator emulator(ptx::load(R"(.version 8.0 .target sm_80 .address_size 64
    .entry k(.param .u8 small, .param .f32 scale, .param .align 8 .b8 pair[16], .param .u64 out) .maxntid 64 {
      .reg .b32 r<3>; .reg .b64 a; ld.param.u64 a, [out]; ld.param.s8 r0, [small]; ld.param.b32 r1, [scale];
      ld.param.b32 r2, [pair+8]; st.v4.b32 [a], {r0, r1, r2, 0}; })"));
  Words out(4);
  const auto pair = ptx::Argument::by_value(std::array<std::uint64_t, 2>{1, 2});
  emulator.run("k", {}, {-1, 2, pair, out});
  EXPECT_THAT(out, ElementsAre(~0U, 0x40000000, 2, 0));
  const auto refuses = [&](const char* name, const ptx::Launch& launch,
                           std::initializer_list<ptx::Argument> arguments, const char* text) {
    EXPECT_THAT([&] { emulator.run(name, launch, arguments); },
                ThrowsMessage<Error>(HasSubstr(text)));
  };
  refuses("other", {}, {}, "it has k");
  refuses("k", {}, {1}, "takes 4 arguments, not 1");
  refuses("k", {}, {256, 2, pair, out}, "small, a .u8");
  refuses("k", {}, {0.5, 2, pair, out}, "a float");
  refuses("k", {}, {1, out, pair, out}, "a buffer");
  refuses("k", {}, {1, 2, 3, out}, "array of 16 bytes");
  refuses("k", {}, {1, 2, pair, std::as_const(out)}, "read-only");
  refuses("k", {.block = {65}}, {1, 2, pair, out}, ".maxntid 64");
  refuses("k", {.block = {1025}}, {1, 2, pair, out}, "1,024");
  refuses("k", {.shared_bytes = 1 << 20}, {1, 2, pair, out}, "232,448");
}

TEST(Emulator, GivesTheWordsOfTheReportedCases) {
  const char* shared = std::getenv("TESSEL_SHARED");
  if (shared == nullptr) GTEST_SKIP() << "TESSEL_SHARED names no folder of PTX";
  const auto folder = std::filesystem::path(shared) / "ptx/cases";
  ASSERT_FALSE(std::filesystem::is_empty(folder));
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string text = contents_of(entry.path());
    const std::size_t first = text.find("words:") + 6;
    std::istringstream listed(text.substr(first, text.find('\n', first) - first));
    Words expected;
    for (std::string word; listed >> word;)
      expected.push_back(static_cast<std::uint32_t>(std::stoul(word, nullptr, 0)));
    Words out(expected.size());
    std::vector<ptx::Argument> arguments = {out};
    if (text.find("24 zero bytes") != text.npos)
      arguments.push_back(ptx::Argument::by_value(std::array<char, 24>{}));
    ptx::Emulator(ptx::load(text)).run("k", {.check = true}, arguments);
    EXPECT_EQ(out, expected) << entry.path();
  }
}

}  // namespace
}  // namespace tessel::test
