#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_INDEX_FILE_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_INDEX_FILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/tables/line_reader.h"

namespace lockstep {

// Reads the column headed "Index" of a CSV file, as in EMAN's ImageNet subsets: sample numbers
// below `limit`. The delimiter may be a comma, semicolon, tab or bar, and titles may precede the
// header, of which it warns. Throws an InputError that names the file and line.
std::vector<int64_t> ReadIndexFile(const TextFile& file, int64_t limit,
                                   std::vector<std::string>& warnings);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_INDEX_FILE_H_
