#ifndef LOCKSTEP_TRAINERS_RUN_TRACKING_TRACKER_H_
#define LOCKSTEP_TRAINERS_RUN_TRACKING_TRACKER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "models/io/value.h"
#include "trainers/run/tracking/mlflow_run.h"
#include "trainers/run/tracking/mlflow_server.h"

namespace lockstep {

// Mirrors a run to an MLflow tracking server, from a thread of its own. While the server fails, it
// warns and tries again, and nothing that it is given is dropped.
class Tracker {
 public:
  struct Files {
    std::function<std::filesystem::path()> folder;  // The tracker's thread calls it.
    std::vector<std::string> live;                  // These are uploaded whenever they change,
    std::vector<std::string> at_end;                // and these only at the end.
  };

  Tracker(std::string_view uri, TrackedRun run, Files files);

  // Takes a line of metrics.jsonl. It never waits for the server.
  void Add(const Value& line);

  // Sends the rest, and gives up after five failures, or ten seconds in which no byte travels. A
  // run that has failed or is interrupted waits ten seconds in all. Only the first call counts.
  void End(RunStatus status);

 private:
  using Clock = std::chrono::steady_clock;

  void Work(const std::stop_token& stop);
  void SendNews(const MlflowServer& server, RunStatus status);
  void SendMetrics();
  void Upload(const std::string& name, bool only_if_changed);

  const std::string uri_;
  const TrackedRun run_;
  const Files files_;

  std::mutex mutex_;  // It guards the members from here to the blank line.
  std::condition_variable_any changed_;
  std::set<std::string> keys_;
  std::deque<Metric> metrics_;  // All are kept, as the server may lose the run.
  RunStatus status_ = RunStatus::kRunning;
  bool is_complete_ = false;
  int failures_at_end_ = 0;

  std::atomic<Clock::time_point> last_progress_;

  // Only the thread uses these.
  std::optional<MlflowRun> mirror_;
  size_t sent_ = 0;
  std::string page_;
  std::map<std::string, std::filesystem::file_time_type> uploaded_;

  std::jthread thread_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_TRACKING_TRACKER_H_
