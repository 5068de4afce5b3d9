#include "trainers/data/image/cached_images.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <string>
#include <vector>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {
namespace {

class Counted final : public ImageSource {
 public:
  int64_t size() const override { return 2; }
  const std::vector<std::string>& classes() const override { return classes_; }
  int64_t label(int64_t /*index*/) const override { return -1; }
  std::string name(int64_t /*index*/) const override { return ""; }
  int Read(int64_t /*index*/, RgbxImage& image, const Wanted& /*wanted*/) const override {
    ++reads;
    image.Reset({40, 20});
    std::iota(image.row(0), image.row(20), 0);
    return 1;
  }

  mutable int reads = 0;

 private:
  std::vector<std::string> classes_;
};

TEST(CachedImagesTest, AKeptImageIsDecodedOnceAndEqualsOneThatHadNoRoom) {
  const auto source = std::make_shared<Counted>();
  const auto cached = CacheImages(
      source, [](Size) { return Size{4, 2}; }, Interpolation::kBicubic, /*most_bytes=*/24);
  const auto reds = [&](int64_t index) {
    RgbxImage image;
    cached->Read(index, image, nullptr);
    std::vector<int> values;
    for (size_t pixel = 0; pixel < image.size().area(); ++pixel)
      values.push_back(image.row(0)[RgbxImage::kPixelBytes * pixel]);
    return values;
  };
  const std::vector<int> first = reds(0);
  EXPECT_EQ(first.size(), 8);
  EXPECT_EQ(reds(0), first);
  EXPECT_EQ(source->reads, 1);
  EXPECT_EQ(reds(1), first);
  EXPECT_EQ(reds(1), first);
  EXPECT_EQ(source->reads, 3);
}

}  // namespace

}  // namespace lockstep
