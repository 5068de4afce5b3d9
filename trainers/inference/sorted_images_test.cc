#include "trainers/inference/sorted_images.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/files.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

TEST(SortedImagesTest, HasLabelsOnlyWhereThatLeavesNoImageOut) {
  for (const char* name : {"val/b/1.jpg", "train/b/2.jpg", "train/a/3.jpg"})
    WriteTestFile(TestFolder() / name, "");
  const SortedImages labelled({TestFolder()}, /*wants_labels=*/true);
  EXPECT_THAT(labelled.paths, ElementsAre("train/a/3.jpg", "train/b/2.jpg", "val/b/1.jpg"));
  EXPECT_THAT(labelled.rows, ElementsAre(ElementsAre(0, 1), ElementsAre(2)));
  WriteTestFile(TestFolder() / "more/0.jpg", "");
  const SortedImages all({TestFolder()}, /*wants_labels=*/true);
  EXPECT_EQ(all.paths.size(), 4);
  EXPECT_TRUE(all.catalogs.at(0).classes.empty());
}

}  // namespace
}  // namespace lockstep
