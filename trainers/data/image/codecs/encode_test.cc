#include "trainers/data/image/codecs/encode.h"

#include <gtest/gtest.h>

#include "trainers/data/image/codecs/decode.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

TEST(EncodeTest, APngKeepsEveryByte) {
  const std::vector<uint8_t> rgb = {1, 2, 3, 250, 251, 252};
  RgbxImage image;
  DecodeImage(EncodePng(rgb.data(), {1, 2}), image);
  EXPECT_EQ(image.size(), (Size{1, 2}));
  EXPECT_EQ(image.row(1)[2], 252);
}

TEST(EncodeTest, AnyPartOfAJpegDecodesAsInTheWhole) {
  constexpr Size kSize{141, 103};
  KeyedRandom random(RandomUse::kDemoData, {});
  std::vector<uint8_t> rgb(kSize.area() * 3);
  for (uint8_t& byte : rgb) byte = random.Below(256);
  const std::string jpeg = EncodeJpeg(rgb.data(), kSize, 90);
  RgbxImage whole;
  DecodeImage(jpeg, whole);
  for (int trial = 0; trial < 300; ++trial) {
    const auto below = [&](int limit) { return static_cast<int>(random.Below(limit)); };
    Rect part{below(kSize.width), below(kSize.height)};
    part.width = 1 + below(kSize.width - part.x);
    part.height = 1 + below(kSize.height - part.y);
    RgbxImage image;
    DecodeImage(jpeg, image, [&](Size) { return part; });
    for (int y = part.y; y < part.y + part.height; ++y) {
      ASSERT_TRUE(std::equal(image.row(y) + 4 * part.x, image.row(y) + 4 * (part.x + part.width),
                             whole.row(y) + 4 * part.x));
    }
  }
}

}  // namespace
}  // namespace lockstep
