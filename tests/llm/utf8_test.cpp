#include "llm/utf8.hpp"

#include <gtest/gtest.h>

namespace llm::test {
namespace {

TEST(Utf8, ACharacterComesOutWithItsLastByte) {
  Utf8Stream stream;
  for (const std::string character : {"a", "é", "\u0800", "\ud7ff", "世", "🙂", "\U0010ffff"}) {
    for (std::size_t i = 0; i < character.size(); ++i) {
      EXPECT_EQ(stream.push(character.substr(i, 1)), i + 1 == character.size() ? character : "");
    }
  }
  EXPECT_EQ(stream.finish(), "");
}

TEST(Utf8, WhatCanBeNoCharacterIsReplaced) {
  Utf8Stream stream;
  EXPECT_EQ(stream.push("a\x80z\xff"), "a\uFFFDz\uFFFD");
  EXPECT_EQ(stream.push("x\xe4\xb8"), "x");
  EXPECT_EQ(stream.push("y\xf0\x9f"), "\uFFFDy");
  EXPECT_EQ(stream.finish(), "\uFFFD");
  EXPECT_EQ(stream.push("z"), "z");
}

TEST(Utf8, OverlongFormsSurrogatesAndCutCharactersAreInvalid) {
  EXPECT_EQ(valid_prefix(""), 0U);
  EXPECT_EQ(valid_prefix("aé世🙂"), 10U);
  for (const char* bad : {"\xc0\x80", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf", "\xed\xa0\x80",
                          "\xf4\x90\x80\x80", "\xf5\x80\x80\x80", "\xe4\xb8", "\xbf"}) {
    EXPECT_EQ(valid_prefix(std::string("é") + bad), 2U) << testing::PrintToString(bad);
  }
}

}  // namespace
}  // namespace llm::test
