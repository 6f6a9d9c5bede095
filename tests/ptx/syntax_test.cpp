#include <gmock/gmock.h>

#include <bit>
#include <random>

#include <tessel/ptx/summary.hpp>
#include <tessel/ptx/syntax.hpp>
#include <tessel/ptx/walk.hpp>

#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

// In the standard form.
const std::string sample = R"(// A module with one of everything.
.version 9.0
.target sm_90a, texmode_independent
.address_size 64
.file 1 "a b.cu", 17, 42

.visible .global .attribute(.managed) .align 8 .u32 table[][2] = {{1, -2}, {0x1F, 017}};
.const .u64 pointer = generic(table)+4;
.global .u8 low[1] = {0xFF(table)};
.global .f64 real = 1.5 * (2.0+1e+30);
.global .samplerref sampler = {filter_mode = nearest};
.shared .align 16 .b8 tile[100];
.extern .shared .align 4 .b8 rest[];
.extern .func stop()
.noreturn;

.func (.reg .b32 out) sum(
  .param .align 8 .b8 numbers[]
)
{
  ld.shared.b32 out, [tile+-4];
  ret;
}
.func (.reg .b32 out) total(
  .param .align 8 .b8 numbers[]
);
.alias total, sum;

.visible .entry k(
  .param .u64 .ptr .global .align 16 p,
  .param .align 4 .b8 pitch[8000]
)
.maxntid 256, 1, 1
{
  .reg .b32 %r<99>, plain;  // trailing
  .reg .pred %p<2>;
  .reg .b64 %rd;
  .shared .b16 own[3];
  .local .b32 stack[4];
  .loc 1 2 3
  .loc 1 4 5, function_name name+1, inlined_at 1 2 3
  shape: .callprototype (.reg .b32 _) _ (.param .align 8 .b8 _[]);
  table2: .branchtargets top, end;
top:
  .pragma "nounroll";
  /* two
     lines */
  ld.param::entry.u64 %rd, [p];
  mov.u32 plain, rest;
  @!%p0 shfl.sync.up.b32 %r1|%p1, plain, (.u64)1 < 2 ? 3U : ~4, 0b11, -1;
  {
    .param .align 8 .b8 list[16];
    call (%r2), sum, (list);
    call (%r2), %rd, (list), shape;
  }
  brx.idx %r2, table2;
end:
  ret;
}
.section .debug_str
{
name:
  .b8 107, 0
  .b32 .debug_str+1
}
)";

std::string errors_of(const std::string& text) {
  const Parsed parsed = parse(text, "a.ptx");
  return to_string(parsed.errors, *parsed.module.source);
}

std::string formatted(const std::string& text) {
  EXPECT_EQ(errors_of(text), "");
  return to_string(parse(text).module);
}

std::string repeated(const std::string& piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

Expression operand(const std::string& text) {
  return parse("mov " + text + ";").module.statements.at(0).as<Instruction>()->operands.at(0);
}

TEST(PtxSyntax, PrintsTheStandardFormAsItIs) { EXPECT_EQ(to_string(load(sample)), sample); }

TEST(PtxSyntax, ReadsAFragmentWithUndeclaredNames) {
  const Module module = parse("@!p ld.global .v2/**/.f32 {a,b},[c+-4];").module;
  const Instruction& load = *module.statements.at(1).as<Instruction>();
  EXPECT_EQ(load.opcode.view(), "ld.global.v2.f32");
  EXPECT_TRUE(load.guard->is_negated);
  EXPECT_EQ(load.operands[0].as<Vector>()->items.size(), 2U);
  const Binary& sum = *load.operands[1].as<Address>()->parts[0].as<Binary>();
  EXPECT_EQ(sum.right.as<Unary>()->op, UnaryOperator::minus);
  EXPECT_EQ(module.source->position(sum.right.span.begin).column, 36U);
}

TEST(PtxSyntax, KeepsCommentsWhereverTheyStand) {
  const std::string once = formatted(
      ".func f(.reg .b32 a, // one\n.reg .b32 b) { // two\nadd.u32 a, /*3*/ a, b; /*4*/ // 5\n}");
  EXPECT_EQ(once,
            "// one\n.func f(\n  .reg .b32 a,\n  .reg .b32 b\n)\n{  // two\n  /*3*/\n"
            "  add.u32 a, a, b;  /*4*/  // 5\n}\n");
  EXPECT_EQ(formatted(once), once);
}

TEST(PtxSyntax, ReadsFilesAsTheyAreSaved) {
  std::string crlf;
  for (const char c : sample) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(formatted(crlf), sample);
  std::erase(crlf, '\n');
  EXPECT_EQ(formatted(crlf), sample);
  EXPECT_EQ(formatted("\xEF\xBB\xBF" + sample), sample);
  EXPECT_EQ(formatted(sample + '\0'), sample);
  const std::string bytes = "// \xFF\0\x01 \xC3\xA9\n/* \0\x80 */\nret;\n"s;
  EXPECT_EQ(formatted(bytes), bytes);
}

TEST(PtxSyntax, ReportsSeveralErrorsWithTheirPlaces) {
  EXPECT_EQ(errors_of("add a, , b;\nret;\n\tmov a, 09;\nmov a, b\nret;"),
            "a.ptx:1:8: error: expected an operand, but found ','\nadd a, , b;\n       ^\n"
            "a.ptx:3:9: error: '09' is not a number\n\tmov a, 09;\n\t       ^\n"
            "a.ptx:4:9: error: expected ';', but found 'ret'\nmov a, b\n        ^\n");
}

TEST(PtxSyntax, NamesTheCauseOfBadInput) {
  EXPECT_THAT(errors_of("\xFF\xFE.\0v\0"s), HasSubstr("1:1: error: unexpected byte 0xFF"));
  EXPECT_THAT(errors_of("ret; /* a"), HasSubstr("1:6: error: this comment has no end"));
  EXPECT_THAT(errors_of(".pragma \"a\nret;"), HasSubstr("1:9: error: this string has no end"));
  EXPECT_THAT(errors_of(".entry k() {\nret;\n"), HasSubstr("1:12: error: the text ends before"));
  EXPECT_THAT(errors_of("mov.b64 a, 92233720368547758080;"), HasSubstr("does not fit 64 bits"));
  EXPECT_EQ(parse(repeated("a b c;\n", 1000)).errors.size(), max_errors);
}

TEST(PtxSyntax, RefusesAModuleThatEndsInsideAFunction) {
  for (std::size_t size = sample.find(".entry k"); size < sample.find("}\n.section"); ++size) {
    EXPECT_THROW(load(sample.substr(0, size)), InvalidModule) << size;
  }
}

TEST(PtxSyntax, FormatsWhateverStillParsesAfterDamage) {
  std::minstd_rand random;
  for (int round = 0; round < 3000; ++round) {
    std::string text = sample;
    text.replace(random() % text.size(), random() % 4, sample, random() % sample.size(),
                 random() % 6);
    const Parsed parsed = parse(text);
    check(parsed.module);
    check(*parsed.module.source);
    summarize(parsed.module);
    if (!parsed.errors.empty()) continue;
    const std::string once = to_string(parsed.module);
    ASSERT_EQ(formatted(once), once) << text;
  }
}

TEST(PtxSyntax, LimitsNesting) {
  for (const std::string piece : {"(", "{", "[", "-", "1+", "1?1:", "a(", "(.s64)"}) {
    EXPECT_THAT(errors_of("mov a, " + repeated(piece, 100000) + "1;"),
                HasSubstr("may nest only 1000 levels"))
        << piece;
  }
  EXPECT_THAT(errors_of(repeated("{", 100000)), HasSubstr("may nest only"));
  EXPECT_THAT(errors_of(repeated(".func f{", 100000)), HasSubstr("may nest only"));
  EXPECT_THAT(
      errors_of("mov " + repeated("(", 400) + "1" + repeated(repeated("+1", 400) + ")", 400)),
      HasSubstr("may nest only"));

  const Expression chain = operand(repeated("1+", max_nesting) + "1");
  EXPECT_EQ(std::get<Integer>(*evaluate(chain)).bits, max_nesting + 1);
  EXPECT_EQ(to_string(chain).size(), 2 * max_nesting + 1);
  EXPECT_EQ(errors_of(repeated("{", max_nesting) + repeated("}", max_nesting)), "");
}

TEST(PtxConstants, FollowTheRulesOfTheIsa) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"1+2*3", 7},  {"-8>>1", -4}, {"-8/3", -2},    {"-1<0", 1},        {"-1<0U", 0},
      {"~0>>63", 1}, {"7 % 4", 3},  {"WARP_SZ", 32}, {"1.5<2.0?4:5", 4}, {"(.s64)~0>>63", -1}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(static_cast<std::int64_t>(std::get<Integer>(*evaluate(operand(text))).bits), value)
        << text;
  }
  EXPECT_EQ(std::get<Integer>(*evaluate(operand("18446744073709551619"))).bits, 3);
  EXPECT_EQ(std::bit_cast<double>(std::get<Float>(*evaluate(operand("-.5e1/2."))).bits), -2.5);
  for (const char* text : {"1/0", "1 % 0", "a+1", "1+1.0"})
    EXPECT_FALSE(evaluate(operand(text))) << text;
}

TEST(PtxWalk, EditsATree) {
  Module module = parse(".func f() { { ld.u32 a, [a+4]; } mov.u32 b, 2*a; }").module;
  for_each_statement(module.statements, [](Statement& statement) {
    for_each_expression(statement, [](Expression& each) {
      if (each.as<Identifier>() != nullptr && each.as<Identifier>()->name == "a")
        each = operand("x-1");
    });
  });
  EXPECT_EQ(to_string(module),
            ".func f()\n{\n  {\n    ld.u32 x - 1, [x - 1+4];\n  }\n  mov.u32 b, 2 * (x - 1);\n}\n");
}

TEST(PtxSummary, CountsWhatAKernelReaches) {
  const FunctionSummary kernel = summarize(load(sample)).at(1);
  EXPECT_EQ(kernel.name, "k");
  EXPECT_EQ(kernel.parameters.at(1).bytes, 8000U);
  EXPECT_EQ(kernel.registers.at(Type::b32), 100U);
  EXPECT_EQ(kernel.shared_bytes, 106U);
  EXPECT_TRUE(kernel.uses_dynamic_shared);
  EXPECT_EQ(kernel.local_bytes, 16U);
  EXPECT_EQ(kernel.instructions.at("call"), 2U);
}

}  // namespace
}  // namespace tessel::ptx
