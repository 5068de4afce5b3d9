#ifndef LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_H_

#include <torch/types.h>

#include "models/ops/plain/activation_kind.h"

namespace lockstep {

at::Tensor ActivateByAten(Activation activation, const at::Tensor& x);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_H_
