#ifndef LOCKSTEP_MODELS_OPS_CPU_DROPOUT_MASK_H_
#define LOCKSTEP_MODELS_OPS_CPU_DROPOUT_MASK_H_

#include "models/ops/cpu/elementwise.h"

namespace lockstep {

// Takes its key from LibTorch's CPU generator.
DropoutMask DrawDropoutMask(double probability);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_DROPOUT_MASK_H_
