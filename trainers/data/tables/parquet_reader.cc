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

Value ValueOf(const arrow::Scalar& scalar) {
  if (!scalar.is_valid) return {};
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
  return text == "nan" ? Value() : Value(std::move(text));
}

class ArrowReader final : public ParquetReader {
 public:
  explicit ArrowReader(const std::filesystem::path& path) {
    // Reading ahead would start threads, and a process may still fork its ranks.
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    Check(builder.Open(Checked(arrow::io::ReadableFile::Open(path, arrow::system_memory_pool()))));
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
    for (const std::string& key :
         std::vector<std::string>{"info", "features", Names()[column], "names"}) {
      entry = entry.Or(key, {});
    }
    std::vector<std::string> names;
    if (entry.IsNone()) return names;
    for (const Value& name : entry.AsList()) names.push_back(name.AsString());
    return names;
  }

  int groups() const override { return reader_->num_row_groups(); }

  Value::List Read(int group, size_t column) override {
    const arrow::Field& field = *schema_->field(static_cast<int>(column));
    if (arrow::is_nested(field.type()->id()))
      throw InputError("it has a list or an object for ", field.name());
    std::shared_ptr<arrow::ChunkedArray> chunks;
    try {
      Check(reader_->RowGroup(group)->Column(static_cast<int>(column))->Read(&chunks));
    } catch (const parquet::ParquetException& error) {
      Check(arrow::Status::IOError(error.what()));
    }
    Value::List values;
    for (const std::shared_ptr<arrow::Array>& chunk : chunks->chunks()) {
      Check(chunk->ValidateFull());
      for (int64_t row = 0; row < chunk->length(); ++row)
        values.push_back(ValueOf(*Checked(chunk->GetScalar(row))));
      NoteProgress();
    }
    return values;
  }

 private:
  static constexpr char kHubKey[] = "huggingface";

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<ParquetReader> ParquetReader::Open(const std::filesystem::path& path) {
  return std::make_unique<ArrowReader>(path);
}

}  // namespace lockstep
