#include "models/io/output.h"

#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

void WriteOutput(const std::vector<fs::path>& files, const std::string& text,
                 bool overwrite = false) {
  Output output(files, overwrite);
  output.Write(files[0], text);
  output.Commit();
}

int64_t EntriesOfTestFolder() { return std::distance(fs::directory_iterator(TestFolder()), {}); }

TEST(OutputTest, ReplacesOnlyItsOwnUnchangedFile) {
  const fs::path file = TestFolder() / "a.csv";
  WriteOutput({file}, "one");
  WriteOutput({file}, "two");
  EXPECT_EQ(FileText(file), "two");
  WriteTestFile(file, "twO");
  EXPECT_INPUT_ERROR(WriteOutput({file}, "three"), "--overwrite");
  EXPECT_EQ(FileText(file), "twO");
  WriteOutput({file}, "three", /*overwrite=*/true);
  EXPECT_EQ(FileText(file), "three");
  EXPECT_INPUT_ERROR(Output({file}, /*overwrite=*/true, {TestFolder() / "./a.csv"}),
                     "replace the input");
}

TEST(OutputTest, GuardsEachOfItsFilesAndRemovesOnlyItsOwn) {
  const std::vector<fs::path> files = {TestFolder() / "a.npy", TestFolder() / "a.txt"};
  {
    Output output(files, /*overwrite=*/false);
    for (const fs::path& file : files) output.Write(file, file.string());
    output.Commit();
  }
  WriteOutput(files, "alone");
  EXPECT_FALSE(fs::exists(files[1]));
  WriteTestFile(files[1], "the user's list");
  EXPECT_INPUT_ERROR(WriteOutput(files, "again"), "a.txt exists");
}

TEST(OutputTest, KnowsItsFilesFromARecordOfVersion1) {
  const fs::path file = TestFolder() / "a.csv";
  WriteTestFile(file, "123456789");
  WriteTestFile(TestFolder() / ".a.csv.lockstep", FileText("testing/stored/output_1.json"));
  WriteOutput({file}, "new");
  WriteTestFile(file, "123456789");
  WriteOutput({file}, "newer");
  EXPECT_EQ(FileText(file), "newer");
}

TEST(OutputTest, RefusesASecondJobAndLeavesNothingIfItIsAbandoned) {
  const fs::path file = TestFolder() / "a.csv";
  {
    Output first({file}, /*overwrite=*/false);
    first.Write(file, "half");
    EXPECT_INPUT_ERROR(WriteOutput({file}, "other", /*overwrite=*/true), "another job");
  }
  EXPECT_EQ(EntriesOfTestFolder(), 0);
}

TEST(OutputTest, KeepsBothIfTheFileChangesMeanwhile) {
  const fs::path file = TestFolder() / "a.csv";
  WriteOutput({file}, "old");
  Output output({file}, /*overwrite=*/false);
  output.Write(file, "new");
  WriteTestFile(file, "corrected");
  EXPECT_INPUT_ERROR(output.Commit(), "the new output is in");
  EXPECT_EQ(FileText(file), "corrected");
  std::string kept;
  for (const fs::path& entry : fs::directory_iterator(TestFolder()))
    kept += FileText(entry / "a.csv");
  EXPECT_EQ(kept, "new");
}

}  // namespace

}  // namespace lockstep
