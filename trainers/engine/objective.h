// The mathematics of a task. A `step` is always the count of finished updates, so the first update
// is made at step 0.

#ifndef LOCKSTEP_TRAINERS_ENGINE_OBJECTIVE_H_
#define LOCKSTEP_TRAINERS_ENGINE_OBJECTIVE_H_

#include <torch/nn/module.h>

#include <any>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/engine/progress.h"

namespace lockstep {

// One micro-batch of this rank, which is on the device before the forward pass starts.
struct Inputs {
  int64_t global_size = 0;  // The examples of the whole update, over all ranks.
  std::vector<at::Tensor> views;
  at::Tensor labels;
  std::any indices;  // A type of the objective's own, such as a BatchShuffle or a PackedBatch.
};

// What the schedules give for one update.
struct ScheduledValues {
  double lr = 0;
  std::optional<double> momentum;     // That of a moving-average network.
  std::optional<double> decay_scale;  // It multiplies the optimizer's weight decay.
};

// The same as scalar tensors: in float32 on a GPU, and otherwise in float64 on the CPU.
struct StepValues {
  at::Tensor lr;
  at::Tensor momentum;
  at::Tensor decay_scale;
};

// Both are this rank's part of a whole. Summed over ranks and micro-batches, `value` is the mean
// loss of the global batch, and `statistics`, an optional vector, is what Describe reports.
struct Loss {
  at::Tensor value;
  at::Tensor statistics;
};

// A line for the console, and fields for a line of metrics.jsonl.
struct Report {
  std::string line;
  Value::Dict fields;
};

class Objective {
 public:
  virtual ~Objective() = default;

  virtual torch::nn::Module& model() = 0;
  virtual ScheduledValues Schedule(int64_t step) const = 0;
  // LibTorch's generator has just been keyed by the seed, the step, the rank and the micro-batch.
  virtual Loss Forward(const Inputs& inputs, const StepValues& values) = 0;
  // Returns the tensors in Inputs::indices, if there are any indices. Nothing else in those may
  // change what Forward does, as a graph would not see it.
  virtual std::vector<at::Tensor*> TensorsOf(std::any& /*indices*/) const {
    throw std::logic_error("this objective does not list the tensors of its indices");
  }
  // It must let go of the tensors that Forward kept for it, since graphs reuse their memory.
  virtual void AfterUpdate(const StepValues& /*values*/) {}
  // Only rank 0 calls this.
  virtual Report Describe(const Progress& progress) = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_OBJECTIVE_H_
