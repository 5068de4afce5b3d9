#include <arrow/api.h>
#include <arrow/io/file.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/tables/open_records.h"

namespace lockstep {
namespace {

// Writes three rows in two groups, with the metadata of Hugging Face's `datasets`.
std::filesystem::path WriteSample() {
  arrow::StringBuilder texts;
  arrow::Int64Builder labels;
  EXPECT_TRUE(texts.AppendValues({"café", "two\nlines"}).ok() && texts.AppendNull().ok());
  EXPECT_TRUE(labels.AppendValues({1, -1, 0}).ok());
  const auto schema = arrow::schema(
      {{"text", arrow::utf8()}, {"label", arrow::int64()}},
      arrow::key_value_metadata(
          {"huggingface"}, {R"({"info": {"features": {"label": {"names": ["no", "yes"]}}}})"}));
  const auto table = arrow::Table::Make(schema, {*texts.Finish(), *labels.Finish()});
  std::filesystem::path path = TestFolder() / "rows.parquet";
  EXPECT_TRUE(parquet::arrow::WriteTable(
                  *table, arrow::default_memory_pool(), *arrow::io::FileOutputStream::Open(path),
                  /*chunk_size=*/2, parquet::default_writer_properties(),
                  parquet::ArrowWriterProperties::Builder().store_schema()->build())
                  .ok());
  return path;
}

// Returns all the cells of a column.
Value::List ParquetColumn(const std::filesystem::path& path, size_t column) {
  Value::List cells;
  for (const auto rows = OpenRecords(path); rows->Next();) cells.push_back(rows->At(column));
  return cells;
}

TEST(ParquetRowsTest, ReadsColumnsAndTheHubsClassNames) {
  const auto path = WriteSample();
  const auto rows = OpenParquet(path);
  EXPECT_EQ(rows->keys(), (std::vector<std::string>{"text", "label"}));
  EXPECT_EQ(rows->ClassNames(1), (std::vector<std::string>{"no", "yes"}));
  EXPECT_TRUE(rows->ClassNames(0).empty());
  EXPECT_EQ(ToJson(ParquetColumn(path, 0)), R"(["café","two\nlines",null])");
  EXPECT_EQ(ToJson(ParquetColumn(path, 1)), "[1,-1,0]");
}

TEST(ParquetRowsTest, RefusesAFileThatIsCutShort) {
  const std::filesystem::path path = WriteSample();
  WriteTestFile(path, FileText(path).substr(0, 100));
  EXPECT_INPUT_ERROR(OpenRecords(path), "truncated or damaged");
}

TEST(ParquetRowsTest, StreamsListsAndFloatsAsTheyAre) {
  const auto items = std::make_shared<arrow::DoubleBuilder>();
  arrow::ListBuilder lists(arrow::default_memory_pool(), items);
  for (int i = 0; i < 3000; ++i) ASSERT_TRUE(lists.Append().ok() && items->Append(i + 0.5).ok());
  const auto table =
      arrow::Table::Make(arrow::schema({{"lists", lists.type()}}), {*lists.Finish()});
  const std::filesystem::path path = TestFolder() / "lists.parquet";
  ASSERT_TRUE(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(),
                                         *arrow::io::FileOutputStream::Open(path))
                  .ok());
  const Value::List cells = ParquetColumn(path, 0);
  EXPECT_EQ(cells.size(), 3000);
  EXPECT_EQ(ToJson(cells.back()), "[2999.5]");

  // A column that is first asked for in a later batch catches up.
  const auto rows = OpenParquet(path);
  while (rows->line() < 2500) ASSERT_TRUE(rows->Next());
  EXPECT_EQ(ToJson(rows->At(0)), "[2499.5]");
  EXPECT_INPUT_ERROR(rows->Text(0), "row 2500 has a list or an object for lists");
}

}  // namespace
}  // namespace lockstep
