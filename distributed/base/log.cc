#include "distributed/base/log.h"

#include <glog/logging.h>

#include <atomic>
#include <cstdio>
#include <string>

namespace lockstep {
namespace {

// Like glog's own settings, this belongs to the process.
struct Log {
  Log() {
    FLAGS_logtostdout = true;
    FLAGS_colorlogtostdout = false;
    FLAGS_stderrthreshold = google::GLOG_WARNING;
    FLAGS_log_prefix = false;  // Users' scripts parse the lines.
    if (!google::IsGoogleLoggingInitialized()) google::InitGoogleLogging("lockstep");
  }

  std::atomic<int> rank = 0;
  std::atomic<int> world_size = 1;
};

Log& TheLog() {
  static Log log;
  return log;
}

}  // namespace

void SetLogRank(int rank, int world_size) {
  TheLog().rank = rank;
  TheLog().world_size = world_size;
}

void LogProgress(std::string_view line) {
  if (TheLog().rank != 0) return;
  LOG(INFO) << line;
  std::fflush(stdout);
}

void LogJobWarning(std::string_view message) {
  if (TheLog().rank == 0) LOG(WARNING) << "warning: " << message;
}

void LogWarning(std::string_view message) {
  const Log& log = TheLog();
  LOG(WARNING) << "warning: "
               << (log.world_size > 1 ? "rank " + std::to_string(log.rank) + ": " : "") << message;
}

void LogError(std::string_view message) {
  TheLog();
  LOG(ERROR) << "error: " << message;
}

}  // namespace lockstep
