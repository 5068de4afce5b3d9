// How an image model becomes an ONNX file in int8. Linear layers compute as in Lockstep. ONNX's
// convolutions are fast in int8 only with fixed ranges, so those of a calibrated network get them,
// and otherwise only their weights are stored in int8.

#ifndef LOCKSTEP_MODELS_VISION_EXPORT_ONNX_INT8_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_ONNX_INT8_H_

#include <torch/types.h>

#include <map>
#include <mutex>
#include <string>

#include "models/ops/cpu/packed/int8_kernels.h"
#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/plain/quantize.h"
#include "models/vision/backbone.h"

namespace lockstep {

// Those of a convolution with its norm.
struct UnitRanges {
  ByteRange input;
  ByteRange normed;  // It is before the residual is added.
  ByteRange output;
};

struct OnnxInt8 {
  // Returns whether a convolution's weights are stored in int8. Without ranges, the stem's and the
  // depthwise ones are not, as they are few and matter most.
  bool Quantizes(const at::Tensor& weight) const { return !ranges.empty() || weight.size(1) > 3; }

  std::map<std::string, UnitRanges> ranges;  // They go by the name of the convolution's weight.
};

// Returns a convolution's weights in int8, [out, in, kernel, kernel], with a scale for each output.
QuantizedWeight QuantizeFilters(const at::Tensor& weight);

// Finds the ranges of a backbone's convolutions, from the images that it is run on.
class Calibration {
 public:
  // The backbone computes in float32 under `packed`, and only while this lives.
  Calibration(const Backbone& backbone, PackedWeights& packed);

  OnnxInt8 Result() const;

 private:
  std::mutex mutex_;
  // Each is [3, 2]: how far the values of UnitRanges have reached below zero, and above.
  std::map<std::string, at::Tensor> extremes_;
};

// Has the backbone's convolutions compute under `packed` what those of the file do.
void SimulateOnnxInt8(const Backbone& backbone, const OnnxInt8& int8, PackedWeights& packed);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_ONNX_INT8_H_
