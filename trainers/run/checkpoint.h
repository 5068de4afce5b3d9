// A checkpoint is the dictionary of a CheckpointLayout with one more key, "lockstep", which holds
// what an exact resume needs. docs/checkpoints.md describes the format.

#ifndef LOCKSTEP_TRAINERS_RUN_CHECKPOINT_H_
#define LOCKSTEP_TRAINERS_RUN_CHECKPOINT_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "models/io/value.h"
#include "models/weights/weights_file.h"

namespace lockstep {

// What training continues from.
struct Snapshot {
  int64_t epoch = 0;  // The number of finished epochs.
  Value::Dict model;
  Value optimizer;
  std::string arch;  // What the script calls the model. It may be empty.
  std::optional<double> best_score;
  Value task;         // RunState::task, which no layout sees. It is None in a script's checkpoint.
  Value loss_scaler;  // It is for the layouts whose script saves one, and is None if there is none.
};

// The adapter between the engine and the checkpoint keys of the script that a trainer replaces.
struct CheckpointLayout {
  Value::Dict (*write)(const Snapshot& snapshot);
  Snapshot (*read)(const Value& content);  // Throws InputError if it cannot be resumed.
  // The saved optimizer holds the learning rate of the next update, not that of the last one.
  bool saves_next_lr;
  // The flag that starts a new run from a file that cannot be resumed, for messages.
  const char* weights_flag = "pretrained";
};

// Has the keys `epoch`, `state_dict` and `optimizer`, as PyTorch's examples do.
extern const CheckpointLayout kPlainLayout;

// A layout's reader calls it first. Throws InputError unless the content has all the keys.
void RequireEntries(const Value& content, std::initializer_list<const char*> keys);

struct RunState {
  std::string trainer;
  std::string run_id;
  int64_t seed = 0;
  int64_t step = 0;  // The number of finished updates.
  int64_t steps_per_epoch = 1;
  bool evaluation_due = false;  // The evaluation that follows this step has not been done.
  std::string options;          // The flags that shape the training, as a JSON object.
  Value task;                   // Only the task reads this.
  Value loss_scaler;            // It is None unless the run is in float16.

  Value Flags() const;  // Returns `options` parsed, or None if they are not JSON.
  Value ToValue() const;
};

// A checkpoint is saved before its evaluation, so that one that fails costs no training. What the
// evaluation changes then goes in this small file beside it, with the content that ScoreOf returns.
inline constexpr char kScoreFile[] = "score.pth";
Value ScoreOf(const RunState& state, const Snapshot& snapshot);

// A checkpoint that training can continue from.
class Checkpoint {
 public:
  // Throws InputError if the file cannot be read, holds only weights, or is of a later format.
  Checkpoint(const std::filesystem::path& path, const CheckpointLayout& layout)
      : Checkpoint(WeightsFile(path), layout) {}
  Checkpoint(const WeightsFile& file, const CheckpointLayout& layout);
  // `score` has the bytes of the kScoreFile beside it, which count only if they are of its step.
  Checkpoint(WeightsFile file, const CheckpointLayout& layout, std::string score);

  const std::string& score() const { return score_; }

  const WeightsFile& file() const { return file_; }
  const CheckpointLayout& layout() const { return *layout_; }

  // Calls `use` with the snapshot. An InputError that it throws will name the file.
  template <typename Function>
  auto Use(const Function& use) const {
    return file_.Use([&](const Value&) { return use(snapshot_); });
  }

  // Returns nothing if a Python script wrote the checkpoint.
  const std::optional<RunState>& state() const { return state_; }

  // Returns the step to continue at. Without a saved step that still fits, that is after the last
  // whole epoch.
  int64_t Step(int64_t steps_per_epoch) const;

 private:
  void TakeScore();

  WeightsFile file_;
  const CheckpointLayout* layout_;
  std::string score_;
  Snapshot snapshot_;
  std::optional<RunState> state_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_CHECKPOINT_H_
