// The check of a result, on results that have been tampered with.
#include "msl/shaders.hpp"

namespace tessel::msl::test {
namespace {

const std::string step = "left_1_walk += 8;";

void expect_caught(const std::vector<Change>& changes, const std::string& reason,
                   const std::string& culprit) {
  expect_declined(changed(optimize(plain()).text, changes), reason, culprit);
}

TEST(MslVerify, EveryLoadReadsThroughAWalkedPointer) {
  for (const std::string& address : {left_address, std::string("left_1_walk + slice_0"),
                                     std::string("true ? &left_1[0] : left_1_walk")}) {
    expect_caught({{"(left_1_walk,", "(" + address + ","}}, "through a walked pointer", "_S14 =");
  }
  expect_caught({before(step, "for(;;) { " + load_half + "((device half*)input_1, 8); break; }")},
                "through a walked pointer", "device half");
}

TEST(MslVerify, APointerMovesOnceATripAsFarAsItsIndex) {
  for (const std::string& other : {std::string(), step + step, "if(_S4 > 3U) " + step}) {
    expect_caught({{step, other}}, "once a trip", "half* left_1_walk");
  }
  expect_caught({{step, ""}, after(loop_header, step)}, "after its loads", "half* left_1_walk");
  expect_caught({{step, "left_1_walk += 16;"}}, "as far as the index", "+= 16");
  expect_caught({{"from_left_0 + 8U", "from_left_0 + 16U"}}, "as far as the index", step);
  expect_caught({{"half*)(scratch + 0)", "half*)(scratch + 1024)"}}, "not seeded from a part",
                "half* left_1_walk");
}

TEST(MslVerify, ThePragmaGivesTheTripCount) {
  expect_caught({{"unroll(4)\nfor", "unroll(2)\nfor /* it */"}}, "lacks '#pragma unroll(4)'",
                "it */");
  expect_caught({{"#pragma unroll(4)\n", ""}}, "already binds a threadgroup slot", "[[kernel]]");
  expect_caught({before("for(;;)\n{\nif(i_0", "#pragma unroll(8)")}, "not that of a matrix loop",
                "unroll(8)");
}

TEST(MslVerify, AllThreadgroupMemoryIsLaidOutInTheScratch) {
  expect_caught({after(left_binding, "threadgroup float extra;")}, "not in the scratch", "extra");
  expect_caught({{"(scratch + 1024)", "(scratch + 1008)"}}, "should start at byte 1024",
                "& right_1");
  expect_caught({{"threadgroup(0)", "threadgroup(1)"}}, "at [[threadgroup(0)]]", "[[kernel]]");
  for (const char* line : {"scratch += 16;", "array<int, scratch + 1> odd;"}) {
    expect_caught({after(left_binding, line)}, "neither a part nor", line);
  }
  expect_declined(optimize(plain()).text, "exceeds the budget of 2048", "& right_1", {2048});
}

}  // namespace
}  // namespace tessel::msl::test
