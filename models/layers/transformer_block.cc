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

// Returns the layer `name`, or the projection `shared` if there is no name.
std::optional<Dense> PositionProjection(torch::nn::Module& block, bool wanted,
                                        const std::string& name,
                                        const std::vector<Dense>& projections, size_t shared) {
  if (!wanted) return std::nullopt;
  const int64_t size = projections[0].weight.size(1);
  return name.empty() ? projections.at(shared) : Dense(block, name, size, size);
}

}  // namespace

Positions Positions::Rotary(const at::Tensor& places, int64_t head_dim, double theta,
                            at::ScalarType type) {
  const at::Tensor exponents = at::arange(0, head_dim, 2, places.options().dtype(type)) / head_dim;
  const at::Tensor angles =
      places.to(type).view({-1, 1, 1}) * at::pow(theta, exponents).reciprocal();
  const at::Tensor cos = angles.cos(), sin = angles.sin();
  return {at::cat({cos, cos}, 2), at::cat({-sin, sin}, 2)};
}

Residual::Residual(torch::nn::Module& block, const std::string& norm, const std::string& scale,
                   const BlockOptions& options)
    : pre_norm_(options.pre_norm),
      norm_(norm.empty() ? std::nullopt
                         : std::optional(LayerNorm(block, norm, options.hidden_size,
                                                   options.norm_epsilon, options.norm_bias))),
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
  return pre_norm_ || !norm_ ? sum : (*norm_)(sum);
}

Attention::Attention(torch::nn::Module& block, const AttentionNames& names,
                     const BlockOptions& options)
    : options_(options),
      projections_(Projections(WithNormFirst(block, names.norm, options), names, options)),
      position_key_(
          PositionProjection(block, options.relative_keys, names.position_key, projections_, 1)),
      position_query_(PositionProjection(block, options.relative_queries, names.position_query,
                                         projections_, 0)),
      output_(block, names.output, options.hidden_size, options.hidden_size, options.output_bias),
      residual_(block, names.norm, names.scale, options) {}

at::Tensor Attention::operator()(const at::Tensor& x, const PackedLayout& batch, bool training,
                                 const at::Tensor& wanted, const Positions& positions) const {
  const auto pick = [&](const at::Tensor& rows) {
    return wanted.defined() ? rows.index_select(0, wanted) : rows;
  };
  const at::Tensor picked = pick(x);
  const at::Tensor all = residual_.Before(x);
  // Positions and windows need every query.
  const bool picks_queries =
      !positions.cos.defined() && !positions.table.defined() && options_.window == 0;
  std::vector<at::Tensor> qkv;
  if (projections_.size() > 1) {
    qkv = Project(!picks_queries ? all : options_.pre_norm ? pick(all) : picked, all);
  } else {
    qkv = projections_[0](all).chunk(3, 1);
    if (picks_queries) qkv[0] = pick(qkv[0]);
  }
  const at::Tensor context = Context(qkv, batch, training, positions);
  return Finish(picked, picks_queries ? context : pick(context), batch, training);
}

at::Tensor Attention::Across(const at::Tensor& x, const at::Tensor& memory,
                             const PackedLayout& batch, bool training) const {
  return Finish(x, Context(Project(residual_.Before(x), memory), batch, training, {}), batch,
                training);
}

std::vector<at::Tensor> Attention::Project(const at::Tensor& x, const at::Tensor& memory) const {
  if (x.is_cpu()) return {projections_[0](x), projections_[1](memory), projections_[2](memory)};
  if (x.is_same(memory)) return FusedProjections(x, projections_);
  const std::vector<at::Tensor> rest = FusedProjections(memory, std::span(projections_).subspan(1));
  return {projections_[0](x), rest[0], rest[1]};
}

at::Tensor Attention::Context(const std::vector<at::Tensor>& qkv, const PackedLayout& batch,
                              bool training, const Positions& positions) const {
  const auto by_head = [&](const at::Tensor& rows) {
    return rows.unflatten(1, {options_.heads, -1});
  };
  const auto rotated = [&](const at::Tensor& x) {
    if (!positions.cos.defined()) return x;
    return (x * positions.cos + x.roll(x.size(2) / 2, 2) * positions.sin).to(x.scalar_type());
  };
  AttendOptions attend{training ? options_.attention_dropout : 0, options_.window};
  if (positions.table.defined()) {
    const at::Tensor table = at::dropout(positions.table, options_.position_dropout, training);
    const auto by_distance = [&](const std::optional<Dense>& layer) {
      return layer ? by_head((*layer)(table).index_select(0, positions.rows)) : at::Tensor();
    };
    attend.relative_keys = by_distance(position_key_);
    attend.relative_queries = by_distance(position_query_);
  }
  return Attend(rotated(by_head(qkv[0])), rotated(by_head(qkv[1])), by_head(qkv[2]), batch, attend)
      .flatten(1);
}

at::Tensor Attention::Finish(const at::Tensor& x, const at::Tensor& context,
                             const PackedLayout& batch, bool training) const {
  return residual_.After(x, output_(context), training ? options_.attention_output_dropout : 0,
                         training ? options_.drop_path : 0, batch.firsts.size(0));
}

FeedForward::FeedForward(torch::nn::Module& block, const FeedForwardNames& names,
                         const BlockOptions& options)
    : options_(options),
      expand_(WithNormFirst(block, names.norm, options), names.expand, options.hidden_size,
              (options.gated ? 2 : 1) * options.intermediate_size, options.feed_forward_bias),
      contract_(block, names.contract, options.intermediate_size, options.hidden_size,
                options.feed_forward_bias),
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
