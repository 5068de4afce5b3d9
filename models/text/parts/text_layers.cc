#include "models/text/parts/text_layers.h"

#include <torch/types.h>

#include "models/layers/recompute.h"

namespace lockstep {

namespace {

// These are BART's tensor names, as no other family has a decoder.
Attention CrossAttention(torch::nn::Module& layer, const TextConfig& config) {
  for (const char* first : {"encoder_attn.k_proj", "encoder_attn.v_proj"}) Submodule(layer, first);
  return {layer,
          {"encoder_attn.q_proj", "encoder_attn.k_proj", "encoder_attn.v_proj",
           "encoder_attn.out_proj", "encoder_attn_layer_norm"},
          BlockOptionsOf(config, config.decoder)};
}

}  // namespace

BlockOptions BlockOptionsOf(const TextConfig& config, const Stack& stack) {
  return {.hidden_size = config.hidden_size,
          .heads = stack.heads,
          .intermediate_size = stack.intermediate_size,
          .norm_epsilon = config.norm_epsilon,
          .activation = config.activation,
          .attention_dropout = config.attention_dropout,
          .attention_output_dropout = config.attention_output_dropout.value_or(0),
          .activation_dropout = config.activation_dropout.value_or(0),
          .output_dropout = config.output_dropout.value_or(0)};
}

torch::nn::Module& LayerModule(torch::nn::Module& model, const std::string& path,
                               const TextConfig& config) {
  torch::nn::Module& layer = Submodule(model, config.prefix + path);
  for (const std::string& first : config.listed_first) Submodule(layer, first);
  return layer;
}

TransformerLayer::TransformerLayer(torch::nn::Module& model, const std::string& path,
                                   const TextConfig& config, bool in_decoder)
    : module_(LayerModule(model, path, config)),
      self_(module_, config.attention,
            BlockOptionsOf(config, in_decoder ? config.decoder : config.encoder)),
      cross_(in_decoder ? std::optional(CrossAttention(module_, config)) : std::nullopt),
      feed_forward_(module_, config.feed_forward,
                    BlockOptionsOf(config, in_decoder ? config.decoder : config.encoder)) {}

TransformerLayer::TransformerLayer(torch::nn::Module& model, const std::string& path,
                                   const TextConfig& config, const BlockOptions& options,
                                   const AttentionNames& names)
    : module_(LayerModule(model, path, config)),
      self_(module_, names, options),
      feed_forward_(module_, config.feed_forward, options) {}

Hidden TransformerLayer::operator()(Hidden x, const PackedBatch& batch, Pass pass,
                                    const at::Tensor& wanted, const at::Tensor& encoded,
                                    const Positions& positions) const {
  PackedBatch own = batch;
  own.causal = cross_ && !wanted.defined();  // A last token needs no causal mask.
  const auto run = [=, this](const Hidden& input, const at::Tensor& memory, const Positions& used) {
    Hidden y = self_(input, own, pass.training, wanted, used);
    if (cross_) y = cross_->Across(y, memory, batch, pass.training);
    return feed_forward_(y, pass.training);
  };
  if (!pass.recompute) return run(x, encoded, positions);
  std::vector inputs = {x.Sum()};
  if (cross_) inputs.push_back(encoded);
  const auto learned = positions.bias.defined() ? &Positions::bias : &Positions::table;
  if ((positions.*learned).defined()) inputs.push_back(positions.*learned);
  const TensorFunction again = [=, this](const std::vector<at::Tensor>& given) {
    Positions used = positions;
    if ((used.*learned).defined()) used.*learned = given.back();
    return run(Hidden(given[0], pass.fuses), cross_ ? given[1] : at::Tensor(), used).Sum();
  };
  return Hidden(Recompute(again, inputs, module_.parameters()), pass.fuses);
}

}  // namespace lockstep
