// A convolution of one group for inference, as one call of oneDNN: its batch norm is folded into
// weights that are packed once, and the kernel applies the epilogue.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_FOLDED_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_FOLDED_H_

#include <torch/types.h>

#include "models/ops/cpu/matrix.h"
#include "models/ops/plain/batch_norm.h"
#include "models/ops/plain/made_once.h"

namespace lockstep {

class FoldedConvolution {
 public:
  // Each output is multiplied by `scale`, and gets `shift`.
  FoldedConvolution(const at::Tensor& weight, const at::Tensor& scale, const at::Tensor& shift)
      : weight_(weight), scale_(scale), shift_(shift) {}

  // `x` and any residual are channels-last, and of one type, in which the products and the result
  // are. The activation is a SiLU, a hard swish, or a ReLU, which turns a NaN into 0.
  at::Tensor operator()(const ConvolutionShape& shape, const at::Tensor& x,
                        const Epilogue& epilogue) const;

 private:
  at::Tensor weight_, scale_, shift_;
  MadeOnce<size_t, at::Tensor> packed_;  // They go by their layout, which may depend on the batch.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_FOLDED_H_
