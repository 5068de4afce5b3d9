#include "trainers/data/tables/parquet_reader.h"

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

#include <map>

#include "absl/strings/numbers.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"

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

Value ValueOf(const arrow::Scalar& scalar, bool keeps_types) {
  if (!scalar.is_valid) return {};
  if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(&scalar)) {
    Value::List items;
    for (int64_t i = 0; i < list->value->length(); ++i)
      items.push_back(ValueOf(*Checked(list->value->GetScalar(i)), keeps_types));
    return items;
  }
  if (const auto* record = dynamic_cast<const arrow::StructScalar*>(&scalar)) {
    Value::Dict fields;
    for (int i = 0; i < scalar.type->num_fields(); ++i)
      fields.emplace_back(scalar.type->field(i)->name(), ValueOf(*record->value[i], keeps_types));
    return fields;
  }
  if (scalar.type->id() == arrow::Type::DICTIONARY) {
    return ValueOf(*Checked(static_cast<const arrow::DictionaryScalar&>(scalar).GetEncodedValue()),
                   keeps_types);
  }
  if (arrow::is_base_binary_like(scalar.type->id()) ||
      arrow::is_binary_view_like(scalar.type->id())) {
    return std::string(static_cast<const arrow::BaseBinaryScalar&>(scalar).view());
  }
  std::string text = scalar.ToString();
  if (int64_t number = 0; arrow::is_integer(scalar.type->id()) && absl::SimpleAtoi(text, &number))
    return number;
  if (keeps_types &&
      (arrow::is_floating(scalar.type->id()) || scalar.type->id() == arrow::Type::BOOL))
    return ParseJson(text).value_or(Value());
  return text == "nan" ? Value() : Value(std::move(text));
}

class ArrowReader final : public ParquetReader {
 public:
  explicit ArrowReader(const std::filesystem::path& path) {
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
  }

  std::vector<std::string> Names() const override { return schema_->field_names(); }

  std::vector<std::string> ClassNames(size_t column) const override {
    const auto metadata = reader_->parquet_reader()->metadata()->key_value_metadata();
    const arrow::Result<std::string> stored =
        schema_->HasMetadata() && schema_->metadata()->Contains(kHubKey)
            ? schema_->metadata()->Get(kHubKey)
        : metadata ? metadata->Get(kHubKey)
                   : std::string();
    Value entry = ParseJson(stored.ValueOr("")).value_or(Value());
    for (const std::string& key : std::vector<std::string>{"info", "features", Names()[column]}) {
      entry = entry.Or(key, {});
    }
    entry = entry.Or("feature", entry).Or("names", {});  // A list describes its items in "feature".
    std::vector<std::string> names;
    if (entry.IsNone()) return names;
    for (const Value& name : entry.AsList()) names.push_back(name.AsString());
    return names;
  }

  Value::List Next(size_t column, bool keeps_types) override {
    const arrow::Field& field = *schema_->field(static_cast<int>(column));
    if (!keeps_types && arrow::is_nested(field.type()->id()))
      throw InputError("it has a list or an object for ", field.name());
    std::shared_ptr<arrow::ChunkedArray> chunks;
    try {
      std::unique_ptr<parquet::arrow::ColumnReader>& reader = columns_[column];
      if (reader == nullptr) Check(reader_->GetColumn(static_cast<int>(column), &reader));
      Check(reader->NextBatch(kBatchRows, &chunks));
    } catch (const parquet::ParquetException& error) {
      Check(arrow::Status::IOError(error.what()));
    }
    Value::List values;
    if (chunks == nullptr) return values;
    for (const std::shared_ptr<arrow::Array>& chunk : chunks->chunks()) {
      Check(chunk->ValidateFull());
      for (int64_t row = 0; row < chunk->length(); ++row)
        values.push_back(ValueOf(*Checked(chunk->GetScalar(row)), keeps_types));
      NoteProgress();
    }
    return values;
  }

 private:
  static constexpr char kHubKey[] = "huggingface";

  static constexpr int64_t kBatchRows = 2048;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::map<size_t, std::unique_ptr<parquet::arrow::ColumnReader>> columns_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<ParquetReader> ParquetReader::Open(const std::filesystem::path& path) {
  return std::make_unique<ArrowReader>(path);
}

}  // namespace lockstep
