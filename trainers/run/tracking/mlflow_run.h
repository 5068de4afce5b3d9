#ifndef LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_RUN_H_
#define LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_RUN_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/run/tracking/mlflow_server.h"

namespace lockstep {

// --max_steps stops a run, and a signal interrupts it.
enum class RunStatus { kRunning, kFinished, kStopped, kInterrupted, kFailed };

struct TrackedRun {
  std::string id;  // It is the RunState's, which a resumed run keeps.
  std::string name;
  bool is_resumed = false;
  Value config;  // It has the content of config.json.
};

struct Metric {
  std::string_view key;  // It is an MlflowKey.
  double value;
  int64_t step;
  int64_t timestamp;  // It counts milliseconds since 1970.
  bool is_of_test;
};

int64_t MlflowTimestamp();

// One run on a tracking server. A call that fails throws. The server may have taken its metrics all
// the same, which a new object finds out.
class MlflowRun {
 public:
  static constexpr size_t kMetricsAtOnce = 1000;  // It is the server's limit.

  // Finds the server's run by its tag, or creates it in the experiment that MLFLOW_EXPERIMENT_NAME
  // or MLFLOW_EXPERIMENT_ID names. Then it logs the settings, and marks the run as running.
  MlflowRun(const MlflowServer& server, const TrackedRun& run);

  std::string Page() const;

  // Leaves out the metrics that the server had when the run was found.
  void LogMetrics(std::span<const Metric> metrics);
  void SetStatus(RunStatus status) const;

  // Returns false if the server has its clients write to a store of artifacts themselves.
  bool TakesFiles() const;
  void Upload(std::string_view name, std::string bytes) const;

 private:
  std::string Info(std::string_view key) const;
  void LogSettings(const Value& config) const;
  bool Had(const Metric& metric);
  std::vector<int64_t> StepsOf(const std::string& key) const;

  const MlflowServer& server_;
  Value found_;  // It is the server's description of the run.
  std::map<std::string, Value> latest_values_;
  std::map<std::string, std::vector<int64_t>> steps_;  // They are sorted, and fetched when needed.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_RUN_H_
