#ifndef LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_
#define LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_

#include <cstdint>
#include <optional>

#include "distributed/ddp.h"
#include "distributed/launch.h"
#include "models/layers/weight_copies.h"
#include "trainers/engine/replayer.h"
#include "trainers/engine/run_options.h"
#include "trainers/engine/task.h"
#include "trainers/optim/loss_scaler.h"

namespace lockstep {

// Makes one update at a time: forward and backward over the micro-batches, then the optimizer. It
// reads nothing back from the device. A loss that is not finite sets a flag there, the same on all
// ranks, which blocks that update and all later ones. In float16, a gradient that overflows
// skips just its own update.
class Updater {
 public:
  // Communicates: all ranks get rank 0's model.
  Updater(const Task& task, const Rank& rank, const RunOptions& options, int64_t seed);

  // Returns the loss and the task's statistics, summed over the ranks, as one float64 vector.
  at::Tensor Update(int64_t step, const std::vector<Inputs>& micro_batches);

  // Returns how many updates have been blocked. Waits for the device.
  int64_t BlockedUpdates() const { return blocked_updates_.item<int64_t>(); }

  // Returns the loss scaler's state, or None if there is none. Waits for the device.
  Value ScalerState() const { return scaler_ ? scaler_->State() : Value(); }
  void LoadScalerState(const Value& state);

 private:
  // Dropout and drop path then differ between ranks, and a resumed run draws the same masks.
  void Seed(int64_t step, int micro_batch) const;
  // Launches the update, once the first micro-batch has been seeded.
  at::Tensor Launch(int64_t step, const std::vector<Inputs>& micro_batches,
                    const StepValues& step_values);
  StepValues ValuesAt(int64_t step) const;
  std::vector<at::Tensor> Gradients() const;

  const Task& task_;
  ProcessGroup& group_;
  int64_t seed_;
  Precision precision_;
  std::vector<at::Tensor> parameters_;
  DistributedDataParallel ddp_;
  std::optional<LossScaler> scaler_;
  std::optional<WeightCopies> copies_;
  std::optional<Replayer> replayer_;
  at::Tensor blocked_updates_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_
