// What goes on top of pooled features.

#ifndef LOCKSTEP_MODELS_LAYERS_HEADS_H_
#define LOCKSTEP_MODELS_LAYERS_HEADS_H_

#include <torch/nn/module.h>

#include <memory>
#include <optional>
#include <vector>

#include "models/layers/norm.h"

namespace lockstep {

class Head : public torch::nn::Module {
 public:
  virtual at::Tensor forward(const at::Tensor& features) = 0;
};

enum class LinearInit {
  kPyTorch,         // Weight and bias uniform within 1 / sqrt(inputs).
  kSmallNormal,     // Standard deviation 0.01. The rest have a zero bias too.
  kKaimingFanOut,   // Standard deviation sqrt(2 / outputs).
  kTruncatedFanIn,  // Standard deviation 1 / sqrt(inputs), cut at twice that. Haiku's default.
};

class LinearHead final : public Head {
 public:
  LinearHead(int64_t inputs, int64_t outputs, LinearInit init, bool bias = true);
  at::Tensor forward(const at::Tensor& features) override;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

struct MlpOptions {
  std::vector<int64_t> widths;  // From the input to the output.
  LinearInit init = LinearInit::kPyTorch;
  bool hidden_bias = true;
  bool output_bias = true;
  std::optional<NormOptions> norm;  // It comes before each ReLU.
  bool output_norm = false;         // It also follows the last layer.
  bool output_affine = true;
  bool gelu = false;  // It takes the place of each ReLU.
};

// Its layers are numbered as in the torch.nn.Sequential that it stands for, ReLUs included.
class MlpHead final : public Head {
 public:
  explicit MlpHead(const MlpOptions& options);
  at::Tensor forward(const at::Tensor& features) override;

 private:
  std::vector<std::shared_ptr<LinearHead>> linears_;
  std::vector<std::shared_ptr<Norm>> norms_;
  bool gelu_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_HEADS_H_
