#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_

#include <filesystem>
#include <vector>

#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pairs.h"

namespace lockstep {

struct PairFormat {
  ColumnNames columns;
  // This gives the meaning of the labels 0, 1 and 2. If it is empty, they are entailment, neutral
  // and contradiction, and a file with no 2 is refused, because it may be two-way. A two-way order
  // applies only to files with no 2 and no contradiction.
  std::vector<Label> label_order;
  std::string encoding;
};

// Reads JSON, TSV, CSV or Parquet, in any of the layouts in docs/nli.md. A row with no id gets its
// number, from 0, and a blank text becomes the word "empty", as in ANLI's training.py. Throws an
// InputError that names the file and line.
PairSet ReadPairs(const std::filesystem::path& path, const PairFormat& format);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_
