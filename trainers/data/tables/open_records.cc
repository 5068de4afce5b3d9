#include "trainers/data/tables/open_records.h"

#include <fstream>

#include "trainers/data/tables/json_rows.h"
#include "trainers/data/tables/parquet_rows.h"

namespace lockstep {

std::unique_ptr<Records> OpenRecords(const TextFile& file) {
  std::string start(4, '\0');
  if (std::error_code absent; std::filesystem::is_regular_file(file.path, absent))
    std::ifstream(file.path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "PAR1" ? OpenParquet(file.path) : JsonRows::Open(file);
}

}  // namespace lockstep
