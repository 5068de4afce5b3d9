// Linear layers and convolutions whose products are in int8. Each output channel of the weights has
// a scale, and so has each row or image of the input, so that no answer depends on its batch.
// Inputs and residuals are in float32 or bfloat16.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_LAYER_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_LAYER_H_

#include <torch/types.h>

#include <optional>

#include "models/ops/cpu/matrix.h"
#include "models/ops/cpu/packed/int8_kernels.h"
#include "models/ops/cpu/packed/onednn.h"
#include "models/ops/cpu/packed/packed_matrix.h"
#include "models/ops/plain/batch_norm.h"
#include "models/ops/plain/quantize.h"

namespace lockstep {

// What turns a layer's sums into its outputs, which are then multiplied by `scale` and get `shift`.
// Both may be undefined.
class Int8Outputs {
 public:
  Int8Outputs(const QuantizedWeight& weight, const at::Tensor& scale, const at::Tensor& shift);

  int64_t columns() const { return rows_.size(1); }
  // The activation must be one that HasCpuKernel.
  Dequantization With(std::optional<Activation> activation) const;

 private:
  at::Tensor rows_;
};

class Int8Linear {
 public:
  // `weight` is [outputs, inputs].
  Int8Linear(const at::Tensor& weight, const at::Tensor& scale, const at::Tensor& shift)
      : Int8Linear(QuantizeWeight(weight), scale, shift) {}

  // `x` and any residual are contiguous matrices. The result has `type`.
  at::Tensor operator()(const at::Tensor& x, const Epilogue& epilogue,
                        at::ScalarType type = at::kFloat) const;

 private:
  Int8Linear(const QuantizedWeight& weight, const at::Tensor& scale, const at::Tensor& shift)
      : matrix_(weight.values.t(), at::kChar), outputs_(weight, scale, shift) {}

  PackedMatrix matrix_;
  Int8Outputs outputs_;
};

class Int8Convolution {
 public:
  // `shape` has one group. The weights are laid out for its size of images, and take any other.
  Int8Convolution(const ConvolutionShape& shape, const at::Tensor& weight, const at::Tensor& scale,
                  const at::Tensor& shift)
      : Int8Convolution(shape, QuantizeWeight(weight.permute({0, 2, 3, 1}).flatten(1)), scale,
                        shift) {}

  // `x` and any residual are channels-last. The result is in bfloat16.
  at::Tensor operator()(const ConvolutionShape& shape, const at::Tensor& x,
                        const Epilogue& epilogue) const;

 private:
  Int8Convolution(const ConvolutionShape& shape, const QuantizedWeight& weight,
                  const at::Tensor& scale, const at::Tensor& shift);

  onednn::Layout layout_;
  size_t key_;
  at::Tensor packed_;
  Int8Outputs outputs_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_LAYER_H_
