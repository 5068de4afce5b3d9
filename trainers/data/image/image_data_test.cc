#include "trainers/data/image/image_data.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/discovery.h"

namespace lockstep {
namespace {

ImageData Open(const std::string& root, const std::vector<std::string>& files) {
  for (const std::string& file : files) WriteTestFile(TestFolder() / root / file, "");
  return OpenImageData({TestFolder() / root}, ListImageData({TestFolder() / root}));
}

TEST(ImageDataTest, ValidationClassesAreMatchedOrRefusedByName) {
  const ImageData data = Open("d", {"train/a/1.jpg", "train/b/1.jpg", "val/b/1.jpg"});
  EXPECT_EQ(data.train->size(), 2);
  EXPECT_EQ(data.val->label(0), 1);
  EXPECT_INPUT_ERROR(Open("d", {"val/c/1.jpg"}), "has the class 'c'");
}

TEST(ImageDataTest, TheFingerprintFollowsContentNotLocation) {
  const std::string first = Fingerprint(*Open("here", {"a/1.jpg"}).train);
  EXPECT_EQ(first, Fingerprint(*Open("there", {"a/1.jpg"}).train));
  EXPECT_NE(first, Fingerprint(*Open("other", {"a/2.jpg"}).train));
}

}  // namespace
}  // namespace lockstep
