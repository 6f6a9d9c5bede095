// Files as people save them, and text that is no shader at all.

#include "msl/shaders.hpp"

namespace tessel::msl::test {
namespace {

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

TEST(MslText, TheFormOfAFileIsKeptAndChangesNothing) {
  const std::vector<Change> forms[] = {
      {{"\n", "\r\n"}},
      {{"\n", "\r"}},
      {{"    ", "\t"}},
      {{"#include <metal_stdlib>", "\xEF\xBB\xBF#include <metal_stdlib>"}},
      {{"#line 9 \"gemm_q8_0.slang\"", "# 9 \"C:\\\\Jos\xE9\\\\a // b.slang\" /* \n */"}},
      {{"uint _S13", "/* caf\xC3\xA9 */ // caf\xE9 \\\n from_left_0++;\nuint _S13"}},
      {{"from_left_1", "pr\xC3\xB3ximo"}, {"slice_0", "$"}, {"kernelContext_1", "c"}},
      {{"from_right_1", "from_\\\nright_1"}, {"break;", "bre\\ \r\nak\\\n;"}},
      {{"uint slice_0", "uint\xC2\xA0slice_0"}},
      {{"[[kernel]] void", "kernel void"}}};
  const std::string clean = generated(Gemm::q8_0);
  const std::string expected = optimize(clean).text;
  for (const std::vector<Change>& form : forms) {
    EXPECT_EQ(expect_rewritten(changed(clean, form)).text, changed(expected, form)) << form[0].to;
  }
  const auto unended = [](const std::string& text) { return text.substr(0, text.rfind('}') + 1); };
  EXPECT_EQ(expect_rewritten(unended(clean)).text, unended(expected));
}

TEST(MslText, SpacingChangesNothing) {
  const auto squeezed = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  const std::size_t kernel = plain().find("[[kernel]]");
  for (const Change& spacing : {Change{"\n", ""}, Change{" ", "\n\n"}, Change{"(", " ( "}}) {
    const std::string text = plain().substr(0, kernel) + changed(plain().substr(kernel), {spacing});
    EXPECT_EQ(squeezed(expect_rewritten(text).text), squeezed(optimize(plain()).text));
  }
}

TEST(MslText, ALineIsCountedInTheFileWhateverEndsIt) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = changed("#line 90\n// a \\\n b\n/*\n*/ @", {{"\n", end}});
    const Decline decline = optimize(text).decline;
    EXPECT_EQ(decline.line, 5U);
    EXPECT_EQ(decline.offset, text.size() - 1);
  }
}

TEST(MslText, WhatCannotBeReadIsNamed) {
  expect_declined(std::string("\xFF\xFE#\0i\0", 6), "UTF-16", "#");
  expect_declined(plain() + "/* open", "comment has no end", "open");
  expect_declined(plain() + "\"open\n\"", "quotation has no end", "open");
  expect_declined(changed({before(left_update, "// what?\?/")}), "trigraph", "what");
  expect_declined(changed({{left_update, "from_left_0\xE2\x80\x83++;"}}), "stray byte 0xE2", "++");
  expect_declined(plain().substr(0, plain().find(left_update)), "the end of the file", "slice_0 =");
}

TEST(MslText, DeepNestingIsDeclined) {
  constexpr std::size_t deep = 20'000;
  for (const char* opening : {"(",      "{",           "-",       "(int)", "f(",
                              "a[",     "a=",          "a?a:",    "a+",    "a,",
                              "if(a)",  "if(a);else ", "for(;;)", "do ",   "switch(a)",
                              "array<", "f<",          "sizeof(", "-int{", "(array<int,("}) {
    expect_declined(changed({before(left_update, repeated(opening, deep) + "a;")}),
                    "nests too deeply", opening);
  }
  expect_declined(changed({before(left_update, "a" + repeated(".a", deep) + ";")}),
                  "nests too deeply", ".a.a");
}

TEST(MslText, LongChainsOfTemporariesAreFollowedOnceOrDeclined) {
  const auto with_chain = [](const std::string& link, int length) {
    std::string chain = "uint t0 = _S4;";
    for (int i = 0; i < length; ++i) {
      chain += changed("uint t" + std::to_string(i + 1) + " = " + link + ";",
                       {{"T", "t" + std::to_string(i)}});
    }
    return changed({after(loop_header, chain),
                    {"(from_left_0)", "(from_left_0 + t" + std::to_string(length) + ")"}});
  };
  expect_rewritten(with_chain("T + T", 100));
  expect_declined(with_chain("T ^ T", 100), "too intricate", "uint t0");
  expect_declined(with_chain("T", 5000), "too intricate", "uint t0");
  expect_declined(changed({after(loop_header, "uint own = own;"), {"(from_left_0)", "(own)"}}),
                  "too intricate", "uint own");
}

}  // namespace
}  // namespace tessel::msl::test
