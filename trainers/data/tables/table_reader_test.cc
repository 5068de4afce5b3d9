#include "trainers/data/tables/table_reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// The rows below the header "a", "b", each field followed by a bar.
std::string ReadTable(std::string_view text) {
  const auto path = TestFolder() / "t";
  WriteTestFile(path, text);
  const auto start =
      FindTableStart(path, [](const auto& f) { return f == std::vector<std::string>{"a", "b"}; });
  TableReader reader(path, start.value(), /*start_is_header=*/true);
  std::string all;
  for (std::vector<std::string> fields; reader.Next(fields);) {
    reader.CheckWidth(fields, 2);
    all += fields[0] + "|" + fields[1] + "|";
  }
  return all;
}

TEST(TableReaderTest, FindsTheHeaderAndItsDelimiter) {
  EXPECT_EQ(ReadTable("A title, \"open\n\na; b\n1,5; x\n;\n2;y;;\n"), "1,5|x|2|y|");
}

TEST(TableReaderTest, TellsTheTwoKindsOfTsvApart) {
  EXPECT_EQ(ReadTable("a\tb\n\"say \"\"hi\"\"\"\t1\n"), "say \"hi\"|1|");
  EXPECT_EQ(ReadTable("a\tb\n\"x, y\"\t1\n"), "x, y|1|");
  EXPECT_EQ(ReadTable("a\tb\n\"two\nlines\"\t1\n"), "two\nlines|1|");
  EXPECT_EQ(ReadTable("a\tb\n\"Hi,\" he said\t1\n"), "\"Hi,\" he said|1|");
  EXPECT_EQ(ReadTable("a\tb\n\"whole\"\t1\nhe said \"no\"\t2\n"), "\"whole\"|1|he said \"no\"|2|");
  EXPECT_EQ(ReadTable("a\tb\n\"opens\t1\ncloses\"\t2\n"), "\"opens|1|closes\"|2|");
}

TEST(TableReaderTest, NamesTheLineOfABadRow) {
  EXPECT_INPUT_ERROR(ReadTable("a,b\n\n\"1,2\n"), "line 3 opens a quote");
  EXPECT_INPUT_ERROR(ReadTable("a,b\n\"1\n2\",3\n4,5,6\n"), "line 4 has 3 columns");
  EXPECT_INPUT_ERROR(ReadTable("a,b\n\"1\" 2,3\n"), "line 2 has text after a closing quote");
}

using testing::ElementsAre;

TEST(CsvRowTest, AQuotedFieldGoesOnToTheNextLine) {
  const CsvRow row = SplitRow("a; \"b;", {.delimiter = ';', .padded = true}, [](std::string& line) {
    line = "\"\"c\"\"\" ;5\" disk;";
    return true;
  });
  EXPECT_THAT(row.fields, ElementsAre("a", "b;\n\"c\"", "5\" disk", ""));
  EXPECT_TRUE(row.doubled_quote && row.bare_quote && !row.broken_quote && !row.unclosed);
}

TEST(CsvRowTest, WithoutQuotingAQuoteIsText) {
  EXPECT_THAT(SplitRow("\"a\" b\t\"c", {'\t', false}).fields, ElementsAre("\"a\" b", "\"c"));
  const CsvRow row = SplitRow("\"a\" b\t\"c", {'\t', true});
  EXPECT_TRUE(row.broken_quote && row.unclosed);
}

}  // namespace
}  // namespace lockstep
