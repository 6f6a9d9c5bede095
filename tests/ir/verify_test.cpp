// The verifier, and the printer through which it shows what it refuses.
#include "ir/verify.hpp"

#include <gmock/gmock.h>

#include <tessel/support/error.hpp>

#include "ir/builder.hpp"
#include "ir/print.hpp"

namespace tessel::ir {
namespace {

using testing::HasSubstr;

/// A valid kernel with a loop, a branch and an access of each kind.
struct Sample {
  Sample() {
    function.interface.block = {64, 1, 1};
    function.interface.add_memory({.alignment = 4, .slot = 5, .contents = nullptr});
    Builder builder(function);
    Node* count = builder.make(Op::parameter, i32, {}, 6);
    const LoopBounds bounds{count, builder.constant(i32, 0), builder.constant(i32, 2),
                            builder.boolean(true)};
    const auto add_element = [&](Node* index, const Values& carried) -> Values {
      Node* address = builder.make(Op::offset, Type::address_in(0), {builder.base(0), index},
                                   encode(Stride{4, 0}));
      Node* load = builder.make(Op::load, f32, {address}, encode(Access{4}));
      sum = builder.binary(Op::fsub, carried[0], load);
      builder.break_if(builder.binary(Op::flt, sum, load), {load});
      return {sum};
    };
    Node* total = builder.counted_loop(bounds, true, {builder.constant(f32, 0)}, add_element)[0];
    loop = function.body().nodes.back();
    const auto write = [&]() -> Values {
      builder.make(Op::store, none, {builder.base(0), total}, encode(Access{4}));
      return {};
    };
    builder.branch(builder.binary(Op::ult, builder.make(Op::thread_id, i32, {}), count), write,
                   [] { return Values(); });
  }

  void append(Op op, Type type, Operands operands) {
    function.body().nodes.push_back(function.new_node(op, type, operands));
  }
  Node* zero(Type type) { return function.constant(type, 0); }

  Function function{Interface()};
  Node* sum = nullptr;
  Node* loop = nullptr;
};

TEST(Printer, ShowsMemoriesRegionsAndAttributes) {
  EXPECT_EQ(to_string(Sample().function), R"(kernel, block 64 x 1 x 1, warp 1 {
  memory0: global at slot5, align 4, alias group 0
  %1: f32 = for %2 from slot6 to 0 by 2, signed, down if true carrying (%3) from (0.0) {
    %4: address = offset memory0, %2 [4 bytes]
    %5: f32 = load %4 [align 4]
    %6: f32 = fsub %3, %5
    %7: i1 = flt %6, %5
    break_if %7, %5
    yield %6
  }
  %8: i1 = ult thread_id.x, slot6
  if %8 {
    store memory0, %1 [align 4]
  }
}
)");
}

TEST(Verifier, NamesWhatIsWrong) {
  const std::pair<const char*, void (*)(Sample&)> faults[] = {
      {"add of type i32 is ill",
       [](Sample& s) { s.append(Op::add, i32, {s.zero(i32), s.zero(i64)}); }},
      {"mul of type i8 is ill", [](Sample& s) { s.append(Op::mul, i8, {s.zero(i8), s.zero(i8)}); }},
      {"sqrt of type f32 is ill", [](Sample& s) { s.append(Op::sqrt, f32, {}); }},
      {"zext of type i32 is ill", [](Sample& s) { s.append(Op::zext, i32, {s.zero(i64)}); }},
      {"bitcast of type f64 is ill", [](Sample& s) { s.append(Op::bitcast, f64, {s.zero(i32)}); }},
      {"load of type i32 is ill", [](Sample& s) { s.append(Op::load, i32, {s.zero(i64)}); }},
      {"check of type none is ill", [](Sample& s) { s.append(Op::check, none, {s.zero(i32)}); }},
      {"variable of type i32 is ill",
       [](Sample& s) { s.append(Op::variable, i32, {s.zero(i32)}); }},
      {"not visible", [](Sample& s) { s.append(Op::fneg, f32, {s.sum}); }},
      {"not visible", [](Sample& s) { std::ranges::reverse(s.function.body().nodes); }},
      {"does not match a loop", [](Sample& s) { s.append(Op::break_if, none, {s.zero(i1)}); }},
      {"yields other types", [](Sample& s) { s.loop->body().yields.assign({s.zero(f64)}); }},
      {"carries other types", [](Sample& s) { s.loop->structure->carried[0]->type = i32; }},
      {"bounds of the wrong types", [](Sample& s) { s.loop->structure->index->type = i64; }}};
  EXPECT_NO_THROW(verify(Sample().function));
  for (const auto& [message, spoil] : faults) {
    Sample sample;
    spoil(sample);
    EXPECT_THAT([&] { verify(sample.function); },
                testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace tessel::ir
