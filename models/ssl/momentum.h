#ifndef LOCKSTEP_MODELS_SSL_MOMENTUM_H_
#define LOCKSTEP_MODELS_SSL_MOMENTUM_H_

#include <torch/nn/module.h>

#include <vector>

#include "distributed/collectives.h"

namespace lockstep {

// average = m * average + (1 - m) * value, where `m` is a scalar in float64 on the CPU, or in
// float32 on the device.
void MoveAverages(at::TensorList averages, at::TensorList values, const at::Tensor& m);

// Keeps a target network at the moving average of an online network of the same shape.
class MomentumTarget {
 public:
  // Freezes the target's parameters. With `eman` (Cai et al., 2021), batch norm's running
  // statistics are averaged too, and the target should be run in evaluation mode.
  MomentumTarget(const torch::nn::Module& online, const torch::nn::Module& target, bool eman);

  // Moves the target by MoveAverages. With `eman` it communicates: every rank averages rank 0's
  // statistics, so that all keep the same target.
  void Update(const at::Tensor& m, Collectives& collectives) const;

  void CopyParameters() const;

 private:
  std::vector<at::Tensor> online_;
  std::vector<at::Tensor> target_;
  std::vector<at::Tensor> online_statistics_;
  std::vector<at::Tensor> online_counters_;
  std::vector<at::Tensor> target_counters_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_MOMENTUM_H_
