// What a trainer supplies to the loop on one rank, role by role.

#ifndef LOCKSTEP_TRAINERS_ENGINE_TASK_H_
#define LOCKSTEP_TRAINERS_ENGINE_TASK_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "distributed/launch.h"
#include "models/layers/placement.h"
#include "trainers/engine/evaluator.h"
#include "trainers/engine/objective.h"
#include "trainers/optim/optimizer.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/report/html.h"
#include "trainers/run/run_folder.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// This rank's share of one update, on the host. The loop may fetch the next before it uses this
// one.
struct Batch {
  // Returns its micro-batches. There is at least one, also if this rank has no examples.
  std::function<std::vector<Inputs>()> upload;
  bool has_bad_samples = false;
  // All ranks call this before the update, if any has bad samples. It communicates. An InputError
  // that it throws on all ranks stops the run after a checkpoint.
  std::function<void()> report_bad_samples = [] {};
};

class BatchSource {
 public:
  virtual ~BatchSource() = default;

  // Announces that Next will be called for the steps from `begin` up to `end`. May communicate.
  virtual void Start(int64_t begin, int64_t end) = 0;
  // Must not communicate: if it throws an InputError on one rank, the others are told, and save.
  virtual Batch Next() = 0;
};

// The task's part of the run folder. Only rank 0 calls it.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Returns copies of the model's tensors, with the optimizer's state. The loop adds the epoch.
  virtual Snapshot Save(Value optimizer_state) = 0;
  // Returns the names under which the checkpoint at the end of an epoch is also kept.
  virtual std::vector<std::string> EpochCopies(int64_t /*epoch*/) const { return {}; }
  // Counts the task's other large files, for an estimate of the run's size.
  struct Copies {
    int models = 0;
    int checkpoints = 0;
    int checkpoints_per_evaluation = 0;  // --keep_checkpoints prunes these.
  };
  virtual Copies OtherCopies() const { return {}; }

  virtual ModelUse Use() const { return {}; }

  // `options` are those of config.json.
  virtual void WriteAtStart(const std::filesystem::path& /*folder*/,
                            const Value::Dict& /*options*/) {}
  // The end is the last step, or --max_steps.
  virtual void WriteAtEnd(const std::filesystem::path& /*folder*/) {}
};

struct RunLength {
  int64_t steps_per_epoch = 1;
  int64_t total_steps = 1;
  int64_t first_step = 0;             // A run that is not resumed starts here.
  int64_t epochs_per_checkpoint = 1;  // It is more where an epoch has only a few updates.
};

struct Task {
  RunLength length;
  std::shared_ptr<BatchSource> batches;
  std::shared_ptr<Objective> objective;
  std::shared_ptr<Optimizer> optimizer;  // It may be null under --evaluate.
  std::shared_ptr<Evaluator> evaluator;  // It is null if nothing is to be scored.
  std::shared_ptr<Recorder> recorder;
  // If it is set, all ranks call it once the run is finished, as they call Evaluate. It scores the
  // test sets with the chosen model, and may leave that model's weights in the objective. Rank 0
  // gets the path of the best model, if there is one.
  std::function<Evaluation(const std::filesystem::path& best)> test;
  bool evaluates_start = false;  // The starting model competes for the best.
  // If it is set, all ranks call it after that evaluation, also if the run is resumed at step 0.
  std::function<void()> before_first_update;
  bool drops_previous_at_end = false;  // A finished run keeps no previous checkpoint.

  double max_grad_norm = 0;        // If it is positive, the gradients are clipped to it.
  bool clips_each_tensor = false;  // Otherwise their joint norm is clipped.
  // A step may leave some trained parameters without a gradient. Allowing that costs a read-back.
  bool has_unused_parameters = false;
  // Updates are recorded as graphs and replayed. That needs TaskContext::may_replay, no unused
  // parameters, and no gradient checkpointing, which sets the generator's state. Two updates whose
  // inputs have the same shapes on one rank must have the same shapes on every rank.
  bool is_replayed = false;
  std::vector<at::Tensor> order_of_use;  // See DdpOptions.

  // These go into config.json.
  Value::Dict resolved_options;
  // A file or a recipe chose these. They count as given when a run is resumed.
  Value::Dict adopted_options;
  Value data_summary;
};

// What a task is made in. What it refers to outlives the task.
struct TaskContext {
  // If so, the task calls Optimizer::Shard before it loads any state.
  bool shards_optimizer() const { return run.shard_optimizer && rank.group.size() > 1; }
  // In float64 the schedules' values stay on the host.
  bool may_replay() const {
    return rank.device.is_cuda() && run.graphs != GraphMode::kOff &&
           run.precision != Precision::kFloat64;
  }

  const Rank& rank;
  const RunOptions& run;
  // An earlier start of this run may have left files here. It is empty on all ranks but 0.
  std::filesystem::path run_folder;
  int64_t seed = 0;  // LibTorch's generator has just been given it.
  Placement placement;
};

// Every rank calls this once all have met, so that a file that one node lacks ends the whole job.
// It opens the data and restores `resume`, which is null for a new run and lives only for the call.
// It may communicate and throw InputError. If it returns no task, the program is done.
using TaskFactory =
    std::function<std::optional<Task>(const TaskContext&, const Checkpoint* resume)>;

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_TASK_H_
