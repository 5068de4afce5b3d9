#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_LAYOUT_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_LAYOUT_H_
#include <string>
#include <vector>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// Where a CSV or TSV file of texts starts, and which column is which.
struct TableLayout {
  TableStart start;
  PairColumns columns;
  bool has_header = false;
};

// Throws an InputError with the cause, to which the caller adds the file's name.
TableLayout FindLayout(const TextFile& file, const PairFormat& format);

// Returns text such as "text among 'a', 'b'; name one of those with --text_column".
std::string MissingTexts(const std::vector<std::string>& names, const ColumnNames& wanted);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_LAYOUT_H_
