#include "trainers/data/csv_reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

TEST(CsvReaderTest, ReadsQuotesAndCountsLines) {
  CsvReader reader("a; \"b;\n\"\"c\"\"\" ;\n\n;;\n5\" disk ;\"\";x", ';');
  std::vector<std::string> fields;
  ASSERT_TRUE(reader.Next(fields));
  EXPECT_THAT(fields, ElementsAre("a", "b;\n\"c\"", ""));
  ASSERT_TRUE(reader.Next(fields));
  EXPECT_THAT(fields, ElementsAre("5\" disk", "", "x"));
  EXPECT_EQ(reader.line(), 5);
  EXPECT_FALSE(reader.Next(fields));
}

TEST(CsvReaderTest, NamesTheLineOfAnOpenQuote) {
  std::vector<std::string> fields;
  EXPECT_INPUT_ERROR(CsvReader("\n\"a,b\nc", ',').Next(fields), "line 2 opens a quote");
}

}  // namespace
}  // namespace lockstep
