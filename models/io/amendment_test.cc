#include "models/io/amendment.h"

#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

bool Amend(const fs::path& path, std::string_view content) {
  Amendment amendment(path);
  amendment.Write(content.substr(0, 7));
  amendment.Write(content.substr(7));
  return amendment.Commit();
}

TEST(AmendmentTest, ChangesAFewBytesInPlace) {
  const fs::path path = TestFolder() / "file";
  std::string content(3'000'000, 'a');
  WriteTestFile(path, content);
  std::ifstream opened_before(path);
  content[0] = '\n';
  content[2'000'000] = '\0';
  content.back() = '\xff';
  EXPECT_TRUE(Amend(path, content));
  EXPECT_TRUE(FileText(path) == content);
  EXPECT_EQ(opened_before.get(), '\n');
  EXPECT_FALSE(fs::exists(TestFolder() / "file.amending"));
}

TEST(AmendmentTest, LeavesAFileThatItCannotAmend) {
  const fs::path path = TestFolder() / "file";
  const std::string content(1'000'000, 'a');
  EXPECT_FALSE(Amend(path, content));
  WriteTestFile(path, content);
  EXPECT_FALSE(Amend(path, content + "a"));
  EXPECT_FALSE(Amend(path, content.substr(1)));
  EXPECT_FALSE(Amend(path, std::string(content.size(), 'b')));
  fs::create_hard_link(path, TestFolder() / "link");
  EXPECT_FALSE(Amend(path, "b" + content.substr(1)));
  EXPECT_TRUE(FileText(path) == content);
}

TEST(AmendmentTest, AJournalCompletesItsOwnFileAndNoOther) {
  const auto finished = [](std::string_view content) {
    WriteTestFile(TestFolder() / "file", content);
    WriteTestFile(TestFolder() / "file.amending", "0\told\tnew\n4\tone\ttwo\n");
    FinishAmendment(TestFolder() / "file");
    EXPECT_FALSE(fs::exists(TestFolder() / "file.amending"));
    return FileText(TestFolder() / "file");
  };
  EXPECT_EQ(finished("ned one"), "new two");
  EXPECT_EQ(finished("old six"), "old six");
}

}  // namespace
}  // namespace lockstep
