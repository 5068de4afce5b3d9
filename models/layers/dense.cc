#include "models/layers/dense.h"

#include <torch/types.h>

#include "absl/strings/str_split.h"
#include "models/ops/linear.h"
#include "models/ops/weight_copies.h"

namespace lockstep {

torch::nn::Module& Submodule(torch::nn::Module& model, std::string_view path) {
  torch::nn::Module* module = &model;
  for (const std::string_view part : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    const std::string name(part);
    if (!module->named_children().contains(name))
      module->register_module(name, std::make_shared<torch::nn::Module>());
    module = module->named_children()[name].get();
  }
  return *module;
}

at::Tensor AddParameter(torch::nn::Module& model, const std::string& path, at::IntArrayRef shape) {
  const size_t name = path.rfind('.') + 1;
  return Submodule(model, path.substr(0, name))
      .register_parameter(path.substr(name), at::empty(shape));
}

Dense::Dense(torch::nn::Module& model, const std::string& path, int64_t inputs, int64_t outputs,
             bool has_bias)
    : Dense(model, path, {outputs, inputs}, has_bias) {}

Dense::Dense(torch::nn::Module& model, const std::string& path, at::IntArrayRef weight_shape,
             bool has_bias)
    : weight(AddParameter(model, path + ".weight", weight_shape)),
      bias(has_bias ? AddParameter(model, path + ".bias", {weight_shape[0]}) : at::Tensor()) {}

at::Tensor Dense::operator()(const at::Tensor& x, std::optional<Activation> activation) const {
  return Linear(x, ProductOperand(weight), ProductOperand(bias), activation);
}

at::Tensor Dense::WithoutBias(const at::Tensor& x) const {
  return Linear(x, ProductOperand(weight), {});
}

LayerNorm::LayerNorm(torch::nn::Module& model, const std::string& path, int64_t hidden_size,
                     double epsilon, bool has_bias)
    : weight(AddParameter(model, path + ".weight", {hidden_size})),
      bias(has_bias ? AddParameter(model, path + ".bias", {hidden_size}) : at::Tensor()),
      epsilon(epsilon) {
  weight.detach().fill_(1);
  if (has_bias) bias.detach().zero_();
}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
}

}  // namespace lockstep
