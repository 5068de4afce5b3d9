#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_

#include <filesystem>
#include <functional>
#include <vector>

#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pairs.h"

namespace lockstep {

// Reads all of a file's rows, and decides what their labels mean. A row with no id gets its
// number, from 0, and a blank text becomes the word "empty", as in ANLI's training.py. Throws an
// InputError that names the file and line.
PairSet ReadPairs(const std::filesystem::path& path, const PairFormat& format);

// A set without its rows, and each row's Pair::label_number.
struct ScannedSet {
  PairSet set;
  std::vector<double> labels;
};

// Reads a file in the same way, but only passes each row on. A row has no label yet, since what
// that means may depend on the rows after it.
ScannedSet ScanPairs(const std::filesystem::path& path, const PairFormat& format,
                     const std::function<void(Pair)>& on_row);

// Throws InputError if --group_column names a column that the set lacks.
void RequireGroups(const PairSet& set, const PairFormat& format);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_READER_H_
