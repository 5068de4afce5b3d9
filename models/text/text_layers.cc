#include "models/text/text_layers.h"

#include <torch/torch.h>

#include "models/layers/dropout.h"
#include "models/layers/linear.h"
#include "models/text/attention.h"

namespace lockstep {

at::Tensor AddParameter(torch::nn::Module& model, const std::string& path, at::IntArrayRef shape) {
  const size_t dot = path.find('.');
  if (dot == std::string::npos) return model.register_parameter(path, at::empty(shape));
  const std::string name = path.substr(0, dot);
  if (!model.named_children().contains(name))
    model.register_module(name, std::make_shared<torch::nn::Module>());
  return AddParameter(*model.named_children()[name], path.substr(dot + 1), shape);
}

at::Tensor Activate(Activation activation, const at::Tensor& x) {
  switch (activation) {
    case Activation::kGelu:
      return at::gelu(x);
    case Activation::kTanhGelu:
      return at::gelu(x, "tanh");
    case Activation::kRelu:
      return x.relu();
    case Activation::kTanh:
      return x.tanh();
  }
  return {};
}

Dense::Dense(torch::nn::Module& model, const std::string& path, int64_t inputs, int64_t outputs)
    : weight(AddParameter(model, path + ".weight", {outputs, inputs})),
      bias(AddParameter(model, path + ".bias", {outputs})) {}

at::Tensor Dense::operator()(const at::Tensor& x) const { return Linear(x, weight, bias); }

LayerNorm::LayerNorm(torch::nn::Module& model, const std::string& path, int64_t width,
                     double epsilon)
    : weight(AddParameter(model, path + ".weight", {width})),
      bias(AddParameter(model, path + ".bias", {width})),
      epsilon(epsilon) {
  weight.detach().fill_(1);
  bias.detach().zero_();
}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
}

EncoderLayer::EncoderLayer(torch::nn::Module& model, const std::string& path,
                           const TextConfig& config)
    : config_(config),
      query_(model, path + config.names.query, config.width, config.width),
      key_(model, path + config.names.key, config.width, config.width),
      value_(model, path + config.names.value, config.width, config.width),
      attended_(model, path + config.names.attended, config.width, config.width),
      attended_norm_(model, path + config.names.attended_norm, config.width, config.norm_epsilon),
      expand_(model, path + config.names.expand, config.width, config.feed_forward_width),
      contract_(model, path + config.names.contract, config.feed_forward_width, config.width),
      output_norm_(model, path + config.names.output_norm, config.width, config.norm_epsilon) {}

at::Tensor EncoderLayer::operator()(const at::Tensor& x, const PackedBatch& batch, bool firsts_only,
                                    bool training) const {
  const auto by_head = [&](const at::Tensor& rows) {
    return rows.unflatten(1, {config_.heads, -1});
  };
  const at::Tensor input = firsts_only ? x.index_select(0, batch.firsts) : x;
  const at::Tensor context = Attend(by_head(query_(input)), by_head(key_(x)), by_head(value_(x)),
                                    batch, training ? config_.attention_dropout : 0)
                                 .flatten(1);
  const at::Tensor hidden = attended_norm_(
      DropoutAndAdd(attended_(context), training ? config_.attended_dropout : 0, input));
  const at::Tensor output = contract_(Activate(config_.activation, expand_(hidden)));
  return output_norm_(DropoutAndAdd(output, training ? config_.hidden_dropout : 0, hidden));
}

}  // namespace lockstep
