#include "trainers/engine/updater.h"

#include <torch/torch.h>

namespace lockstep {

// Buffers are not broadcast at each step: training does not read them, checkpoints take rank 0's,
// and an evaluation asks for those that it needs.
Updater::Updater(Task& task, const Rank& rank)
    : task_(task),
      group_(rank.group),
      ddp_(task.model(), rank.group,
           {.broadcast_buffers = false, .find_unused_parameters = task.has_unused_parameters()}),
      blocked_updates_(at::zeros({}, at::dtype(at::kLong).device(rank.device))) {}

at::Tensor Updater::Update(int64_t step, const Task::Batch& batch) {
  task_.model().zero_grad();
  at::Tensor totals;
  c10::intrusive_ptr<c10d::Work> summing;
  for (int micro_batch = 0; micro_batch < batch.micro_batches; ++micro_batch) {
    const bool last = micro_batch + 1 == batch.micro_batches;
    std::optional<DistributedDataParallel::NoSync> no_sync;
    if (!last) no_sync.emplace(ddp_);

    Task::Loss loss;
    const at::Tensor scaled = ddp_.Forward([&] {
      loss = task_.Forward(step, micro_batch);
      return loss.value * group_.size();  // The parts should add up, and DDP averages.
    });
    at::Tensor values = loss.value.detach().to(at::kDouble, false, /*copy=*/true).view(1);
    if (loss.statistics.defined()) values = at::cat({values, loss.statistics.detach()});
    totals = totals.defined() ? totals + values : values;
    if (last) summing = group_.StartAllReduceSum(totals);
    scaled.backward();
  }
  summing->wait();

  const at::Tensor blocked =
      blocked_updates_.gt(0).logical_or_(totals[0].isfinite().logical_not_());
  blocked_updates_.add_(blocked);
  task_.optimizer().Step(task_.LearningRate(step), blocked.to(at::kFloat));
  task_.AfterUpdate(step);
  return totals;
}

}  // namespace lockstep
