// Modules that the checker takes, as ptxas does, though no compiler writes them.
#include <fmt/format.h>

#include "ptx/emulator/kernels.hpp"

namespace tessel::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string store = "st.u32 [own], r1;";

TEST(Oddities, ATypeWithNoMeaningIsNotTakenForTheInstructionsOwn) {
  Snippet{"red.pred.and.b64 [out], a0;"}.fault(Kind::unsupported, {"red.pred.and.b64"});
  Snippet{"min.pred.s32 r1, 2, 5;"}.fault(Kind::unsupported, {"min.pred.s32"});
  Snippet{
      "wmma.load.c.sync.aligned.row.m16n16k16.bf16.f32 {r0, r1, r2, r3, r4, r5, r6, r7}, [out];"}
      .fault(Kind::unsupported, {"bf16.f32"});
}

TEST(Oddities, OperandsOfAnUnusualShapeAreRefused) {
  for (const char* body : {
           ".reg .f16x2 pair; @pair ret;",
           "ld.u32 r1, [out.w];",
           "movmatrix.sync.aligned.m8n8.trans.b16 {r1, r2, r3}, r4;",
           ".reg .b128 q; atom.exch.b128 q, [out], 1;",
       }) {
    Snippet{body}.fault(Kind::unsupported, {"k.ptx:10"});
  }
  Snippet{"", 1, 1, ".global .f16x2 pair = {(), 1.0};"}.fault(Kind::unsupported, {"needs ()"});
}

TEST(Oddities, ASpecialRegisterGuardsByItsValue) {
  const std::string body =
      "mov.u32 r1, 0; @%is_explicit_cluster add.u32 r1, r1, 1;"
      "@!%is_explicit_cluster add.u32 r1, r1, 2;" +
      store;
  EXPECT_THAT(Snippet{body}.run(), Each(2));
  EXPECT_THAT((Snippet{body, 32, 1, "", true, 32, ".reqnctapercluster 1"}.run()), Each(1));
}

TEST(Oddities, NamesThatTheCheckerKeepsApartStayApart) {
  const std::string seven = ".func (.reg .b32 y) x() { mov.u32 y, 7; }";
  for (const auto& [before, body] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", ".reg .b32 _; _: mov.u32 r1, 7;"},
           {".global .b32 _; .func _() {}", "mov.u32 r1, 7;"},
           {".global .b32 x<2>;" + seven, "call (r1), x;"},
           {".func f() { .func x(); } .shared .b32 x[2];",
            "st.shared.u32 x[1], 7; bar.sync 0; ld.shared.u32 r1, [x+4];"},
           {".func f();", "{ .func k(); .alias k, f; } mov.u32 r1, 7;"},
       }) {
    EXPECT_THAT((Snippet{body + store, 32, 1, before}.run()), Each(7)) << before << body;
  }
}

TEST(Oddities, ASharedVariableLiesBelowTheAddressesOfOtherBlocks) {
  const auto aligned_to = [](unsigned bytes) {
    return Snippet{fmt::format(".shared .align {} .b32 far; st.shared.u32 [far], 1;", bytes), 1};
  };
  EXPECT_NO_THROW(aligned_to(1 << 23).run());
  EXPECT_THAT([&] { aligned_to(1 << 24).run(); },
              ThrowsMessage<ArgumentError>(HasSubstr("far has 4 bytes at offset 16,777,216")));
}

}  // namespace
}  // namespace tessel::test
