#ifndef LOCKSTEP_MODELS_LAYERS_NORM_H_
#define LOCKSTEP_MODELS_LAYERS_NORM_H_

#include <torch/nn/module.h>

#include <memory>

#include "distributed/collectives.h"
#include "models/ops/kernels.h"
#include "models/ops/plain/batch_norm.h"

namespace lockstep {

enum class NormKind { kBatch, kGroup, kInstance };

struct NormOptions {
  NormKind kind = NormKind::kBatch;
  // Batch norm takes its statistics over this many slices of the global batch: a multiple of the
  // world size, or a divisor of it, in which case a slice spans ranks and they are synchronised.
  int64_t batch_groups = 1;
  Collectives* collectives = nullptr;  // It is null for a model that is not distributed.
  Kernels kernels;
  // These three are for batch norm.
  bool frozen = false;  // It normalises by its running statistics in training too, and keeps them.
  bool affine = true;
  double epsilon = 1e-5;
};

// A normalisation layer with PyTorch's tensor names.
class Norm : public torch::nn::Module {
 public:
  virtual at::Tensor forward(const at::Tensor& input, const Epilogue& epilogue) = 0;

  // Returns false if the layer would transpose a channels-last input on this device.
  virtual bool TakesChannelsLast(c10::Device /*device*/) const { return true; }

  // Returns its tensors if it now normalises by running statistics, and otherwise null.
  virtual const BatchNormState* FixedState() const { return nullptr; }
};

// Group norm uses 32 groups, or as many of them as divide `channels`.
std::shared_ptr<Norm> MakeNorm(int64_t channels, const NormOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_NORM_H_
