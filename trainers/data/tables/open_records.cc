#include "trainers/data/tables/open_records.h"

#include <fstream>

#include "distributed/base/input_error.h"
#include "trainers/data/tables/json_rows.h"

namespace lockstep {

std::unique_ptr<Records> OpenRecords(const TextFile& file) {
  std::string start(4, '\0');
  if (std::error_code absent; std::filesystem::is_regular_file(file.path, absent))
    std::ifstream(file.path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "PAR1" ? OpenParquet(file.path) : JsonRows::Open(file);
}

[[gnu::weak]] std::unique_ptr<Records> OpenParquet(const std::filesystem::path& /*path*/) {
  throw InputError("this program reads no Parquet files; turn it into shards with pack");
}

}  // namespace lockstep
