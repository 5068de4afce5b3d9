#include "trainers/text/predict/windows.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

namespace lockstep {
namespace {

using testing::ElementsAre;

// Each byte that is not a space is a token.
int64_t Letters(std::string_view text) { return std::ssize(text) - std::ranges::count(text, ' '); }

TEST(WindowsTest, EndBetweenWordsAndOverlap) {
  EXPECT_THAT(SplitIntoWindows(" a b ", 2, 1, Letters), ElementsAre(" a b "));
  EXPECT_THAT(SplitIntoWindows("a b c d e f g", 4, 2, Letters),
              ElementsAre("a b c d", "c d e f", "e f g"));
  EXPECT_THAT(SplitIntoWindows("a b c d e", 2, 0, Letters), ElementsAre("a b", "c d", "e"));
}

TEST(WindowsTest, EachReachesSomethingNew) {
  EXPECT_THAT(SplitIntoWindows("a b c toolong d", 3, 2, Letters),
              ElementsAre("a b c", "toolong", "d"));
}

TEST(WindowsTest, ALongWordIsCutBetweenCharacters) {
  std::string text;
  for (int i = 0; i < 20; ++i) text += "語";
  const auto windows = SplitIntoWindows(text, 31, 0, Letters);
  EXPECT_THAT(windows, ElementsAre(text.substr(0, 30), text.substr(30)));
}

}  // namespace
}  // namespace lockstep
