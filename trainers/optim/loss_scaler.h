#ifndef LOCKSTEP_TRAINERS_OPTIM_LOSS_SCALER_H_
#define LOCKSTEP_TRAINERS_OPTIM_LOSS_SCALER_H_

#include <ATen/core/Tensor.h>

#include "models/io/value.h"

namespace lockstep {

// Dynamic loss scaling, which keeps float16 gradients from rounding to zero, with the defaults of
// torch.amp.GradScaler. Its state stays on the device. It never communicates: ranks agree because
// each sees the reduced gradients, which one rank's overflow makes non-finite on all.
class LossScaler {
 public:
  explicit LossScaler(c10::Device device);

  at::Tensor Scale(const at::Tensor& loss) const { return loss * scale_; }

  // Divides the gradients by the scale, and adapts it. Returns a float32 scalar that is 1 if any
  // of them overflowed, in which case the update must be skipped.
  at::Tensor Unscale(at::TensorList gradients);

  std::vector<at::Tensor> Tensors() const { return {scale_, clean_steps_}; }

  // As GradScaler.state_dict(). Waits for the device.
  Value State() const;
  void Load(const Value& state);

 private:
  at::Tensor scale_;
  at::Tensor clean_steps_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_LOSS_SCALER_H_
