#include "trainers/vision/trained_pixels.h"

#include <gtest/gtest.h>

#include "models/io/json.h"

namespace lockstep {
namespace {

TEST(TrainedPixelsTest, GivesBackTheFlags) {
  EXPECT_EQ(PixelFlagsText(
                TrainedPixels(RequireJson(R"({"pixel_range": [-1.5, 3000], "bands": [4, 3, 2]})"))),
            "--pixel_range=-1.5,3000 --bands=4,3,2");
  EXPECT_EQ(PixelFlagsText(TrainedPixels(Value())), "");
}

}  // namespace
}  // namespace lockstep
