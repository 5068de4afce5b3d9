#include "trainers/data/tables/parquet_reader.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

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

TEST(ParquetReaderTest, ReadsColumnsAndTheHubsClassNames) {
  const auto reader = ParquetReader::Open(WriteSample());
  EXPECT_EQ(reader->Names(), (std::vector<std::string>{"text", "label"}));
  EXPECT_EQ(reader->ClassNames(1), (std::vector<std::string>{"no", "yes"}));
  EXPECT_TRUE(reader->ClassNames(0).empty());
  EXPECT_EQ(ToJson(reader->Next(0, false)), R"(["café","two\nlines",null])");
  EXPECT_EQ(ToJson(reader->Next(1, false)), "[1,-1,0]");
  EXPECT_TRUE(reader->Next(0, false).empty());
}

TEST(ParquetReaderTest, RefusesAFileThatIsCutShort) {
  const std::filesystem::path path = WriteSample();
  WriteTestFile(path, FileText(path).substr(0, 100));
  EXPECT_TRUE(ParquetReader::Recognizes(path));
  EXPECT_INPUT_ERROR(ParquetReader::Open(path), "truncated or damaged");
}

TEST(ParquetReaderTest, StreamsListsAndFloatsAsTheyAre) {
  const auto items = std::make_shared<arrow::DoubleBuilder>();
  arrow::ListBuilder lists(arrow::default_memory_pool(), items);
  for (int i = 0; i < 3000; ++i) ASSERT_TRUE(lists.Append().ok() && items->Append(i + 0.5).ok());
  const auto table =
      arrow::Table::Make(arrow::schema({{"lists", lists.type()}}), {*lists.Finish()});
  const std::filesystem::path path = TestFolder() / "lists.parquet";
  ASSERT_TRUE(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(),
                                         *arrow::io::FileOutputStream::Open(path))
                  .ok());
  const auto reader = ParquetReader::Open(path);
  EXPECT_INPUT_ERROR(reader->Next(0, false), "a list or an object for lists");
  EXPECT_EQ(reader->Next(0, true).size(), 2048);
  EXPECT_EQ(ToJson(reader->Next(0, true).back()), "[2999.5]");
}

}  // namespace
}  // namespace lockstep
