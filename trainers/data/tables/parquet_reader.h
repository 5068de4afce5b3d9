#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_READER_H_

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Reads a Parquet file through Apache Arrow, a few thousand rows of a column at a time. Failures
// throw an InputError with the cause, to which the caller adds the file's name.
class ParquetReader {
 public:
  static bool Recognizes(const std::filesystem::path& path) {
    std::string start(4, '\0');
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    }
    return start == "PAR1";
  }
  static std::unique_ptr<ParquetReader> Open(const std::filesystem::path& path);

  virtual ~ParquetReader() = default;

  virtual std::vector<std::string> Names() const = 0;

  // Returns what a column's numbers mean, if Hugging Face's `datasets` wrote it as a ClassLabel.
  virtual std::vector<std::string> ClassNames(size_t column) const = 0;

  // Returns the column's next values, as many for each column, and none at the end. Each is None,
  // an integer or a string, as which all other types are given. With `keeps_types`, Booleans,
  // floats, lists and structs stay what they are; without it, the last two are refused.
  virtual Value::List Next(size_t column, bool keeps_types) = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_READER_H_
