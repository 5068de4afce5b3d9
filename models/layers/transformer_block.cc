#include "models/layers/transformer_block.h"

#include <torch/types.h>

#include <span>

#include "models/layers/dropout.h"

namespace lockstep {
namespace {

// Applies layers of one shape to one input in a single matrix product. On a GPU, where kernel
// launches cost more than concatenating the weights does, this halves the number of launches.
std::vector<at::Tensor> FusedProjections(const at::Tensor& x, std::span<const Dense> layers) {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const Dense& layer : layers) {
    weights.push_back(layer.weight);
    biases.push_back(layer.bias);
  }
  return at::linear(x, at::cat(weights), biases[0].defined() ? at::cat(biases) : at::Tensor())
      .chunk(std::ssize(layers), 1);
}

// Gives a pre-norm its place among the block's children before the layers that follow it.
torch::nn::Module& WithNormFirst(torch::nn::Module& block, const std::string& norm,
                                 const BlockOptions& options) {
  if (options.pre_norm) Submodule(block, norm);
  return block;
}

std::vector<Dense> Projections(torch::nn::Module& block, const AttentionNames& names,
                               const BlockOptions& options) {
  const int64_t size = options.hidden_size;
  if (names.key.empty()) return {Dense(block, names.query, size, 3 * size, options.qkv_bias)};
  std::vector<Dense> layers;
  for (const std::string& name : {names.query, names.key, names.value})
    layers.emplace_back(block, name, size, size, options.qkv_bias);
  return layers;
}

}  // namespace

Residual::Residual(torch::nn::Module& block, const std::string& norm, const std::string& scale,
                   const BlockOptions& options)
    : pre_norm_(options.pre_norm),
      norm_(block, norm, options.hidden_size, options.norm_epsilon),
      scale_(scale.empty() ? at::Tensor() : AddParameter(block, scale, {options.hidden_size})) {}

at::Tensor Residual::After(const at::Tensor& x, at::Tensor branch, double dropout, double drop_path,
                           int64_t sequences) const {
  if (scale_.defined()) branch = branch * scale_;
  if (drop_path > 0) {
    const at::Tensor kept = at::empty({sequences, 1, 1}, branch.options())
                                .bernoulli_(1 - drop_path)
                                .div_(1 - drop_path);
    branch = (branch.unflatten(0, {sequences, -1}) * kept).flatten(0, 1);
  }
  const at::Tensor sum = DropoutAndAdd(branch, dropout, x);
  return pre_norm_ ? sum : norm_(sum);
}

Attention::Attention(torch::nn::Module& block, const AttentionNames& names,
                     const BlockOptions& options)
    : options_(options),
      projections_(Projections(WithNormFirst(block, names.norm, options), names, options)),
      output_(block, names.output, options.hidden_size, options.hidden_size),
      residual_(block, names.norm, names.scale, options) {}

at::Tensor Attention::operator()(const at::Tensor& x, const PackedLayout& batch, bool training,
                                 const at::Tensor& wanted) const {
  const auto pick = [&](const at::Tensor& rows) {
    return wanted.defined() ? rows.index_select(0, wanted) : rows;
  };
  const at::Tensor picked = pick(x);
  const at::Tensor all = residual_.Before(x);
  if (projections_.size() > 1)
    return Finish(picked, Project(options_.pre_norm ? pick(all) : picked, all), batch, training);
  std::vector<at::Tensor> qkv = projections_[0](all).chunk(3, 1);
  qkv[0] = pick(qkv[0]);
  return Finish(picked, qkv, batch, training);
}

at::Tensor Attention::Across(const at::Tensor& x, const at::Tensor& memory,
                             const PackedLayout& batch, bool training) const {
  return Finish(x, Project(residual_.Before(x), memory), batch, training);
}

std::vector<at::Tensor> Attention::Project(const at::Tensor& x, const at::Tensor& memory) const {
  if (x.is_cpu()) return {projections_[0](x), projections_[1](memory), projections_[2](memory)};
  if (x.is_same(memory)) return FusedProjections(x, projections_);
  const std::vector<at::Tensor> rest = FusedProjections(memory, std::span(projections_).subspan(1));
  return {projections_[0](x), rest[0], rest[1]};
}

at::Tensor Attention::Finish(const at::Tensor& x, const std::vector<at::Tensor>& qkv,
                             const PackedLayout& batch, bool training) const {
  const auto by_head = [&](const at::Tensor& rows) {
    return rows.unflatten(1, {options_.heads, -1});
  };
  const at::Tensor context = Attend(by_head(qkv[0]), by_head(qkv[1]), by_head(qkv[2]), batch,
                                    training ? options_.attention_dropout : 0)
                                 .flatten(1);
  return residual_.After(x, output_(context), training ? options_.attention_output_dropout : 0,
                         training ? options_.drop_path : 0, batch.firsts.size(0));
}

FeedForward::FeedForward(torch::nn::Module& block, const FeedForwardNames& names,
                         const BlockOptions& options)
    : options_(options),
      expand_(WithNormFirst(block, names.norm, options), names.expand, options.hidden_size,
              (options.gated ? 2 : 1) * options.intermediate_size),
      contract_(block, names.contract, options.intermediate_size, options.hidden_size),
      residual_(block, names.norm, names.scale, options) {}

at::Tensor FeedForward::operator()(const at::Tensor& x, bool training, int64_t sequences) const {
  at::Tensor inner = expand_(residual_.Before(x));
  if (options_.gated) {
    const std::vector<at::Tensor> halves = inner.chunk(2, 1);
    inner = Activate(options_.activation, halves[0]) * halves[1];
  } else {
    inner = Activate(options_.activation, inner);
  }
  return residual_.After(x, contract_(at::dropout(inner, options_.activation_dropout, training)),
                         training ? options_.output_dropout : 0, training ? options_.drop_path : 0,
                         sequences);
}

}  // namespace lockstep
