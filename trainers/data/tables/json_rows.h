#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_

#include <memory>
#include <optional>
#include <string>

#include "models/io/json.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Reads a table whose rows are JSON objects: one on each line, in an array, or indented.
class JsonRows final : public Records {
 public:
  // Returns null unless the file holds JSON, which may start below a title. Throws InputError if
  // the file is empty.
  static std::unique_ptr<Records> Open(const TextFile& file);

  JsonRows(const TextFile& file, int64_t first_line);
  // Reads UTF-8 as it arrives. The arguments are as for JsonRecords.
  JsonRows(std::function<std::string_view()> next_chunk, int64_t first_line)
      : records_(std::move(next_chunk), kLongestLine, first_line) {}

  bool Next() override;
  const Value& At(size_t column) override { return row_.AsDict()[column].second; }
  const char* place() const override { return "line "; }
  int64_t line() const override { return records_.line(); }

 private:
  std::optional<LineReader> lines_;

  JsonRecords records_;
  Value row_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_
