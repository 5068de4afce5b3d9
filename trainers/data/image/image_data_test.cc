#include "trainers/data/image/image_data.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/errors.h"
#include "testing/files.h"

namespace lockstep {
namespace {

ImageData Open(const std::string& root, const std::vector<std::string>& files) {
  for (const std::string& file : files) WriteTestFile(TestFolder() / root / file, "");
  return OpenImageData(TestFolder() / root, ListImageData(TestFolder() / root, /*with_val=*/true));
}

TEST(ImageDataTest, ValidationLabelsAreTheTrainingSets) {
  const ImageData data = Open("d", {"train/a/1.jpg", "train/b/1.jpg", "val/b/1.jpg"});
  EXPECT_EQ(data.train->size(), 2);
  EXPECT_EQ(data.val->label(0), 1);
}

TEST(ImageDataTest, WithoutLabelsOrSplitThereIsNoValidation) {
  EXPECT_EQ(Open("flat", {"1.jpg"}).val, nullptr);
  EXPECT_EQ(Open("classes", {"a/1.jpg", "b/1.jpg"}).val, nullptr);
  const ImageData data = Open("imagenet", {"train/a/1.jpg", "val/1.jpg"});
  EXPECT_EQ(data.val, nullptr);
  EXPECT_THAT(data.warnings, testing::ElementsAre(testing::HasSubstr("no class folders")));
}

TEST(ImageDataTest, WarnsOfLayoutsThatAreNearlyRight) {
  using testing::ElementsAre;
  using testing::HasSubstr;
  EXPECT_THAT(Open("a", {"Train/a/1.jpg", "Val/a/1.jpg"}).warnings,
              ElementsAre(HasSubstr("taken for a class")));
  EXPECT_THAT(Open("b", {".git/HEAD", "a/1.jpg", "b/x.txt"}).warnings,
              ElementsAre(HasSubstr("b/b has no images")));
}

TEST(ImageDataTest, TheFingerprintFollowsContentNotLocation) {
  const std::string first = Fingerprint(*Open("here", {"a/1.jpg"}).train);
  EXPECT_EQ(first, Fingerprint(*Open("there", {"a/1.jpg"}).train));
  EXPECT_NE(first, Fingerprint(*Open("other", {"a/2.jpg"}).train));
}

TEST(ImageDataTest, RefusesAMissingFolder) {
  EXPECT_INPUT_ERROR(Open("gone", {}), "gone cannot be opened: No such file");
}

TEST(ImageDataTest, RefusesAFolderWithoutImages) {
  EXPECT_INPUT_ERROR(Open("empty", {"a/x.txt"}), "no images");
}

}  // namespace
}  // namespace lockstep
