#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_TABLE_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_TABLE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// A table with one text in each row, which is read in memory that does not grow with its length.
class TextTable {
 public:
  // Reads the table once, and logs how. If the user has `named` the texts' column, it must be
  // there. Throws InputError.
  TextTable(std::filesystem::path path, PairFormat format, const std::string& named);

  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_; }
  const std::vector<std::string>& columns() const { return columns_; }
  size_t text_column() const { return text_column_; }

  // Returns the column that a flag gives, or else the first of the usual ones. Throws InputError if
  // the flag's is missing.
  std::optional<size_t> Column(const std::string& given,
                               std::initializer_list<std::string_view> usual) const;

  struct Rows {
    int64_t first = 0;
    std::vector<std::string> texts;  // A row with no text keeps its place.
    std::vector<Value::List> cells;  // Each has one for each of the columns.
  };

  // Hands on all rows in order, some at a time. Throws InputError.
  void ForEach(const std::function<void(Rows&)>& use) const;

 private:
  std::filesystem::path path_;
  PairFormat format_;
  int64_t size_ = 0;
  std::vector<std::string> columns_;
  size_t text_column_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_TABLE_H_
