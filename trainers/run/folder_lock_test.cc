#include "trainers/run/folder_lock.h"

#include <gtest/gtest.h>

#include "testing/support/files.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

TEST(FolderLockTest, FollowsARenamedFolderAndKnowsItsReplacement) {
  const fs::path folder = CreateDatedFolder(TestFolder(), "run");
  const FolderLock lock(folder);
  EXPECT_TRUE(lock.Holds(folder));

  fs::rename(folder, TestFolder() / "moved");
  fs::create_directory(folder);
  const FolderLock other(folder);
  EXPECT_FALSE(lock.Holds(folder));
  EXPECT_EQ(lock.Whereabouts(), fs::canonical(TestFolder() / "moved"));

  fs::remove_all(TestFolder() / "moved");
  EXPECT_EQ(lock.Whereabouts(), std::nullopt);
}

}  // namespace
}  // namespace lockstep
