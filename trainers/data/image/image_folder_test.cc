#include "trainers/data/image/image_folder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/errors.h"
#include "testing/files.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

std::filesystem::path FolderWith(const std::vector<std::string>& files) {
  for (const std::string& file : files) WriteTestFile(TestFolder() / file, "");
  return TestFolder();
}

std::vector<std::string> Listing(const ImageFolder& folder) {
  std::vector<std::string> lines;
  for (int64_t i = 0; i < folder.size(); ++i) {
    lines.push_back(std::to_string(folder.label(i)) + " " + folder.name(i));
  }
  return lines;
}

TEST(ImageFolderTest, ListsClassesInTorchvisionsOrder) {
  const ImageFolder folder = ImageFolder::ByClass(
      FolderWith({"cat/z.JPG", "cat/a/2.png", "cat/a/10.png", "cat/a-b/1.png", "cat/a/b/1.png",
                  "Dog/é.jpeg", "Dog/notes.txt", "Dog/._é.jpeg", "__MACOSX/x.jpg", "stray.jpg"}));
  EXPECT_THAT(folder.classes(), ElementsAre("Dog", "cat"));
  EXPECT_THAT(Listing(folder), ElementsAre("0 Dog/é.jpeg", "1 cat/z.JPG", "1 cat/a/10.png",
                                           "1 cat/a/2.png", "1 cat/a-b/1.png", "1 cat/a/b/1.png"));
  EXPECT_EQ(folder.stray_images(), 1);
}

TEST(ImageFolderTest, AFlatFolderHasNoLabels) {
  const ImageFolder folder = ImageFolder::ByClass(FolderWith({"b.png", "a.jpg", "logs/x.txt"}));
  EXPECT_TRUE(folder.classes().empty());
  EXPECT_THAT(Listing(folder), ElementsAre("-1 a.jpg", "-1 b.png"));
}

TEST(ImageFolderTest, FollowsLinksButNotLoops) {
  const auto root = FolderWith({"data/z.jpg", "data/a/1.jpg", "elsewhere/2.jpg"});
  std::filesystem::create_directory_symlink(root / "elsewhere", root / "data/b");
  std::filesystem::create_directory_symlink(root / "data", root / "data/a/up");
  EXPECT_THAT(Listing(ImageFolder::Everything(root / "data")),
              ElementsAre("-1 a/1.jpg", "-1 b/2.jpg", "-1 z.jpg"));
}

TEST(ImageFolderTest, MatchesClassesByName) {
  ImageFolder folder = ImageFolder::ByClass(FolderWith({"b/1.jpg", "c/1.jpg"}));
  folder.AdoptClasses({"a", "b", "c"});
  EXPECT_THAT(Listing(folder), ElementsAre("1 b/1.jpg", "2 c/1.jpg"));
  EXPECT_INPUT_ERROR(folder.AdoptClasses({"b"}), "the class 'c'");
}

TEST(ImageFolderTest, RefusesMissingAndEmptyFolders) {
  EXPECT_INPUT_ERROR(ImageFolder::ByClass(TestFolder() / "gone"), "gone: No such file");
  EXPECT_INPUT_ERROR(ImageFolder::ByClass(FolderWith({"a/x.txt"})), "no images");
}

}  // namespace
}  // namespace lockstep
