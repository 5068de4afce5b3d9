#ifndef LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_
#define LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_

#include <cstdint>
#include <optional>

#include "distributed/ddp.h"
#include "distributed/launch.h"
#include "models/ops/weight_copies.h"
#include "trainers/engine/replayer.h"
#include "trainers/engine/task.h"
#include "trainers/optim/loss_scaler.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// Makes one update at a time: forward and backward over the micro-batches, then the optimizer. It
// reads nothing back from the device. A loss that is not finite sets a flag there, the same on all
// ranks, which blocks that update and all later ones. In float16, a gradient that overflows
// skips just its own update.
class Updater final : private EagerUpdate {
 public:
  // Communicates: all ranks get rank 0's model.
  Updater(const Task& task, const Rank& rank, const RunOptions& options, int64_t seed);

  // Returns the loss and the task's statistics, summed over the ranks, as one float64 vector.
  at::Tensor Update(int64_t step, const std::vector<Inputs>& micro_batches);

  // Frees the memory that graphs hold, for an evaluation. All ranks call it.
  void ReleaseGraphs() {
    if (replayer_) replayer_->Release();
  }

  // Returns how many updates have been blocked. Waits for the device.
  int64_t BlockedUpdates() const { return blocked_updates_.item<int64_t>(); }

  // Returns the loss scaler's state, or None if there is none. Waits for the device.
  Value ScalerState() const { return scaler_ ? scaler_->State() : Value(); }
  void LoadScalerState(const Value& state);

 private:
  at::Tensor Launch(const UpdateInputs& inputs) override;
  UpdatedState State() const override;
  bool WasSkipped() const override { return skipped_.item<float>() != 0; }

  // Sums the gradients over the micro-batches and the ranks, and returns what Update does.
  at::Tensor ForwardAndBackward(const UpdateInputs& inputs);
  void StepOptimizer(const at::Tensor& loss, const StepValues& values);
  // Dropout and drop path then differ between ranks, and a resumed run draws the same masks.
  void Seed(int micro_batch) const;
  // Goes on without graphs after the replayer has failed. Communicates.
  void StopReplaying();
  void DropGradients() const;
  StepValues ValuesAt(int64_t step) const;
  std::vector<at::Tensor> Gradients() const;

  const Task& task_;
  ProcessGroup& group_;
  int64_t seed_;
  Precision precision_;
  GraphMode graphs_;
  DdpOptions ddp_options_;
  std::vector<at::Tensor> parameters_;
  std::optional<DistributedDataParallel> ddp_;
  bool own_scale_kernel_ = false;
  std::optional<LossScaler> scaler_;
  std::optional<WeightCopies> copies_;
  std::optional<Replayer> replayer_;
  at::Tensor blocked_updates_;
  at::Tensor skipped_;  // It is 1 if the last update was blocked or overflowed.
  // What a replay runs outside its graphs finds these here.
  int64_t step_ = 0;
  c10::intrusive_ptr<c10d::Work> summing_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_UPDATER_H_
