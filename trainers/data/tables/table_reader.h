// Reads CSV and TSV files, and detects their delimiter and quoting from the content. Failures throw
// an InputError with the line and the cause, to which the caller adds the file's name.

#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_TABLE_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_TABLE_READER_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/skipped_lines.h"

namespace lockstep {

struct CsvDialect {
  char delimiter = ',';  // With '\0', each line is one field.
  // A field in double quotes may hold delimiters, line breaks and doubled quotes. Otherwise a quote
  // is a character like any other, as in GLUE's files.
  bool quoting = true;
  bool padded = false;  // Spaces follow each delimiter, and are dropped.
};

struct CsvRow {
  std::vector<std::string> fields;
  // These record how the row uses quotes, which is evidence for the dialect.
  bool doubled_quote = false;
  bool bare_quote = false;    // An unquoted field holds a quote.
  bool broken_quote = false;  // Text follows a closing quote.
  bool unclosed = false;
};

// Splits the row that starts with `line`. `next_line` supplies the rest of a quoted field.
CsvRow SplitRow(std::string line, const CsvDialect& dialect,
                const std::function<bool(std::string&)>& next_line = nullptr);

// A table's header, or its first row if it has none.
struct TableStart {
  std::vector<std::string> fields;  // Spaces around them are stripped.
  CsvDialect dialect;
  int64_t line = 0;
  std::map<int64_t, std::string> above;  // The lines above it that hold something, by number.
};

using RowTest = std::function<bool(const std::vector<std::string>&)>;

// Counts the lines above the table as titles. Throws if one that is not a comment `could_be_row`.
void SkipTitles(const TableStart& start, const RowTest& could_be_row, SkippedLines& skipped);

// Returns the fields of the file's first line that has the most, to show in a refusal.
std::vector<std::string> LikelyHeader(const TextFile& file);

// Returns text such as "'a', 'b' and 3 more".
std::string ColumnList(const std::vector<std::string>& names);

// Finds the first line, of the first hundred, that `fits` when split at tabs, commas, ';' or '|',
// or when it is not split at all. If `only` is set, or the file states a delimiter, no other is
// tried.
std::optional<TableStart> FindTableStart(const TextFile& file, const RowTest& fits,
                                         std::optional<char> only = std::nullopt);

// Finds the start of a table whose cells say nothing: the delimiter is the one that gives most of
// the first rows one width, of at least `least_width`.
std::optional<TableStart> FindStartByShape(const TextFile& file, size_t least_width);

class TableReader {
 public:
  TableReader(const TextFile& file, const TableStart& start, bool start_is_header);

  // Skips blank rows, and counts and skips repeats of the header and a last row of totals. Drops
  // empty fields beyond the table's width.
  bool Next(std::vector<std::string>& fields);

  // Returns the line on which the last row began.
  int64_t line() const { return line_; }

  // Returns how many rows of blank fields, such as `,,` or `""`, and how many empty lines, the last
  // call of Next skipped.
  int64_t blank_rows() const { return blank_rows_; }
  int64_t empty_lines() const { return empty_lines_; }

  // Counts the last row among the skipped lines.
  void Skip(const std::vector<std::string>& fields);
  SkippedLines& skipped() { return skipped_; }

  // Throws unless the last row has at least `least` fields, and no more than the table is wide.
  void CheckWidth(const std::vector<std::string>& fields, size_t least) const;

 private:
  bool IsTotal(const std::vector<std::string>& fields) const;
  // Takes lines from `ahead_` first.
  bool NextLine(std::string& line);
  bool HasMoreRows();

  LineReader lines_;
  std::deque<std::string> ahead_;
  CsvDialect dialect_;
  size_t width_;
  std::vector<std::string> header_;
  SkippedLines skipped_;
  int64_t line_ = 0;
  int64_t blank_rows_ = 0;
  int64_t empty_lines_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_TABLE_READER_H_
