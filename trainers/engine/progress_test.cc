#include "trainers/engine/progress.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(ProgressTest, WritesTheOriginalsLine) {
  const Progress progress{.step = 2 * 1200 + 70,
                          .steps_per_epoch = 1200,
                          .seconds = {0.25, 12.5},
                          .data_seconds = {0, 0.0126},
                          .loss = {7.5, 10.25}};
  EXPECT_EQ(progress.LineWithAccuracy({3.125, 100}, {50, 6}),
            "Epoch: [2][  70/1200]\tTime  0.250 (12.500)\tData  0.000 ( 0.013)\t"
            "Loss 7.5000e+00 (1.0250e+01)\tAcc@1   3.12 (100.00)\tAcc@5  50.00 (  6.00)");
}

TEST(ProgressTest, AnEpochsLastUpdateBelongsToIt) {
  const Progress progress{.step = 20, .steps_per_epoch = 10};
  EXPECT_EQ(progress.epoch(), 1);
  EXPECT_EQ(progress.Position(), "[10/10]");
}

}  // namespace
}  // namespace lockstep
