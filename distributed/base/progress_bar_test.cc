#include "distributed/base/progress_bar.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(ProgressBarTest, JudgesTheTimeLeftByThisStartAndFitsAnyWidth) {
  ProgressBar bar("", 100, 40);
  bar.Advance(10);
  bar.Describe("epoch 1/2", "loss 7");
  EXPECT_EQ(bar.Text(48, 800), "epoch 1/2  50% [#####.....] loss 7  1:06:40 left");
  for (int columns = 0; columns < 200; ++columns)
    EXPECT_LE(std::ssize(bar.Text(columns, 1e12)), columns);
  EXPECT_EQ(ProgressBar("listing", 0, 7).Text(80, 1), "listing: 7");
}

}  // namespace
}  // namespace lockstep
