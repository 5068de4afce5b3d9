#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_ROWS_H_

#include <filesystem>
#include <memory>

#include "trainers/data/tables/records.h"

namespace lockstep {

// Reads a Parquet file through Apache Arrow, a few thousand rows at a time, and only the columns
// that are asked for. A cell of a type that JSON lacks, such as a date, is a string.
std::unique_ptr<Records> OpenParquet(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_PARQUET_ROWS_H_
