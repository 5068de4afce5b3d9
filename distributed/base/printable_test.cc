#include "distributed/base/printable.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(PrintableTest, KeepsOrdinaryText) {
  const std::string text = "café\t猫 C:\\images\\a.jpg 🐈";
  EXPECT_EQ(Printable(text), text);
}

TEST(PrintableTest, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\x1b]0;title\x07\nerror: fake\r"), R"(a\x1b]0;title\x07\nerror: fake\x0d)");
  EXPECT_EQ(Printable("\xc2\x9b\x7f"), R"(\xc2\x9b\x7f)");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
}

TEST(PrintableTest, NamesThatAreNotUtf8StayDifferent) {
  EXPECT_EQ(EscapeInvalidUtf8("\xea\xee\xf2\n"), "\\xea\\xee\\xf2\n");
  EXPECT_EQ(Printable("\xef\xb8\xf1"), R"(\xef\xb8\xf1)");
}

TEST(PrintableTest, AnExcerptEndsBetweenCharacters) {
  EXPECT_EQ(Excerpt("short"), "'short'");
  EXPECT_EQ(Excerpt(std::string(59, 'a') + "é"), "'" + std::string(59, 'a') + "...'");
}

}  // namespace
}  // namespace lockstep
