#ifndef LOCKSTEP_TRAINERS_DATA_CSV_READER_H_
#define LOCKSTEP_TRAINERS_DATA_CSV_READER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// Splits text into rows of fields. A field in double quotes may hold delimiters, line breaks and
// doubled quotes. Spaces around a field are dropped, and rows with nothing in them are skipped.
class CsvReader {
 public:
  // `text` must outlive the reader, and end its lines with line feeds.
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // False at the end. Throws InputError at a quote that is never closed.
  bool Next(std::vector<std::string>& fields);

  // Where the last row began, from 1.
  int64_t line() const { return line_; }

 private:
  std::string Field();

  std::string_view rest_;
  char delimiter_;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_CSV_READER_H_
