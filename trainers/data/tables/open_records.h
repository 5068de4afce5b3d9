#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_

#include <memory>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Opens a Parquet or JSON file, whatever its name. Returns null for any other, which is then for a
// TableReader. Throws InputError.
std::unique_ptr<Records> OpenRecords(const TextFile& file);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_OPEN_RECORDS_H_
