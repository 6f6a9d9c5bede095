#include <gmock/gmock.h>

#include <bit>

#include <tessel/ptx/summary.hpp>
#include <tessel/ptx/syntax.hpp>
#include <tessel/ptx/walk.hpp>

#include "ptx/constants.hpp"
#include "ptx/sample.hpp"

namespace tessel::ptx {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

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

TEST(PtxSyntax, PrintsAnyAttributeWithItsParentheses) {
  const std::string text = ".global .attribute(.managed(1), .pragma, .unified(2, 3)) .b8 a;\n";
  EXPECT_EQ(formatted(text), text);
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

TEST(PtxSummary, CountsAVariableOnceInACircleOfCalls) {
  const std::vector<FunctionSummary> functions =
      summarize(parse(".func b(); .func a() { .shared .b8 x; call b; } .func c() {}"
                      ".func b() { .shared .b32 y; call a; call b; call c; }")
                    .module);
  EXPECT_EQ(functions.at(0).shared_bytes, 8U);
  EXPECT_EQ(functions.at(1).shared_bytes, 0U);
  EXPECT_EQ(functions.at(2).shared_bytes, 8U);
}

TEST(PtxSummary, AnAbsurdSizeDoesNotWrap) {
  const Module module = parse(".func f() { .local .b64 a[0x2000000000000000], b; }").module;
  EXPECT_EQ(summarize(module).at(0).local_bytes, ~std::uint64_t{0});
}

}  // namespace
}  // namespace tessel::ptx
