#include "trainers/vision/as_trained.h"

#include <gtest/gtest.h>

#include "models/io/json.h"

namespace lockstep {
namespace {

TEST(AsTrainedTest, PixelsAreReadAsInTrainingUnlessTheUserSaysOtherwise) {
  const Value flags =
      RequireJson(R"({"exif_rotate": false, "pixel_range": [-1.5, 3000], "bands": [4, 3, 2]})");
  DataRequest unsaid;
  ReadPixelsAsTrained("m", flags, unsaid);
  EXPECT_FALSE(unsaid.pixels.exif_rotate);
  EXPECT_EQ(unsaid.pixels.pixel_range->low, -1.5);
  EXPECT_EQ(unsaid.pixels.bands, (std::vector{4, 3, 2}));

  DataRequest said{.pixels = {.bands = {1}}, .exif_rotate_was_given = true};
  ReadPixelsAsTrained("m", flags, said);
  EXPECT_TRUE(said.pixels.exif_rotate);
  EXPECT_EQ(said.pixels.bands, std::vector{1});
}

}  // namespace
}  // namespace lockstep
