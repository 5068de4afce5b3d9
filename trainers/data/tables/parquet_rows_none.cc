#include "distributed/base/input_error.h"
#include "trainers/data/tables/parquet_rows.h"

namespace lockstep {

std::unique_ptr<Records> OpenParquet(const std::filesystem::path& /*path*/) {
  throw InputError("this build reads no Parquet files; save it as JSON lines or CSV");
}

}  // namespace lockstep
