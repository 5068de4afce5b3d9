#include "models/vision/preprocessing.h"

#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

std::string Text(const Preprocessing& input) {
  return absl::StrCat(input.resized().Text(),
                      input.resize == ResizeMode::kSquash ? " squashed" : "",
                      input.bicubic ? " bicubic " : " bilinear ", input.image_size.Text(), " ",
                      input.normalization.std[0]);
}

std::string Read(const char* type, const char* json) {
  return Text(Preprocessing::FromTransformers(RequireJson(json), type));
}

TEST(PreprocessingTest, ReadsTransformersProcessors) {
  EXPECT_EQ(Read("vit", R"({"size": 224})"), "224 squashed bilinear 224 0.5");
  EXPECT_EQ(Read("resnet", R"({"size": 224, "crop_pct": 0.875, "image_std": [0.2, 0.3, 0.4]})"),
            "256 bicubic 224 0.2");
  EXPECT_EQ(Read("resnet", R"({"size": {"shortest_edge": 384}, "do_normalize": false})"),
            "384 squashed bicubic 384 1");
  EXPECT_EQ(
      Read("dinov2", R"({"size": {"shortest_edge": 256}, "image_mean": 0.5, "image_std": 0.25})"),
      "256 bicubic 224 0.25");
  EXPECT_INPUT_ERROR(Read("vit", R"({"resample": 1})"), "resample 1");
  EXPECT_EQ(Read("vit", R"({"size": {"height": 224, "width": 112}})"),
            "224x112 squashed bilinear 224x112 0.5");
  EXPECT_INPUT_ERROR(
      Read("vit",
           R"({"size": {"height": 224, "width": 112}, "do_center_crop": true, "crop_size": 100})"),
      "other proportions");
}

TEST(PreprocessingTest, SurvivesBothLibrariesFormats) {
  const Preprocessing timm = Preprocessing::FromTimm(RequireJson(R"({"crop_pct": 0.95})"));
  EXPECT_EQ(Text(timm), "235 bicubic 224 0.229");
  EXPECT_EQ(Text(timm.AtSize({64, 64})), "64 bicubic 64 0.229");
  for (int side = 1; side < 600; ++side) {
    const Preprocessing input = timm.AtSize({side, side});
    EXPECT_EQ(Text(Preprocessing::FromTimm(input.ToTimm())), Text(input));
    EXPECT_EQ(Text(Preprocessing::FromTransformers(input.ToTransformers(), "vit")), Text(input));
  }
}

TEST(PreprocessingTest, AnOblongSurvivesTimmsFormatInEveryMode) {
  const Preprocessing timm = Preprocessing::FromTimm(RequireJson(R"({"crop_pct": 0.95})"));
  for (const ResizeMode mode : {ResizeMode::kCrop, ResizeMode::kSquash, ResizeMode::kPad}) {
    for (int side = 1; side < 600; ++side) {
      const Preprocessing input = timm.ResizedBy(mode).AtSize({side, 7 + side / 3});
      const Preprocessing read = Preprocessing::FromTimm(input.ToTimm());
      EXPECT_EQ(Text(read), Text(input));
      EXPECT_EQ(read.resize, mode);
    }
  }
  EXPECT_INPUT_ERROR(timm.ResizedBy(ResizeMode::kPad).ToTransformers(), "cannot pad");
}

}  // namespace
}  // namespace lockstep
