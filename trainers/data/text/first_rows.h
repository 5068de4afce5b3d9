#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_FIRST_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_FIRST_ROWS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// The start of a table, from which a program can tell what kind of rows it has.
struct FirstRows {
  // Reads a few hundred rows. A .txt file with no header and no tabs has one text on each line, and
  // `format` is then changed to say so. Throws InputError.
  static FirstRows Read(const std::filesystem::path& path, PairFormat& format);

  std::vector<std::string> names;  // A table with no header has numbers for them.
  bool has_header = true;
  PairColumns texts;
  std::vector<std::vector<std::string>> cells;  // By column, and then by row.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_FIRST_ROWS_H_
