#include "trainers/data/tables/index_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

std::vector<int64_t> Read(std::string_view text) {
  std::vector<std::string> warnings;
  WriteTestFile(TestFolder() / "subset.csv", text);
  return ReadIndexFile(TestFolder() / "subset.csv", 5000, warnings);
}

TEST(IndexFileTest, ReadsEachWayOfSavingTheSameList) {
  for (const char* text :
       {"Index,ImageID\n7,a.jpg\n1200,b.jpg\n", "\xef\xbb\xbfIndex\r\n7\r\n\r\n1200",
        "Index of my subset\n\nfile;INDEX\n\"a;b\";7,0\n;\nc;1200,00;\n",
        "index\tIndex\n0\t7.0\n# checked\n1\t\"1200\"\n", "\"id\", \"Index\"\na, 7\nb, 1200\n"}) {
    EXPECT_THAT(Read(text), testing::ElementsAre(7, 1200)) << text;
  }
}

TEST(IndexFileTest, NeverGuesses) {
  EXPECT_INPUT_ERROR(Read("7\n1200\n"), "subset.csv: no line has a column named Index");
  EXPECT_INPUT_ERROR(Read("Index\n"), "no rows");
  EXPECT_INPUT_ERROR(Read("Index\n7\n5000\n"), "line 3 has the Index '5000'");
  EXPECT_INPUT_ERROR(Read("Index\n1.000\n"), "'1.000'");
  EXPECT_INPUT_ERROR(Read("Index\n1,200\n"), "line 2 has 2 columns");
  EXPECT_INPUT_ERROR(Read("Index,id\n,a\n"), "the Index ''");
}

TEST(IndexFileTest, PassesOverNoRowAndCountsTheRest) {
  EXPECT_THAT(Read("name,Index\n#1.jpg,7\n"), testing::ElementsAre(7));
  EXPECT_INPUT_ERROR(Read("7\nIndex\n8\n"), "line 1, '7', could be a row");
  WriteTestFile(TestFolder() / "titled", "My subset\nIndex\n# checked\n7\nIndex\n8\n");
  std::vector<std::string> warnings;
  EXPECT_THAT(ReadIndexFile(TestFolder() / "titled", 9, warnings), testing::ElementsAre(7, 8));
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("has 3 lines that are no rows")));
}

}  // namespace
}  // namespace lockstep
