#include "trainers/run/tracking/tracker.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_text.h"
#include "distributed/base/log.h"
#include "distributed/stop_signal.h"
#include "trainers/run/report/scalars.h"
#include "trainers/run/tracking/mlflow_names.h"

namespace lockstep {
namespace {

using std::chrono::seconds;

constexpr seconds kPause(1), kLongestPause(30), kTimeoutAtEnd(10);
constexpr int kTriesAtEnd = 5;

// A line that waited for a reader would hold up the other threads' lines.
void Say(const std::string& line) {
  if (!OutputIsBlocked()) LogProgress(line);
}

}  // namespace

Tracker::Tracker(std::string_view uri, TrackedRun run, Files files)
    : uri_(uri),
      run_(std::move(run)),
      files_(std::move(files)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void Tracker::Add(const Value& line) {
  const int64_t step = line.At("step").AsInt(), timestamp = MlflowTimestamp();
  const bool is_of_test = line.At("kind").AsString() == "test";
  const std::lock_guard lock(mutex_);
  for (const auto& [tag, value] : ScalarsOf(line))
    metrics_.push_back({*keys_.insert(MlflowKey(tag)).first, value, step, timestamp, is_of_test});
}

void Tracker::End(RunStatus status) {
  if (!thread_.joinable()) return;
  const Activity activity("sending to MLflow");
  const bool may_linger = status == RunStatus::kFinished || status == RunStatus::kStopped;
  std::unique_lock lock(mutex_);
  status_ = status;
  changed_.notify_all();
  for (Clock::time_point start = Clock::now();
       !is_complete_ && failures_at_end_ < kTriesAtEnd && Clock::now() < start + kTimeoutAtEnd;
       NoteProgress()) {
    changed_.wait_for(lock, std::chrono::milliseconds(100));
    if (may_linger && PendingStopSignal() == 0) start = std::max(start, last_progress_.load());
  }
  lock.unlock();

  thread_.request_stop();
  thread_.join();
  if (is_complete_) return;
  LogWarning(absl::StrCat("MLflow at ", uri_,
                          " does not have all of this run; resuming it sends the rest, also if it "
                          "has finished"));
}

void Tracker::Work(const std::stop_token& stop) {
  const MlflowServer server(uri_, stop, [this] { last_progress_ = Clock::now(); });
  seconds pause = kPause;  // It is longer only after a failure.
  std::unique_lock lock(mutex_);
  while (!is_complete_ && !stop.stop_requested()) {
    const RunStatus status = status_;
    const bool has_ended = status != RunStatus::kRunning;
    lock.unlock();
    try {
      SendNews(server, status);
      if (std::exchange(pause, kPause) > kPause) Say("=> MLflow has caught up");
    } catch (const std::exception& error) {
      if (pause == kPause && !stop.stop_requested()) {
        LogWarning(absl::StrCat("cannot log to MLflow at ", uri_, ": ", error.what(),
                                ". The run goes on, and keeps trying"));
      }
      pause = std::min(2 * pause, kLongestPause);
    }
    lock.lock();

    is_complete_ = has_ended && pause == kPause;
    if (has_ended && !is_complete_) ++failures_at_end_;
    changed_.notify_all();
    changed_.wait_for(lock, stop, has_ended ? kPause : pause,
                      [&] { return is_complete_ || status_ != status; });
  }
}

void Tracker::SendNews(const MlflowServer& server, RunStatus status) {
  if (!mirror_) {
    mirror_.emplace(server, run_);
    sent_ = 0;
    uploaded_.clear();
  }
  if (std::exchange(page_, mirror_->Page()) != mirror_->Page()) {
    Say("=> the run is in MLflow at " + page_);
    if (!mirror_->TakesFiles())
      LogWarning("MLflow gets no report, as its server does not serve this experiment's artifacts");
  }

  const bool has_ended = status != RunStatus::kRunning;
  try {
    SendMetrics();
    if (has_ended) mirror_->SetStatus(status);
  } catch (const MlflowError&) {
    mirror_.reset();  // The server may have taken the last batch, or lost the whole run.
    throw;
  }

  if (!mirror_->TakesFiles()) return;
  // Some file systems keep whole seconds, and may not show the last change.
  for (const std::string& name : files_.live) Upload(name, /*only_if_changed=*/!has_ended);
  if (!has_ended) return;
  for (const std::string& name : files_.at_end) Upload(name, /*only_if_changed=*/false);
}

void Tracker::SendMetrics() {
  std::vector<Metric> batch;
  do {
    std::unique_lock lock(mutex_);
    const auto first = metrics_.begin() + sent_;
    batch.assign(first, first + std::min(MlflowRun::kMetricsAtOnce, metrics_.size() - sent_));
    lock.unlock();
    mirror_->LogMetrics(batch);
    sent_ += batch.size();
  } while (batch.size() == MlflowRun::kMetricsAtOnce);
}

void Tracker::Upload(const std::string& name, bool only_if_changed) {
  const std::filesystem::path file = files_.folder() / name;
  std::error_code absent;
  const std::filesystem::file_time_type written = std::filesystem::last_write_time(file, absent);
  if (absent || (only_if_changed && uploaded_[name] == written)) return;
  mirror_->Upload(name, FileText(file));
  uploaded_[name] = written;
}

}  // namespace lockstep
