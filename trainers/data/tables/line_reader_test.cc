#include "trainers/data/tables/line_reader.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include "distributed/base/file_text.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using namespace std::string_view_literals;

std::string ReadAllLines(std::string_view bytes) {
  WriteTestFile(TestFolder() / "t.csv", bytes);
  LineReader reader(TestFolder() / "t.csv");
  std::string all;
  for (std::string line; reader.Next(line);) all += line + "|";
  return all;
}

TEST(LineReaderTest, EncodingsAndLineEndsComeOutAlike) {
  EXPECT_EQ(ReadAllLines("\xef\xbb\xbfx\r\n\r\né\r"), "x||é|");
  EXPECT_EQ(ReadAllLines("\xff\xfex\0\n\0\xe9\0"sv), "x|é|");
  EXPECT_EQ(ReadAllLines("\xfe\xff\0x\0\n\0\xe9"sv), "x|é|");
  EXPECT_EQ(ReadAllLines(""), "");
}

TEST(LineReaderTest, Utf16WithNoMarkNeedsItsByteOrder) {
  EXPECT_INPUT_ERROR(ReadAllLines("x\0\n\0\xe9\0"sv), "--encoding=utf-16le");
  LineReader reader({TestFolder() / "t.csv", "utf-16le"});
  std::string line;
  ASSERT_TRUE(reader.Next(line) && reader.Next(line));
  EXPECT_EQ(line, "é");
}

TEST(LineReaderTest, OtherBytesAreLeftForTheCallerToJudge) {
  EXPECT_EQ(ReadAllLines("caf\xe9,x\n"), "caf\xe9,x|");
}

TEST(LineReaderTest, ACharacterOrLineEndMayStraddleTwoPieces) {
  const std::string line(65535, 'x');
  EXPECT_TRUE(ReadAllLines(line + "\r\ny") == line + "|y|");
  std::string utf16 = "\xff\xfe";
  for (int i = 0; i < 20000; ++i) utf16 += "\x3d\xd8\x00\xde"sv;
  EXPECT_EQ(ReadAllLines(utf16).size(), 4 * 20000 + 1);
}

TEST(LineReaderTest, ReadsGzipUnlessItIsTruncated) {
  gzFile file = gzopen((TestFolder() / "z").c_str(), "w");
  gzputs(file, "a\nb\n");
  gzclose(file);
  const std::string bytes = FileText(TestFolder() / "z");
  EXPECT_EQ(ReadAllLines(bytes), "a|b|");
  EXPECT_INPUT_ERROR(ReadAllLines(bytes.substr(0, bytes.size() - 5)), "truncated");
}

TEST(LineReaderTest, NamesTheCause) {
  EXPECT_INPUT_ERROR(LineReader(TestFolder() / "gone.csv"), "No such file");
  EXPECT_INPUT_ERROR(ReadAllLines("PK\3\4"), "zip archive is truncated");
  EXPECT_INPUT_ERROR(ReadAllLines("abc\0"sv), "not a text file");
  EXPECT_INPUT_ERROR(ReadAllLines("PAR1\x15\0"sv), "it is a Parquet file");
  EXPECT_INPUT_ERROR(ReadAllLines("\xff\xfex\0y"sv), "not valid UTF-16LE");
  EXPECT_INPUT_ERROR(ReadAllLines("\xff\xfe\x3d\xd8x\0"sv), "not valid UTF-16LE");
}

std::string FirstLine(std::string_view bytes, const std::string& encoding) {
  WriteTestFile(TestFolder() / "text", bytes);
  std::string line;
  LineReader({TestFolder() / "text", encoding}).Next(line);
  return line;
}

TEST(LineReaderTest, ReadsANamedEncodingUnlessAMarkSaysOtherwise) {
  EXPECT_EQ(FirstLine("caf\xe9 \x93x\x94\r\n", "windows-1252"), "café “x”");
  EXPECT_EQ(FirstLine("\x94\x4c", "shift_jis"), "猫");
  EXPECT_EQ(FirstLine("\ufeffcafé", "cp1252"), "café");
  EXPECT_INPUT_ERROR(FirstLine("caf\xe9!", "utf-8"), "not valid UTF-8");
  EXPECT_INPUT_ERROR(FirstLine("x", "klingon"), "--encoding=klingon is unknown");
}

TEST(LineReaderTest, RefusesALinePastTheLimit) {
  EXPECT_INPUT_ERROR(FirstLine(std::string(kLongestLine + 1, 'x'), ""),
                     "line 1 is longer than the limit of 64 MB");
}

}  // namespace
}  // namespace lockstep
