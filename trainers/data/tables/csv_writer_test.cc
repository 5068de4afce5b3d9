#include "trainers/data/tables/csv_writer.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(CsvWriterTest, QuotesWhatNeedsItAndRunsNoFormula) {
  EXPECT_EQ(CsvCell("café 1"), "café 1");
  EXPECT_EQ(CsvCell("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
  EXPECT_EQ(CsvCell("a;=1+1"), "\"a;=1+1\"");
  for (const std::string text : {"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"})
    EXPECT_EQ(CsvCell(text), "'" + text);
  EXPECT_EQ(CsvCell("-1.5"), "-1.5");
}

TEST(CsvWriterTest, WritesEachKindOfValueInALine) {
  EXPECT_EQ(CsvLine({"a,b", Value(), 1.5, "=1"}), "\"a,b\",,1.5,'=1\n");
}

}  // namespace
}  // namespace lockstep
