#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_

#include <memory>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Opens a Parquet or JSON file, whatever its name. Returns null for any other, which is then for a
// TableReader. Throws InputError.
std::unique_ptr<Records> OpenRecords(const TextFile& file);

// Reads a Parquet file a few thousand rows at a time, and only the columns that are asked for. A
// cell of a type that JSON lacks, such as a date, is a string. It refuses every file unless the
// program links :parquet_rows, which is left to choice because Apache Arrow takes 0.1 s to load.
std::unique_ptr<Records> OpenParquet(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_
