#include "trainers/data/image/augment/view.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

#include "models/vision/image_size.h"
#include "testing/support/images.h"
#include "testing/support/instruction_sets.h"

namespace lockstep {
namespace {

View Draw(const ViewRecipe& recipe, Size source, int side, int key = 0) {
  KeyedRandom random(RandomUse::kAugmentation, {key});
  return DrawView(recipe, source, Size::Square(side), random);
}

TEST(ViewTest, TheEvaluationViewKeepsTheCentre) {
  const View view = Draw({}, {500, 375}, 224);
  EXPECT_EQ(view.geometry.resized, (Size{341, 256}));
  EXPECT_EQ(view.geometry.window, (Rect{58, 16, 224, 224}));
  EXPECT_TRUE(view.steps.empty());
  EXPECT_EQ(Draw({}, {32, 32}, 32).geometry.resized, (Size{32, 32}));
}

TEST(ViewTest, AStripFallsBackToACentreCrop) {
  EXPECT_EQ(Draw(MocoV2Views()[0], {1000, 30}, 32).geometry.crop, (Rect{480, 0, 40, 30}));
}

TEST(ViewTest, EveryInstructionSetRendersTheSameBytesAtAnySize) {
  const std::vector<ViewRecipe> recipes = {ByolViews()[0], ByolViews()[1], ByolPaperViews()[0], {}};
  std::vector<uint8_t> first;
  OnEachInstructionSet([&] {
    ViewRenderer renderer;
    std::vector<uint8_t> all;
    for (int key = 0; key < 200; ++key) {
      const RgbxImage image = CoordinateImage({1 + key * 7 % 90, 1 + key * 13 % 70});
      const int side = 1 + key % 45;
      std::vector<uint8_t> rgb(3 * side * side);
      renderer.Render(image, Draw(recipes[key % 4], image.size(), side, key), rgb.data());
      all.insert(all.end(), rgb.begin(), rgb.end());
    }
    if (first.empty()) first = all;
    EXPECT_TRUE(all == first);
  });
}

TEST(ViewTest, QuarterTurnsGiveAllEightPosesAndAVerticalFlipFour) {
  RgbxImage image;
  image.Reset({2, 2});
  for (int pixel = 0; pixel < 4; ++pixel)
    std::fill_n(image.row(pixel / 2) + pixel % 2 * RgbxImage::kPixelBytes, 3, pixel);
  const auto poses = [&](const ViewOverrides& overrides) {
    std::vector<ViewRecipe> views = {{.random_crop = true, .min_crop_area = 1}};
    overrides.ApplyTo(views);
    std::set<int> seen;
    ViewRenderer renderer;
    for (int seed = 0; seed < 200; ++seed) {
      KeyedRandom random(RandomUse::kAugmentation, {seed});
      std::array<uint8_t, 12 + kSlackBytes> rgb{};
      renderer.Render(image, DrawView(views[0], image.size(), {2, 2}, random), rgb.data());
      seen.insert(1000 * rgb[0] + 100 * rgb[3] + 10 * rgb[6] + rgb[9]);
    }
    return seen;
  };
  EXPECT_EQ(poses({}), (std::set{123, 1032}));
  EXPECT_EQ(poses({.vertical_flip = true}), (std::set{123, 1032, 2301, 3210}));
  EXPECT_EQ(poses({.quarter_turns = true}),
            (std::set{123, 213, 1032, 1302, 2031, 2301, 3120, 3210}));
}

TEST(ViewTest, LocalCropsFollowTheImageSizeInWholePatches) {
  std::vector<ViewRecipe> views = DinoViews();
  ViewOverrides{.min_crop_area = 0.9}.ApplyTo(views);
  EXPECT_EQ(std::pair(views[1].min_crop_area, views[2].min_crop_area), std::pair(0.9, 0.05));
  EXPECT_EQ(views[1].SizeIn({224, 224}, 16), Size::Square(224));
  EXPECT_EQ(views[9].SizeIn({448, 224}, 16), (Size{192, 96}));
  EXPECT_EQ(views[9].SizeIn({224, 224}, 14), Size::Square(98));
}

TEST(ViewTest, SquashedCropsReachBothEndsOfAWideImage) {
  int left = 1000, right = 0;
  for (int key = 0; key < 50; ++key) {
    const Rect crop =
        Draw({.random_crop = true, .min_crop_area = 0.5, .resize = ResizeMode::kSquash},
             {1000, 100}, 32, key)
            .geometry.crop;
    EXPECT_GT(crop.width, 600);
    left = std::min(left, crop.x);
    right = std::max(right, crop.x + crop.width);
  }
  EXPECT_LT(left, 10);
  EXPECT_GT(right, 990);
}

TEST(ViewTest, PaddingCentresTheWholeImageOnItsBorder) {
  RgbxImage image;
  image.Reset({3, 1});
  std::fill_n(image.row(0), image.row_bytes(), 200);
  std::vector<uint8_t> rgb(27), expected(27, 7);
  std::fill_n(&expected[9], 9, 200);
  ViewRenderer().Render(
      image, Draw({.resize = ResizeMode::kPad, .border = {7, 7, 7}}, image.size(), 3), rgb.data());
  EXPECT_EQ(rgb, expected);
}

}  // namespace
}  // namespace lockstep
