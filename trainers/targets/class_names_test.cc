#include "trainers/targets/class_names.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(ClassNamesTest, NamesThatLookAlikeOrMissingGetAWarning) {
  EXPECT_EQ(ClassWarnings({"Café", "cafe\u0301", "1", "1.0", "N/A", "other", "other."}).size(), 4);
  EXPECT_EQ(ClassWarnings({"lost card", "lost_card", "lost-card"}).size(), 2);
  EXPECT_TRUE(ClassWarnings({"-1", "1", "10", "a", "b"}).empty());
}

}  // namespace
}  // namespace lockstep
