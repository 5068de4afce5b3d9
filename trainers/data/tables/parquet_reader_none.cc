#include "distributed/base/input_error.h"
#include "trainers/data/tables/parquet_reader.h"

namespace lockstep {

std::unique_ptr<ParquetReader> ParquetReader::Open(const std::filesystem::path& /*path*/) {
  throw InputError("this build reads no Parquet files; save it as JSON lines or CSV");
}

}  // namespace lockstep
