#include "trainers/engine/replayer.h"

#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/types.h>

#include "distributed/base/activity.h"
#include "distributed/base/log.h"

namespace lockstep {
namespace {

constexpr size_t kMostShapes = 64;  // Updates of further shapes run eagerly.
// A replay is so few calls that the host could queue hundreds, each with its batch on the GPU.
constexpr size_t kMostQueuedReplays = 3;
// Freeing the graphs for an epoch's short last batch costs little. For every other batch of texts,
// it would cost more than the graphs save.
constexpr int64_t kEvictionsAllowed = 4;
constexpr int64_t kReplaysPerEviction = 20;

std::vector<at::Tensor*> TensorsOf(const Objective& objective, UpdateInputs& inputs) {
  StepValues& values = inputs.values;
  std::vector<at::Tensor*> tensors = {&values.lr, &values.momentum, &values.decay_scale};
  for (Inputs& micro_batch : inputs.micro_batches) {
    if (micro_batch.indices.has_value())
      std::ranges::copy(objective.TensorsOf(micro_batch.indices), std::back_inserter(tensors));
    for (at::Tensor& view : micro_batch.views) tensors.push_back(&view);
    tensors.push_back(&micro_batch.labels);
  }
  std::erase_if(tensors, [](const at::Tensor* tensor) { return !tensor->defined(); });
  return tensors;
}

std::vector<int64_t> ShapeOf(const Objective& objective, UpdateInputs& inputs) {
  std::vector<int64_t> shape = {inputs.micro_batches[0].global_size};
  for (const at::Tensor* tensor : TensorsOf(objective, inputs)) {
    shape.push_back(tensor->dim());
    std::ranges::copy(tensor->sizes(), std::back_inserter(shape));
  }
  return shape;
}

}  // namespace

at::Tensor Replayer::Run(int64_t phase, UpdateInputs inputs) {
  if (std::exchange(phase_, phase) != phase) Release();
  const std::vector<int64_t> shape = ShapeOf(objective_, inputs);
  if (const auto found = by_shape_.find(shape); found != by_shape_.end())
    return verified_phase_ == phase ? Replay(found->second, inputs) : Verify(found->second, inputs);

  MakeRoom();
  // This update also makes what is made only once, such as cuDNN's plans and the optimizer's state.
  at::Tensor result = RunEagerly(inputs);
  if (!failure_ && by_shape_.size() < kMostShapes) Record(std::move(inputs), by_shape_[shape]);
  return result;
}

void Replayer::Release() {
  by_shape_.clear();
  pool_.reset();
}

void Replayer::MakeRoom() {
  if (!pool_ || rank_.group.AllReduceMax({!pool_->HasRoomToGrow()})[0] == 0) return;
  Release();
  if (++evictions_ > kEvictionsAllowed + replays_ / kReplaysPerEviction)
    failure_ = "the GPU has too little free memory for graphs of several shapes";
}

at::Tensor Replayer::RunEagerly(const UpdateInputs& inputs) {
  if (!pool_) return update_.Launch(inputs);

  const std::set<size_t> before = pool_->LiveTensors();
  at::Tensor result;
  pool_->Lend([&] { result = update_.Launch(inputs); });
  result = result.clone();
  // A tensor that the model has just cached is in memory that the earlier graphs overwrite.
  const bool left_tensors = !std::ranges::includes(before, pool_->LiveTensors());
  if (rank_.group.AllReduceMax({left_tensors})[0] != 0) Release();
  return result;
}

void Replayer::Record(UpdateInputs inputs, Recorded& recorded) {
  const Activity activity("recording a graph");
  std::string problem;
  try {
    for (at::Tensor* tensor : TensorsOf(objective_, inputs))
      *tensor = recorded.buffers.emplace_back(tensor->clone());
    if (!pool_) pool_ = rank_.gpus.MakeGraphPool();
    recorded.recording.emplace(*pool_, [&] { recorded.result = update_.Launch(inputs); });
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    problem = absl::StrCat("an update cannot be captured as a CUDA graph (",
                           message.substr(0, message.find('\n')), ")");
  }
  Share(problem);
}

at::Tensor Replayer::Replay(const Recorded& recorded, UpdateInputs& inputs) {
  if (queued_.size() == kMostQueuedReplays) {
    const Activity activity("waiting for the GPU");
    queued_.front().synchronize();
    queued_.pop_front();
  }
  const Activity activity("replaying a graph");
  const std::vector<at::Tensor*> tensors = TensorsOf(objective_, inputs);
  for (size_t i = 0; i < tensors.size(); ++i) recorded.buffers[i].copy_(*tensors[i]);
  recorded.recording->Replay();
  ++replays_;
  const c10::DeviceType type = rank_.device.type();
  queued_.emplace_back(type).record(c10::impl::VirtualGuardImpl(type).getStream(rank_.device));
  return recorded.result.clone();
}

// The eager update comes second, so the state is right afterwards whatever the replay did.
at::Tensor Replayer::Verify(const Recorded& recorded, UpdateInputs& inputs) {
  const Activity activity("checking a graph");
  UpdateComparison comparison(update_.State());
  comparison.Rewind(Replay(recorded, inputs)[0]);
  at::Tensor result = RunEagerly(inputs);   // This may free `recorded`.
  if (update_.WasSkipped()) return result;  // That proves little, so the next one is checked too.

  Share(comparison.Agrees(result[0]) ? "" : "a replayed CUDA graph differs from an eager update");
  if (failure_) return result;
  if (!verified_phase_)
    LogProgress("=> updates are replayed as CUDA graphs; a replay agrees with an eager update");
  verified_phase_ = phase_;
  return result;
}

void Replayer::Share(const std::string& problem) {
  ProcessGroup& group = rank_.group;
  const int64_t rank = group.AllReduceMax({problem.empty() ? -1 : group.rank()})[0];
  if (rank < 0) return;
  failure_ = group.BroadcastText(problem, static_cast<int>(rank));
  if (group.size() > 1) absl::StrAppend(&*failure_, " on rank ", rank);
}

}  // namespace lockstep
