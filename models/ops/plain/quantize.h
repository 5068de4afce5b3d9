// How weights become 8-bit integers, in Lockstep's own inference and in an ONNX file.

#ifndef LOCKSTEP_MODELS_OPS_PLAIN_QUANTIZE_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_QUANTIZE_H_

#include <torch/types.h>

namespace lockstep {

// weight[i, j] is about values[i, j] * scales[i].
struct QuantizedWeight {
  at::Tensor values;  // int8
  at::Tensor scales;
};

// Takes [outputs, inputs]. A processor without VNNI adds the products of two neighbouring weights
// with bytes in 16 bits, so the scale leaves room for that sum, and all processors agree.
QuantizedWeight QuantizeWeight(const at::Tensor& weight);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_QUANTIZE_H_
