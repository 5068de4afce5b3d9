#include "trainers/engine/replayer.h"

#include <torch/types.h>

namespace lockstep {
namespace {

constexpr size_t kMostGraphs = 64;  // Updates of further shapes run as usual.

std::vector<at::Tensor*> TensorsOf(const Objective& objective, Inputs& inputs, StepValues& values) {
  std::vector<at::Tensor*> tensors;
  if (inputs.indices.has_value()) tensors = objective.TensorsOf(inputs.indices);
  for (at::Tensor& view : inputs.views) tensors.push_back(&view);
  tensors.insert(tensors.end(),
                 {&inputs.labels, &values.lr, &values.momentum, &values.decay_scale});
  std::erase_if(tensors, [](const at::Tensor* tensor) { return !tensor->defined(); });
  return tensors;
}

}  // namespace

at::Tensor Replayer::Run(int64_t phase, Inputs inputs, StepValues values, const Work& work) {
  if (std::exchange(phase_, phase) != phase) recordings_.clear();
  const std::vector<at::Tensor*> tensors = TensorsOf(objective_, inputs, values);
  std::vector<int64_t> shapes = {inputs.global_size};
  for (const at::Tensor* tensor : tensors) {
    shapes.push_back(tensor->dim());
    std::ranges::copy(tensor->sizes(), std::back_inserter(shapes));
  }
  if (!recordings_.contains(shapes)) {
    if (recordings_.size() < kMostGraphs) recordings_[shapes];
    return work(inputs, values);
  }
  Recording& recording = recordings_[shapes];
  if (recording.graph) {
    for (size_t i = 0; i < tensors.size(); ++i) recording.buffers[i].copy_(*tensors[i]);
    recording.graph->Replay();
  } else {
    for (at::Tensor* tensor : tensors) *tensor = recording.buffers.emplace_back(tensor->clone());
    recording.graph = gpus_.Record([&] { recording.result = work(inputs, values); });
  }
  return recording.result.clone();
}

}  // namespace lockstep
