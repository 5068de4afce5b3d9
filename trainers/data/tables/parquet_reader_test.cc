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
  ASSERT_EQ(reader->groups(), 2);
  EXPECT_EQ(ToJson(reader->Read(0, 0)), R"(["café","two\nlines"])");
  EXPECT_EQ(ToJson(reader->Read(0, 1)), "[1,-1]");
  EXPECT_EQ(ToJson(reader->Read(1, 0)), "[null]");
}

TEST(ParquetReaderTest, RefusesAFileThatIsCutShort) {
  const std::filesystem::path path = WriteSample();
  WriteTestFile(path, FileText(path).substr(0, 100));
  EXPECT_TRUE(ParquetReader::Recognizes(path));
  EXPECT_INPUT_ERROR(ParquetReader::Open(path), "truncated or damaged");
}

}  // namespace
}  // namespace lockstep
