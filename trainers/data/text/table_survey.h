#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_SURVEY_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_SURVEY_H_

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// What a pass over a table shows, from which a program can tell what kind of rows it has.
struct TableSurvey {
  // Reads up to `most_rows`. A .txt file with no header and no tabs has one text on each line, and
  // `format` is then changed to say so. Throws InputError.
  static TableSurvey Read(const std::filesystem::path& path, PairFormat& format,
                          int64_t most_rows = INT64_MAX);

  std::vector<std::string> names;  // A table with no header has numbers for them.
  bool has_header = true;
  PairColumns texts;
  // Each column's first few distinct values are kept, apart from the empty one.
  std::vector<std::set<std::string>> values;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TABLE_SURVEY_H_
