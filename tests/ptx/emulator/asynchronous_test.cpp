// Mbarriers, bulk copies and clusters: what they do, and what is reported of them.
#include <fmt/format.h>

#include "ptx/emulator/kernels.hpp"

namespace tessel::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// It has `first` for thread 0, `rank`, and an mbarrier `gate` that all threads may use.
Snippet with_gate(unsigned count, const std::string& body, unsigned threads = 64,
                  unsigned blocks = 1) {
  return {
      fmt::format(".shared .b64 gate; .reg .pred first; .reg .b32 rank; setp.eq.u32 first, tid, 0;"
                  "mov.u32 rank, %cluster_ctarank; @first mbarrier.init.shared.b64 [gate], {};"
                  "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;"
                  "barrier.cluster.wait;\n{}",
                  count, body),
      threads,
      blocks,
      "",
      true,
      512,
      fmt::format(".reqnctapercluster {}", blocks)};
}

std::string wait_for(unsigned parity, const std::string& order = "") {
  return fmt::format(
      "{{ again: mbarrier.try_wait.parity{}.shared.b64 p3, [gate], {}; @!p3 bra again; }}", order,
      parity);
}

const std::string arrive = "mbarrier.arrive.shared.b64 _, [gate];";
const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
const std::string proxy = "fence.proxy.async;";

TEST(Mbarriers, OrderWhatComesBeforeAnArrival) {
  const auto kernel = [](const std::string& arrival, const std::string& wait) {
    return with_gate(64, "st.shared.u32 [mine], tid;" + arrival + wait +
                             "xor.b32 r1, mine, 128; ld.shared.u32 r1, [r1]; st.u32 [own], r1;");
  };
  EXPECT_EQ(kernel(arrive, wait_for(0)).run()[1], 33);
  EXPECT_EQ(kernel("mbarrier.arrive.shared.b64 a0, [gate];",
                   "again: mbarrier.test_wait.shared.b64 p0, [gate], a0; @!p0 bra again;")
                .run()[33],
            1);
  EXPECT_EQ(kernel(arrive, wait_for(0, ".relaxed.cta") + "fence.acq_rel.cta;").run()[1], 33);
  kernel(arrive, wait_for(0, ".relaxed.cta")).fault(Kind::race);
  kernel("mbarrier.arrive.relaxed.cta.shared.b64 _, [gate];", wait_for(0)).fault(Kind::race);
  kernel(arrive, wait_for(1)).fault(Kind::unwritten_read);
}

TEST(Mbarriers, CountArrivalsAndBytes) {
  const auto passes = [](const std::string& body) {
    return with_gate(3,
                     body +
                         "mbarrier.test_wait.parity.shared.b64 p0, [gate], 0;"
                         "selp.u32 r1, 1, 0, p0; st.u32 [own], r1;",
                     1)
               .run()[0] == 1;
  };
  const std::string two = "mbarrier.arrive.noComplete.shared.b64 a0, [gate], 2;";
  const std::string expects = "mbarrier.arrive.expect_tx.shared.b64 _, [gate], 48;";
  const std::string bytes = "mbarrier.complete_tx.shared.b64 [gate], 48;";
  EXPECT_FALSE(passes(two));
  EXPECT_TRUE(passes(two + arrive));
  EXPECT_FALSE(passes(two + expects));
  EXPECT_TRUE(passes(two + expects + bytes));
  EXPECT_TRUE(passes(bytes + two + expects));
  EXPECT_FALSE(passes("mbarrier.expect_tx.shared.b64 [gate], 16;" + two + arrive));
  EXPECT_FALSE(passes(two + "mbarrier.arrive_drop.shared.b64 _, [gate];" + arrive + arrive));
  EXPECT_EQ(with_gate(3, two + "mbarrier.pending_count.b64 r1, a0; st.u32 [own], r1;", 1).run()[0],
            3);
  with_gate(2, two, 1).fault(Kind::illegal_operand, {".noComplete"});
  with_gate(1, expects + arrive, 1).fault(Kind::illegal_operand, {"lacks only 0, and 48 bytes"});
  with_gate(0, "").fault(Kind::illegal_operand, {"from 1 to"});
}

TEST(Mbarriers, MustBeValid) {
  const std::string ends = "@first mbarrier.inval.shared.b64 [gate];";
  with_gate(1, ends + arrive, 1).fault(Kind::illegal_operand, {"has not been initialised"});
  with_gate(1, "st.shared.u32 [gate], 0;" + arrive, 1)
      .fault(Kind::illegal_operand, {"overwritten"});
  Snippet{
      "setp.eq.u32 p0, tid, 0; @p0 mbarrier.init.shared.b64 [tile], 64;"
      "mbarrier.arrive.shared.b64 _, [tile];",
      64}
      .fault(Kind::race);
  EXPECT_NO_THROW(with_gate(64, arrive + wait_for(0) + "bar.sync 0;" + ends).run());
}

TEST(Mbarriers, AWaitThatCannotEndIsADeadlock) {
  for (const bool check : {true, false}) {
    Snippet kernel = with_gate(65, arrive + wait_for(0));
    kernel.check = check;
    kernel.fault(Kind::deadlock, {"k.ptx:11", "byte 0 of gate", "lacks 1 arrivals and 0 bytes"},
                 {.step_limit = 100'000});
  }
  EXPECT_NO_THROW(
      with_gate(1,
                "mov.u32 r1, 0; next: mbarrier.test_wait.parity.shared.b64 p0, [gate], 0;"
                "add.u32 r1, r1, 1; setp.lt.u32 p0, r1, 1000; @p0 bra next;")
          .run());
}

TEST(Mbarriers, TakeOverSmallCopies) {
  const auto kernel = [](unsigned count, const std::string& handing, const std::string& wait) {
    return with_gate(count, "st.u32 [own], tid; cp.async.ca.shared.global [mine], [own], 4;" +
                                handing + wait +
                                "ld.shared.u32 r1, [tile+160]; st.u32 [own+256], r1;");
  };
  const std::string counts = "cp.async.mbarrier.arrive.noinc.shared.b64 [gate];";
  EXPECT_EQ(kernel(64, counts, wait_for(0)).run()[64], 40);
  EXPECT_EQ(
      kernel(64, "cp.async.mbarrier.arrive.shared.b64 [gate];" + arrive, wait_for(0)).run()[64],
      40);
  EXPECT_EQ(kernel(64, counts, "cp.async.wait_all; bar.sync 0;").run()[64], 40);
  kernel(64, counts, "bar.sync 0;").fault(Kind::race, {"asynchronous write"});
}

const std::string fill = "st.u32 [own], tid; bar.sync 0;";
const std::string expect = "@first mbarrier.arrive.expect_tx.shared.b64 _, [gate], 256;";
const std::string load =
    "@first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [out], 256, "
    "[gate];";
const std::string use = "ld.shared.u32 r1, [mine]; st.u32 [own+1024], r1;";

TEST(BulkCopies, ALoadLastsUntilItsPhase) {
  const std::string start = fill + expect + load;
  EXPECT_EQ(with_gate(1, start + wait_for(0) + use).run()[256 + 63], 63);
  EXPECT_NO_THROW(
      with_gate(1, start + "@!first bra on;" + wait_for(0) + "on: bar.sync 0;" + use).run());
  with_gate(1, start + "bar.sync 0;" + use).fault(Kind::race, {"after an asynchronous write"});
  with_gate(1, start + "bar.sync 0; st.u32 [own], 99;").fault(Kind::race, {"asynchronous read"});
  with_gate(1, start).fault(Kind::race, {"a block exits"});
  const std::string again = expect + load + wait_for(1);
  EXPECT_NO_THROW(with_gate(1, start + wait_for(0) + use + "bar.sync 0;" + again).run());
  with_gate(1, start + wait_for(0) + use + again).fault(Kind::race, {"this asynchronous write"});
}

TEST(BulkCopies, AStoreLastsUntilItsGroupIsAwaited) {
  const auto kernel = [](const std::string& before, const std::string& after,
                         const std::string& copy = "cp.async.bulk.global.shared::cta.bulk_group") {
    return with_gate(1, "st.shared.u32 [mine], tid;" + before + "@first " + copy +
                            " [out], [tile], 256; @first cp.async.bulk.commit_group;" + after);
  };
  const std::string ready = proxy + "bar.sync 1, 64;";
  const std::string read = "@first cp.async.bulk.wait_group.read 0; bar.sync 1, 64;";
  const std::string done = "@first cp.async.bulk.wait_group 0; bar.sync 1, 64;";
  const std::string reuse = "st.shared.u32 [mine], 99;";
  EXPECT_EQ(kernel(ready, read + reuse).run()[63], 63);
  EXPECT_EQ(kernel("bar.sync 0; @first " + proxy, done + "ld.u32 r1, [own];").run()[63], 63);
  kernel("bar.sync 0;", read).fault(Kind::race, {"no fence.proxy.async"});
  kernel("@first " + proxy + "bar.sync 0;", read).fault(Kind::race, {"no fence.proxy.async"});
  kernel("fence.proxy.async.global; bar.sync 0;", read).fault(Kind::race, {"no fence.proxy.async"});
  kernel(ready, "bar.sync 0;" + reuse).fault(Kind::race, {"asynchronous read"});
  kernel(ready, "cp.async.bulk.wait_group 1; bar.sync 0;" + reuse).fault(Kind::race);
  kernel(ready, read + "ld.u32 r1, [own];").fault(Kind::race, {"asynchronous write"});
  Snippet sum = kernel(ready, read, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32");
  sum.blocks = 3;
  EXPECT_EQ(sum.run()[63], 3 * 63);
}

TEST(BulkCopies, AreAlignedAndInBounds) {
  const auto copy = [](const std::string& operands) {
    return with_gate(1,
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes " +
                         operands + ", [gate];",
                     1);
  };
  copy("[tile+8], [out], 16").fault(Kind::misaligned);
  copy("[tile], [out+8], 16").fault(Kind::misaligned);
  copy("[tile], [out], 24").fault(Kind::misaligned, {"24 bytes"});
  copy("[tile], [out], 2064").fault(Kind::out_of_bounds, {"byte 2048 of argument 1"});
  copy("[tile+4080], [out], 32").fault(Kind::out_of_bounds, {"byte 4096 of tile"});
}

TEST(BulkCopies, AdviceChangesNothing) {
  EXPECT_EQ(
      with_gate(
          1, fill + expect +
                 "griddepcontrol.wait; createpolicy.fractional.L2::evict_first.b64 a0, 1.0; "
                 "prefetch.tensormap [out];"
                 "cp.async.bulk.prefetch.L2.global [out], 256; "
                 "cp.async.bulk.prefetch.tensor.1d.L2.global [out, {r0}];"
                 "@first "
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
                 "[tile], [out], 256, [gate], a0;" +
                 wait_for(0) + use)
          .run()[256 + 9],
      9);
}

TEST(Clusters, HaveTheirOwnRegisters) {
  const std::string text = R"(.version 8.0 .target sm_90 .address_size 64
    .entry k(.param .u64 p) .explicitcluster .reqnctapercluster 2, 3 {
      .reg .b32 r<8>; .reg .b64 a; ld.param.u64 a, [p]; mov.u32 r0, %ctaid.x; mov.u32 r1, %ctaid.y;
      mad.lo.u32 r0, r1, 4, r0; mad.wide.u32 a, r0, 32, a;
      mov.u32 r0, %clusterid.x; mov.u32 r1, %clusterid.y; mov.u32 r2, %cluster_ctaid.x;
      mov.u32 r3, %cluster_ctaid.y; mov.u32 r4, %cluster_ctarank; mov.u32 r5, %cluster_nctarank;
      mov.u32 r6, %nclusterid.y; mov.u32 r7, %cluster_nctaid.y;
      st.v4.u32 [a], {r0, r1, r2, r3}; st.v4.u32 [a+16], {r4, r5, r6, r7}; })";
  ptx::Emulator emulator(ptx::load(text));
  Words out(8 * 24);
  emulator.run("k", {.grid = {4, 6}}, {out});
  for (unsigned i = 0; i < 24; ++i) {
    const unsigned x = i % 4;
    const unsigned y = i / 4;
    EXPECT_THAT(std::span(out).subspan(8 * i, 8),
                testing::ElementsAre(x / 2, y / 3, x % 2, y % 3, y % 3 * 2 + x % 2, 6, 2, 3));
  }
  const auto ragged = [&] { emulator.run("k", {.grid = {4, 4}}, {out}); };
  EXPECT_THAT(ragged, ThrowsMessage<ArgumentError>(HasSubstr("not whole clusters of 2 x 3 x 1")));
}

TEST(Clusters, ShareTheirMemory) {
  const auto kernel = [](const std::string& before, const std::string& access,
                         const std::string& after) {
    return with_gate(
        1,
        "st.shared.u32 [mine], rank; xor.b32 r2, rank, 1; mapa.shared::cluster.u32 r3, mine, r2;" +
            before + access + "st.u32 [own], r1;" + after,
        32, 2);
  };
  const std::string reads = "ld.shared::cluster.u32 r1, [r3];";
  const Words others = kernel(meet, reads, meet).run();
  EXPECT_EQ(others[0], 1);
  EXPECT_EQ(others[32], 0);
  EXPECT_EQ(kernel(meet, "getctarank.shared::cluster.u32 r1, r3;", "").run(), others);
  EXPECT_EQ(
      kernel(meet,
             "cvt.u64.u32 a0, mine; cvta.shared.u64 a0, a0; mapa.u64 a0, a0, r2; ld.u32 r1, [a0];",
             "barrier.cluster.arrive.relaxed; barrier.cluster.wait;")
          .run(),
      others);
  EXPECT_EQ(
      kernel(meet, "st.shared::cluster.u32 [r3], rank;" + meet + "ld.shared.u32 r1, [mine];", "")
          .run(),
      others);
  const auto counted = [&](const std::string& scope) {
    return kernel(meet,
                  "mapa.shared::cluster.u32 r3, tile, 0; red" + scope +
                      ".shared::cluster.add.u32 [r3], 1;" + meet + reads,
                  meet);
  };
  EXPECT_EQ(counted(".cluster").run()[40], 64);
  counted(".cta").fault(Kind::race);
  kernel("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", reads, meet)
      .fault(Kind::race, {"of block ("});
  kernel(meet, "ld.shared.u32 r1, [r3];", meet).fault(Kind::out_of_bounds, {"for its own block"});
  kernel(meet, "mapa.shared::cluster.u32 r1, mine, 2;", "")
      .fault(Kind::illegal_operand, {"no rank 2"});
  EXPECT_THAT([&] { kernel(meet, reads, "").run(); }, ThrowsMessage<ptx::Fault>(HasSubstr("exit")));
}

TEST(Clusters, ABlockOutlivesItsVisitors) {
  // Whichever block runs first, the kernel is wrong.
  for (const std::string owner : {"0", "1"}) {
    const std::string visit = "setp.eq.u32 p0, rank, " + owner +
                              "; @p0 bra end; mapa.shared::cluster.u32 r1, mine, " + owner +
                              "; st.shared::cluster.u32 [r1], 1; end:";
    EXPECT_THAT([&] { with_gate(1, visit, 32, 2).run(); },
                ThrowsMessage<ptx::Fault>(HasSubstr("exit")));
    EXPECT_NO_THROW(with_gate(1, visit + meet, 32, 2).run());
  }
  with_gate(1, "barrier.cluster.wait;", 32, 2).fault(Kind::deadlock, {"of the cluster"});
  with_gate(1, "barrier.cluster.arrive; barrier.cluster.arrive;").fault(Kind::illegal_operand);
}

TEST(Clusters, CopiesReachOtherBlocks) {
  const std::string start =
      "st.u32 [own], tid;" + proxy + "st.shared.u32 [mine+1024], tid;" + proxy + meet +
      "setp.eq.and.u32 p0, rank, 0, first; @p0 cp.async.bulk.shared::cluster.";
  const std::string cast =
      "global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [out], 256, [gate], ";
  const std::string rest = expect + wait_for(0) + use;
  const Words out = with_gate(1, start + cast + "3;" + rest, 64, 2).run();
  EXPECT_EQ(out[256 + 5], 5);
  EXPECT_EQ(out[256 + 64 + 5], 5);
  with_gate(1, start + cast + "1;" + rest, 64, 2)
      .fault(Kind::deadlock, {"0 arrivals and 256 bytes"});
  with_gate(1, start + cast + "7;" + rest, 64, 2).fault(Kind::illegal_operand, {"0x7"});
  EXPECT_EQ(
      with_gate(1,
                "mapa.shared::cluster.u32 r4, tile, 1; mapa.shared::cluster.u32 r5, gate, 1;" +
                    start +
                    "shared::cta.mbarrier::complete_tx::bytes [r4], [tile+1024], 256, [r5];"
                    "setp.eq.u32 p1, rank, 0; @p1 bra end;" +
                    rest + "end:" + meet,
                64, 2)
          .run()[256 + 64 + 5],
      5);
}

}  // namespace
}  // namespace tessel::test
