#ifndef LOCKSTEP_MODELS_LAYERS_CONV_UNIT_H_
#define LOCKSTEP_MODELS_LAYERS_CONV_UNIT_H_

#include <torch/nn/module.h>

#include <memory>
#include <string>

#include "models/layers/norm.h"

namespace lockstep {

// A convolution with no bias, and its norm, in channels-last memory.
class ConvUnit {
 public:
  struct Shape {
    int64_t in, out, kernel, stride = 1, groups = 1;
    // TensorFlow's "same" padding has one pixel fewer before a side that a stride of 2 divides.
    bool pads_as_tensorflow = false;
  };

  ConvUnit() = default;
  // The two names are not nested, so both register with `parent`. The weights are normal, with
  // Kaiming's deviation for their fan-out.
  ConvUnit(torch::nn::Module& parent, const std::string& conv_name, const std::string& norm_name,
           Shape shape, const NormOptions& norm);

  at::Tensor operator()(const at::Tensor& x, const Epilogue& epilogue) const;

  const Shape& shape() const { return shape_; }
  at::ScalarType dtype() const { return weight_.scalar_type(); }

 private:
  at::Tensor Convolved(const at::Tensor& x) const;

  Shape shape_{};
  at::Tensor weight_;
  std::shared_ptr<Norm> norm_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_CONV_UNIT_H_
