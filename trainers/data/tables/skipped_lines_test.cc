#include "trainers/data/tables/skipped_lines.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(SkippedLinesTest, CountsAllAndQuotesTheFirst) {
  SkippedLines skipped;
  EXPECT_EQ(skipped.Warning(), "");
  skipped.Add(7, "Total");
  skipped.Add(1, "My data");
  EXPECT_EQ(skipped.Warning(),
            "has 2 lines that are no rows, and are passed over: the first is line 1, 'My data'");
}

}  // namespace
}  // namespace lockstep
