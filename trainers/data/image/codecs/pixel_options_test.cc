#include "trainers/data/image/codecs/pixel_options.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

RgbxImage ImageOf(const std::vector<uint8_t>& rgbx) {
  RgbxImage image;
  image.Reset({static_cast<int>(rgbx.size() / 4), 1});
  std::ranges::copy(rgbx, image.row(0));
  return image;
}

std::vector<uint8_t> Applied(const PixelOptions& options) {
  RgbxImage image = ImageOf({10, 20, 200, 0});
  ApplyToBytes(options, image);
  return {image.row(0), image.row(0) + 3};
}

TEST(PixelOptionsTest, BytesTakeBandsAndOnlyARangeOfBytes) {
  EXPECT_EQ(Applied({.bands = {3, 2, 1}}), (std::vector<uint8_t>{200, 20, 10}));
  EXPECT_EQ(Applied({.bands = {2}}), (std::vector<uint8_t>{20, 20, 20}));
  EXPECT_EQ(Applied({.pixel_range = {{10, 61}}}), (std::vector<uint8_t>{0, 50, 255}));
  EXPECT_EQ(Applied({.pixel_range = {{0, 4095}}}), (std::vector<uint8_t>{10, 20, 200}));
  EXPECT_INPUT_ERROR(Applied({.bands = {4, 3, 2}}), "band 4, and it has 3");
  EXPECT_INPUT_ERROR(PixelOptions().ChooseBands(13), "it has 13 bands; choose");
  EXPECT_EQ(PixelRange().ToByte(NAN), 0);
}

TEST(PixelOptionsTest, TellsImagesThatShowNothing) {
  EXPECT_TRUE(IsBlackOrFlat(ImageOf({0, 0, 0, 255, 15, 15, 15, 255})));
  EXPECT_TRUE(IsBlackOrFlat(ImageOf({128, 0, 255, 0, 130, 1, 255, 99})));
  EXPECT_FALSE(IsBlackOrFlat(ImageOf({0, 0, 0, 0, 0, 0, 60, 0})));
}

}  // namespace
}  // namespace lockstep
