#include "trainers/engine/loop.h"

#include <torch/torch.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/stop_signal.h"
#include "models/weights/state_dict.h"
#include "trainers/engine/meters.h"
#include "trainers/engine/updater.h"

namespace lockstep {
namespace {

using Clock = Meters::Clock;

bool Writes(const RunFolder* folder) { return folder != nullptr && folder->exists(); }

// The epoch of the last finished update.
int64_t EpochOf(const RunState& state) {
  return std::max<int64_t>(0, state.step - 1) / state.steps_per_epoch;
}

void Record(RunFolder& folder, std::string_view kind, const RunState& state, Value::Dict fields,
            const Task::Report& report) {
  fields.insert(fields.begin(),
                {{"kind", std::string(kind)}, {"step", state.step}, {"epoch", EpochOf(state)}});
  fields.insert(fields.end(), report.fields.begin(), report.fields.end());
  folder.AppendMetrics(fields);
  LogProgress(report.line);
}

class Loop {
 public:
  Loop(Task& task, const Rank& rank, const RunOptions& options, RunState state, RunFolder* folder)
      : task_(task),
        group_(rank.group),
        options_(options),
        state_(std::move(state)),
        folder_(folder),
        updater_(task, rank) {}

  int Run() {
    const int64_t total = task_.shape().total_steps;
    const int64_t end = std::min(total, options_.max_steps.value_or(total));
    task_.model().train();
    if (state_.evaluation_due) EvaluateIfAllowed();
    task_.StartBatches(state_.step, end);

    for (mark_ = Clock::now(); state_.step < end;) {
      const Turn turn = NextTurn();
      if (turn.signal != 0 || turn.error) return Stop(turn);
      if (turn.save) Save();
      Update(turn);
      if (state_.step % options_.print_freq == 0 || state_.step == end) Log();
      SaveAndEvaluateIfDue();
    }
    Save();
    if (Writes(folder_)) task_.WriteAtEnd(folder_->path());
    LogProgress(absl::StrCat(state_.step < total ? "=> stopped" : "=> finished", " at step ",
                             state_.step, " of ", total, Whereabouts()));
    return 0;
  }

 private:
  // The next batch, and what all ranks have agreed to do with it.
  struct Turn {
    Task::Batch batch;
    Clock::duration data_time{};
    int signal = 0;
    bool save = false;
    std::optional<std::string> error;
  };

  Turn NextTurn() {
    Turn turn;
    const Clock::time_point start = Clock::now();
    try {
      turn.batch = task_.NextBatch();
    } catch (const InputError& error) {
      turn.error = error.what();
    }
    turn.data_time = Clock::now() - start;

    const bool overdue = Writes(folder_) && !options_.checkpoint_every &&
                         start - saved_at_ >= options_.checkpoint_interval;
    const std::vector<int64_t> votes =
        group_.AllReduceMax({PendingStopSignal(), overdue, turn.error ? group_.rank() : -1});
    turn.signal = static_cast<int>(votes[0]);
    turn.save = votes[1] != 0;
    if (votes[2] >= 0) turn.error = group_.BroadcastText(turn.error.value_or(""), votes[2]);
    return turn;
  }

  void Update(const Turn& turn) {
    if (state_.step % state_.steps_per_epoch == 0) meters_.StartEpoch();
    const at::Tensor values = updater_.Update(state_.step, turn.batch);
    ++state_.step;
    const Clock::time_point start = std::exchange(mark_, Clock::now());
    meters_.Add({values, turn.batch.examples, mark_ - start, turn.data_time});
  }

  void SaveAndEvaluateIfDue() {
    state_.evaluation_due = task_.EvaluatesAt(state_.step);
    if (state_.step % state_.steps_per_epoch == 0) {
      Save(task_.CheckpointCopies(EpochOf(state_)));
    } else if (state_.evaluation_due ||
               (options_.checkpoint_every && state_.step % *options_.checkpoint_every == 0)) {
      Save();
    }
    // After the save, so that an evaluation that fails costs no training.
    if (state_.evaluation_due) EvaluateIfAllowed();
  }

  // At max_steps, the evaluation is left for a resumed run.
  void EvaluateIfAllowed() {
    if (options_.max_steps && state_.step >= *options_.max_steps) return;
    group_.Barrier();  // If it fails on another rank, rank 0 has saved by then.
    const Task::Evaluation evaluation = Evaluate(task_, state_, folder_);
    state_.evaluation_due = false;
    saved_step_.reset();
    Save(evaluation.checkpoint_copies);
    mark_ = Clock::now();
  }

  int Stop(const Turn& turn) {
    if (meters_.has_unread()) Log();
    Save();
    LogProgress(absl::StrCat("=> stopped at step ", state_.step, Whereabouts()));
    if (!turn.error) return kSignalExitBase + turn.signal;
    group_.Barrier();  // A failure ends the other ranks, so rank 0 must have saved by then.
    throw InputError(*turn.error);
  }

  void Log() {
    RequireFiniteLoss();
    Progress progress{.step = state_.step,
                      .steps_per_epoch = state_.steps_per_epoch,
                      .rate = task_.LearningRate(state_.step - 1)};
    const Meters::Throughput throughput = meters_.Read(progress);
    if (folder_ == nullptr) return;
    Record(*folder_, "train", state_,
           {{"loss", progress.loss.now},
            {"lr", progress.rate},
            {"samples_per_s", throughput.samples_per_s},
            {"data_wait", throughput.data_wait}},
           task_.Describe(progress));
  }

  // Does nothing if this step is already saved. Does not communicate.
  void Save(const std::vector<std::string>& copies = {}) {
    RequireFiniteLoss();
    if (!Writes(folder_) || saved_step_ == state_.step) return;
    // A gradient can overflow while the loss is still finite.
    for (const auto& tensor : NamedState(task_.model())) {
      if (!tensor.value().isfinite().all().item<bool>()) Diverged(tensor.key(), state_.step);
    }
    state_.task = task_.PrivateState();
    Value::Dict content = task_.State(state_.step);
    content.emplace_back(kRunStateKey, state_.ToValue());
    folder_->SaveCheckpoint(content, copies);
    saved_step_ = state_.step;
    saved_at_ = Clock::now();
  }

  void RequireFiniteLoss() const {
    const int64_t blocked = updater_.BlockedUpdates();
    if (blocked > 0) Diverged("the loss", state_.step - blocked + 1);
  }

  [[noreturn]] static void Diverged(std::string_view what, int64_t step) {
    throw std::runtime_error(
        absl::StrCat(what, " is not finite at step ", step,
                     "; no checkpoint was written from then on. Try a lower learning rate"));
  }

  std::string Whereabouts() const {
    if (!Writes(folder_)) return "";
    return "; the checkpoint is " + (folder_->path() / kLatestCheckpointFile).string();
  }

  Task& task_;
  ProcessGroup& group_;
  const RunOptions& options_;
  RunState state_;
  RunFolder* folder_;
  Updater updater_;
  Meters meters_;
  Clock::time_point mark_;  // When the update before this one ended.
  Clock::time_point saved_at_ = Clock::now();
  std::optional<int64_t> saved_step_;
};

}  // namespace

int Train(Task& task, const Rank& rank, const RunOptions& options, RunState state,
          RunFolder* folder) {
  return Loop(task, rank, options, std::move(state), folder).Run();
}

Task::Evaluation Evaluate(Task& task, const RunState& state, RunFolder* folder) {
  const torch::NoGradGuard no_grad;
  task.model().eval();
  Task::Evaluation evaluation = task.Evaluate(state.step);
  task.model().train();
  for (const Task::Report& report : evaluation.reports) {
    if (folder != nullptr) Record(*folder, "eval", state, {}, report);
  }
  if (Writes(folder) && evaluation.write_files) evaluation.write_files(folder->path());
  return evaluation;
}

}  // namespace lockstep
