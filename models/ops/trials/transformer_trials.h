// Runs Lockstep's GPU kernels for transformers and optimizers beside ATen's operators, on random
// tensors.

#ifndef LOCKSTEP_MODELS_OPS_TRIALS_TRANSFORMER_TRIALS_H_
#define LOCKSTEP_MODELS_OPS_TRIALS_TRANSFORMER_TRIALS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "models/ops/plain/activation_kind.h"
#include "models/ops/plain/adamw_form.h"
#include "models/ops/trials/measures.h"

namespace lockstep {

struct AddNormCall {
  int64_t sequences = 1;
  int64_t length = 1;
  int64_t columns = 0;
  bool post_norm = false;
  // The rest say which terms there are.
  bool branch = true;
  bool norm = true;
  bool biases = true;
  bool scale = false;
  bool drop_path = false;
  double dropout = 0;
  bool backward = true;
};

struct ActivateCall {
  int64_t rows = 1;
  int64_t columns = 0;  // Those of the result.
  Activation activation = Activation::kGelu;
  bool gated = false;
  bool bias = true;
  bool backward = true;
};

struct BlockCalls {
  // Leaves out the backward pass, for a network that is not trained.
  void ForwardOnly() { add_norm.backward = activate.backward = false; }

  AddNormCall add_norm;
  ActivateCall activate;
};

struct DinoCall {
  int64_t images = 1;
  int64_t views = 2;
  int64_t classes = 0;
};

struct AdamWCall {
  std::vector<int64_t> sizes;
  AdamWForm form = AdamWForm::kTorch;
  double steps = 1;
  bool clips_each = false;
  bool blocked = false;
};

struct ScaleCall {
  std::vector<int64_t> sizes;
};

// `options` has the type of the activations, or of AdamW's copies.
Errors ErrorsOf(const AddNormCall& call, const at::TensorOptions& options);
Errors ErrorsOf(const ActivateCall& call, const at::TensorOptions& options);
Errors ErrorsOf(const DinoCall& call, const at::TensorOptions& options);
Errors ErrorsOf(const AdamWCall& call, const at::TensorOptions& options);
Errors ErrorsOf(const ScaleCall& call, const at::TensorOptions& options);

Timing TimingOf(const AddNormCall& call, const at::TensorOptions& options);
Timing TimingOf(const ActivateCall& call, const at::TensorOptions& options);
Timing TimingOf(const DinoCall& call, const at::TensorOptions& options);
Timing TimingOf(const AdamWCall& call, const at::TensorOptions& options);
Timing TimingOf(const ScaleCall& call, const at::TensorOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_TRIALS_TRANSFORMER_TRIALS_H_
