// The end of a transformer's branch and the LayerNorm after it.

#ifndef LOCKSTEP_MODELS_OPS_ADD_NORM_H_
#define LOCKSTEP_MODELS_OPS_ADD_NORM_H_

#include <ATen/core/Tensor.h>

#include "models/ops/plain/branch.h"

namespace lockstep {

// Adds the branch and normalises the sum, which gives the input. With `post_norm` that also becomes
// the stream, and otherwise the sum does. `own_kernel` asks for Lockstep's GPU kernel. From that
// and from the CPU's, the input has the TypeOfProducts.
Stream AddNorm(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
               bool post_norm, bool own_kernel = false);

// Returns the type in which Lockstep's kernels now write a matrix product's input.
at::ScalarType TypeOfProducts(c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_ADD_NORM_H_
