#include "trainers/targets/class_names.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(ClassNamesTest, NamesThatLookAlikeOrMissingGetAWarning) {
  EXPECT_EQ(ClassWarnings({"Café", "cafe\u0301", "1", "1.0", "N/A", "other", "other."}).size(), 4);
  EXPECT_EQ(ClassWarnings({"lost card", "lost_card", "lost-card"}).size(), 2);
  EXPECT_TRUE(ClassWarnings({"-1", "1", "10", "a", "b"}).empty());
}

TEST(ClassNamesTest, JoinedLabelsAreRefusedAndNamesThatShareWordsAreNot) {
  EXPECT_INPUT_ERROR(RefuseJoinedLabels({"billing", "bug", "billing#bug"}),
                     "--label_separator='#'");
  EXPECT_INPUT_ERROR(RefuseJoinedLabels({"miner", "rust", "miner rust"}), "'miner rust'");
  EXPECT_INPUT_ERROR(RefuseJoinedLabels({"a,b", "b,c"}), "--label_separator=','");
  EXPECT_NO_THROW(RefuseJoinedLabels({"dog", "hot dog", "dog sled", "card|lost", "card|late", "C#",
                                      "C++", "C", "maillot", "maillot, tank suit"}));
}

}  // namespace
}  // namespace lockstep
