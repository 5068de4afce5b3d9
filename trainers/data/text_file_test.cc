#include "trainers/data/text_file.h"

#include <gtest/gtest.h>

#include "testing/errors.h"
#include "testing/files.h"

namespace lockstep {
namespace {

using namespace std::string_view_literals;

std::string Read(std::string_view bytes) {
  WriteTestFile(TestFolder() / "t.csv", bytes);
  return ReadTextFile(TestFolder() / "t.csv");
}

TEST(TextFileTest, EncodingsAndLineEndsComeOutAlike) {
  EXPECT_EQ(Read("\xef\xbb\xbfx\r\né\r"), "x\né\n");
  EXPECT_EQ(Read("\xff\xfex\0\n\0\xe9\0"sv), "x\né");
  EXPECT_EQ(Read("\xfe\xff\0x\0\n\0\xe9"sv), "x\né");
  EXPECT_EQ(Read("x\0\n\0\xe9\0"sv), "x\né");
  EXPECT_EQ(Read(""), "");
}

TEST(TextFileTest, NamesTheCause) {
  EXPECT_INPUT_ERROR(ReadTextFile(TestFolder() / "gone.csv"), "gone.csv: No such file");
  EXPECT_INPUT_ERROR(Read("PK\3\4"), "save it as CSV");
  EXPECT_INPUT_ERROR(Read("abc\0"sv), "not a text file");
}

}  // namespace
}  // namespace lockstep
