// Layers that register their tensors with a model under a dotted path, so that one implementation
// can carry the tensor names of any model family. Only LayerNorm initializes its values.

#ifndef LOCKSTEP_MODELS_LAYERS_DENSE_H_
#define LOCKSTEP_MODELS_LAYERS_DENSE_H_

#include <torch/nn/module.h>

#include <optional>
#include <string>

#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// Returns the module at `path`, and registers any that are missing along it.
torch::nn::Module& Submodule(torch::nn::Module& model, std::string_view path);

at::Tensor AddParameter(torch::nn::Module& model, const std::string& path, at::IntArrayRef shape);

struct Dense {
  Dense(torch::nn::Module& model, const std::string& path, int64_t inputs, int64_t outputs,
        bool has_bias = true);
  // Makes a layer with the weight of a convolution, [outputs, inputs, kernel, kernel].
  Dense(torch::nn::Module& model, const std::string& path, at::IntArrayRef weight_shape,
        bool has_bias = true);

  at::Tensor operator()(const at::Tensor& x, std::optional<Activation> activation = {}) const;
  at::Tensor WithoutBias(const at::Tensor& x) const;

  at::Tensor weight;
  at::Tensor bias;
};

struct LayerNorm {
  LayerNorm(torch::nn::Module& model, const std::string& path, int64_t hidden_size, double epsilon,
            bool has_bias = true);
  at::Tensor operator()(const at::Tensor& x) const;

  at::Tensor weight;
  at::Tensor bias;
  double epsilon;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_DENSE_H_
