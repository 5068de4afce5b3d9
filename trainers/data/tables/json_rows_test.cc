#include "trainers/data/tables/json_rows.h"

#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// Such as "2:x ", for the line and the first field of each row.
std::string ReadJsonRows(std::string_view text) {
  const auto path = TestFolder() / "rows";
  WriteTestFile(path, text);
  const auto rows = JsonRows::Open(path);
  if (!rows) return "a table";
  std::string all;
  while (rows->Next()) absl::StrAppend(&all, rows->line(), ":", rows->Text(0), " ");
  return all + rows->skipped().Warning().substr(0, 10);
}

TEST(JsonRowsTest, ReadsLinesAndArraysBelowATitle) {
  EXPECT_EQ(ReadJsonRows("{\"a\": \"x\"}\n{\"b\": 2}"), "1:x 2:2 ");
  EXPECT_EQ(ReadJsonRows("\r\n[\r\n  {\r\n \"a\": null}\r\n]"), "3: ");
  EXPECT_EQ(ReadJsonRows("My data\r\n\r\n{\"a\": 1}\r\n"), "3:1 has 1 line");
  EXPECT_EQ(ReadJsonRows("a,b\n[sic],{x}\n"), "a table");
}

TEST(JsonRowsTest, TakesNoDamagedRowForATitle) {
  EXPECT_INPUT_ERROR(ReadJsonRows("a\": 1}\n{\"a\": 2}"), "line 1 is not valid JSON");
  EXPECT_INPUT_ERROR(ReadJsonRows("{\"a\": 1}\n7"), "line 2 is not a JSON object");
  EXPECT_INPUT_ERROR(ReadJsonRows("{\"a\": \"caf\xe9\"}"), "--encoding");
  EXPECT_INPUT_ERROR(ReadJsonRows("{\"a\": [1]}"), "a list or an object for a");
}

}  // namespace
}  // namespace lockstep
