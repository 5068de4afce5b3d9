#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_

#include <string>
#include <string_view>

#include "models/io/value.h"

namespace lockstep {

// Returns a text as a cell of a CSV file, in quotes if it needs them. One that a spreadsheet would
// run as a formula starts with an apostrophe.
std::string CsvCell(std::string_view text);

// Returns the cells as a row of a CSV file, with its line break.
std::string CsvLine(const Value::List& cells);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_
