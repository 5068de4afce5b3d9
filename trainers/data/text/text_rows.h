// Streams the rows of a table or a folder of texts, in any of the layouts in docs/nli.md.

#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_ROWS_H_

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/tables/records.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// What it refers to lasts only for the call that gets it.
struct TextRow {
  bool has_no_text() const;

  int64_t line = 0;
  Value id;  // It is None if the row has none.
  std::string_view premise;
  std::optional<std::string_view> hypothesis;
  std::string_view label;
  Value::List cells;  // If the sink wants them, it has one for each of the last names noted.
  std::vector<std::string> class_cells;  // It has one for each of PairColumns::classes.
  std::string group;
};

class RowSink {
 public:
  virtual ~RowSink() = default;

  // A sink that wants cells writes the rows back, so none may be dropped. It gets every cell, and
  // no label or id. A blank row between others, or a later JSON row that lacks a text's key,
  // reaches it as a row with no text.
  virtual bool wants_cells() const { return false; }
  virtual bool takes_rows_without_text() const { return wants_cells(); }
  // It also gets the blank rows at a table's end, and the empty lines of a file of plain lines.
  virtual bool keeps_every_row() const { return false; }
  // A list in place of a pair's second text reaches it as JSON, and is not refused.
  virtual bool takes_listed_texts() const { return false; }
  // Takes a header and the first row below it. In JSON the keys may change from row to row. A table
  // with no header has numbers for names, and no `values`.
  virtual void NoteColumns(const std::vector<std::string>& names,
                           const std::vector<std::string>& values,
                           const std::optional<PairColumns>& columns) = 0;
  // Takes a Parquet file's names for the labels 0, 1 and so on, which may be none.
  virtual void NoteClassNames(const std::vector<std::string>& /*names*/) {}
  // `place` is "line " or "row ". The texts are UTF-8, and within the limit.
  virtual void Add(TextRow& row, std::string_view place, SkippedLines& skipped) = 0;
};

// These return the lines that are no rows. They throw an InputError with the line and the cause,
// to which the caller adds the file's name.
SkippedLines ReadRows(const std::filesystem::path& path, PairFormat format, RowSink& sink);
// In `format`, a column given by its number gets its name in the first row.
SkippedLines ReadRows(Records& records, PairFormat& format, RowSink& sink);

bool IsBlank(std::string_view text);

// Returns the text, or kBlankText in place of a blank one.
std::string_view OrBlankText(std::string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TEXT_ROWS_H_
