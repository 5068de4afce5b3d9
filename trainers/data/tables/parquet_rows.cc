// Defines OpenParquet, through Apache Arrow.

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "trainers/data/tables/open_records.h"

namespace lockstep {
namespace {

void Check(const arrow::Status& status) {
  if (!status.ok())
    throw InputError("the Parquet file is truncated or damaged: ", status.message());
}

template <typename T>
T Checked(arrow::Result<T> result) {
  Check(result.status());
  return result.MoveValueUnsafe();
}

Value ValueOf(const arrow::Scalar& scalar) {
  if (!scalar.is_valid) return {};
  if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(&scalar)) {
    Value::List items;
    for (int64_t i = 0; i < list->value->length(); ++i)
      items.push_back(ValueOf(*Checked(list->value->GetScalar(i))));
    return items;
  }
  if (const auto* record = dynamic_cast<const arrow::StructScalar*>(&scalar)) {
    Value::Dict fields;
    for (int i = 0; i < scalar.type->num_fields(); ++i)
      fields.emplace_back(scalar.type->field(i)->name(), ValueOf(*record->value[i]));
    return fields;
  }
  if (scalar.type->id() == arrow::Type::DICTIONARY) {
    return ValueOf(*Checked(static_cast<const arrow::DictionaryScalar&>(scalar).GetEncodedValue()));
  }
  if (arrow::is_base_binary_like(scalar.type->id()) ||
      arrow::is_binary_view_like(scalar.type->id())) {
    return std::string(static_cast<const arrow::BaseBinaryScalar&>(scalar).view());
  }
  std::string text = scalar.ToString();
  if (int64_t number = 0; arrow::is_integer(scalar.type->id()) && absl::SimpleAtoi(text, &number))
    return number;
  if (text == "nan") return {};
  const bool is_json =
      arrow::is_floating(scalar.type->id()) || scalar.type->id() == arrow::Type::BOOL;
  return is_json ? ParseJson(text).value_or(text) : text;
}

class ParquetRows final : public Records {
 public:
  explicit ParquetRows(const std::filesystem::path& path) {
    // Reading ahead would start threads, and a process may still fork its ranks.
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    parquet::ReaderProperties file_properties(arrow::system_memory_pool());
    file_properties.enable_buffered_stream();  // A row group may hold the whole table.
    parquet::arrow::FileReaderBuilder builder;
    Check(builder.Open(Checked(arrow::io::ReadableFile::Open(path, arrow::system_memory_pool())),
                       file_properties));
    reader_ =
        Checked(builder.memory_pool(arrow::system_memory_pool())->properties(properties)->Build());
    Check(reader_->GetSchema(&schema_));
    keys_ = schema_->field_names();
    columns_.resize(keys_.size());
    const auto metadata = reader_->parquet_reader()->metadata();
    int64_t bytes = 0;
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      rows_ += metadata->RowGroup(group)->num_rows();
      bytes += metadata->RowGroup(group)->total_byte_size();
    }
    batch_rows_ =
        std::clamp<int64_t>(kBatchBytes / (1 + bytes / std::max<int64_t>(1, rows_)), 1, kBatchRows);
  }

  std::vector<std::string> ClassNames(size_t column) const override {
    const auto metadata = reader_->parquet_reader()->metadata()->key_value_metadata();
    const arrow::Result<std::string> stored =
        schema_->HasMetadata() && schema_->metadata()->Contains(kHubKey)
            ? schema_->metadata()->Get(kHubKey)
        : metadata ? metadata->Get(kHubKey)
                   : std::string();
    Value entry = ParseJson(stored.ValueOr("")).value_or(Value());
    for (const std::string& key : std::vector<std::string>{"info", "features", keys_[column]}) {
      entry = entry.Or(key, {});
    }
    entry = entry.Or("feature", entry).Or("names", {});  // A list describes its items in "feature".
    std::vector<std::string> names;
    if (entry.IsNone()) return names;
    for (const Value& name : entry.AsList()) names.push_back(name.AsString());
    return names;
  }

  bool Next() override {
    has_new_keys_ = row_ == 0;
    return ++row_ <= rows_;
  }

  const Value& At(size_t number) override {
    Column& column = columns_[number];
    while (row_ > column.rows_before + std::ssize(column.values)) ReadBatch(number, column);
    return column.values[row_ - column.rows_before - 1];
  }

  const char* place() const override { return "row "; }
  int64_t line() const override { return row_; }

 private:
  static constexpr char kHubKey[] = "huggingface";
  static constexpr int64_t kBatchRows = 2048;
  static constexpr int64_t kBatchBytes = 16 << 20;  // A row may hold an image.

  struct Column {
    std::unique_ptr<parquet::arrow::ColumnReader> reader;
    int64_t rows_before = 0;
    Value::List values;
  };

  void ReadBatch(size_t number, Column& column) {
    std::shared_ptr<arrow::ChunkedArray> chunks;
    try {
      if (!column.reader) Check(reader_->GetColumn(static_cast<int>(number), &column.reader));
      Check(column.reader->NextBatch(batch_rows_, &chunks));
    } catch (const parquet::ParquetException& error) {
      Check(arrow::Status::IOError(error.what()));
    }
    if (chunks == nullptr || chunks->length() == 0)
      Check(arrow::Status::Invalid("a column is too short"));
    column.rows_before += std::ssize(std::exchange(column.values, {}));
    for (const std::shared_ptr<arrow::Array>& chunk : chunks->chunks()) {
      Check(chunk->ValidateFull());
      for (int64_t row = 0; row < chunk->length(); ++row)
        column.values.push_back(ValueOf(*Checked(chunk->GetScalar(row))));
      NoteProgress();
    }
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Column> columns_;
  int64_t rows_ = 0;
  int64_t batch_rows_ = 1;
  int64_t row_ = 0;  // It counts from 1.
};

}  // namespace

std::unique_ptr<Records> OpenParquet(const std::filesystem::path& path) {
  return std::make_unique<ParquetRows>(path);
}

}  // namespace lockstep
