#ifndef LOCKSTEP_MODELS_WEIGHTS_OUTPUT_SCALE_H_
#define LOCKSTEP_MODELS_WEIGHTS_OUTPUT_SCALE_H_

#include <torch/types.h>

#include <string>

#include "models/io/value.h"

namespace lockstep {

// A checkpoint's outputs need this scale: a regressor trains on standardised labels, and a
// calibrated classifier's logits are divided by a temperature. A model that is saved for use has
// the scale folded into its last layer.
struct OutputScale {
  // Takes a checkpoint's task, and returns the identity if it has no scale. Throws InputError.
  static OutputScale In(const Value& task);
  void StoreIn(Value& task) const;

  bool is_identity() const { return mean == 0 && deviation == 1; }
  at::Tensor Apply(const at::Tensor& outputs) const { return outputs * deviation + mean; }

  // Changes the tensors PREFIXweight and PREFIXbias so that their linear layer applies the scale.
  Value::Dict FoldedInto(Value::Dict state, const std::string& prefix = "") const;

  // Does the reverse, so that training starts from the layer's own answers. A layer whose answers
  // are far from any label could not be trained to reach them, and is set to zero.
  Value::Dict TakenOutOf(Value::Dict state, const std::string& prefix = "") const;

  double mean = 0;
  double deviation = 1;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_OUTPUT_SCALE_H_
