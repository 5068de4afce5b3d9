#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_

#include <string>
#include <string_view>

namespace lockstep {

// Returns a text as a cell of a CSV file, in quotes if it needs them. One that a spreadsheet would
// run as a formula starts with an apostrophe.
std::string CsvCell(std::string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_CSV_WRITER_H_
