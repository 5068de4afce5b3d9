#ifndef LOCKSTEP_MODELS_OPS_FIXED_UNIT_H_
#define LOCKSTEP_MODELS_OPS_FIXED_UNIT_H_

#include <torch/types.h>

#include <optional>

#include "models/ops/plain/batch_norm.h"

namespace lockstep {

// Computes a whole unit and its epilogue from the PackedWeights in use, in int8 if they ask for
// that. Returns nothing if none are in use, gradients are on, or this unit would not gain from
// them.
std::optional<at::Tensor> ConvolvePacked(const at::Tensor& x, const FixedUnit& unit,
                                         const Epilogue& epilogue);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_FIXED_UNIT_H_
