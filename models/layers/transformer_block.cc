#include "models/layers/transformer_block.h"

#include <torch/types.h>

#include <span>

#include "models/ops/linear.h"

namespace lockstep {
namespace {

std::vector<at::Tensor> ApplyEach(const at::Tensor& x, std::span<const Dense> layers) {
  std::vector<at::Tensor> weights, biases;
  for (const Dense& layer : layers) {
    weights.push_back(layer.weight);
    biases.push_back(layer.bias);
  }
  return Linears(x, weights, biases);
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
  if (names.key.empty())
    return {
        Dense(block, names.query, size, 3 * size, options.qkv_bias && names.query_bias.empty())};
  std::vector<Dense> layers;
  for (const std::string& name : {names.query, names.key, names.value})
    layers.emplace_back(block, name, size, size, options.qkv_bias);
  return layers;
}

at::Tensor OptionalVector(torch::nn::Module& block, const std::string& name,
                          const BlockOptions& options) {
  return name.empty() ? at::Tensor() : AddParameter(block, name, {options.hidden_size});
}

// Returns the layer `name`, or the projection `shared` if there is no name.
std::optional<Dense> PositionProjection(torch::nn::Module& block, bool wanted,
                                        const std::string& name,
                                        const std::vector<Dense>& projections, size_t shared) {
  if (!wanted) return std::nullopt;
  const int64_t size = projections[0].weight.size(1);
  return name.empty() ? projections.at(shared) : Dense(block, name, size, size);
}

// Registers the norm and the scale, either of which may have no name and is then left out.
Residual ResidualOf(torch::nn::Module& block, const std::string& norm, const std::string& scale,
                    const BlockOptions& options) {
  NormWeights weights;
  if (!norm.empty()) {
    const LayerNorm layer(block, norm, options.hidden_size, options.norm_epsilon,
                          options.norm_bias);
    weights = {layer.weight, layer.bias, layer.epsilon};
  }
  return {weights, options.pre_norm, OptionalVector(block, scale, options)};
}

}  // namespace

Positions Positions::Rotary(const at::Tensor& places, int64_t head_dim, double theta,
                            at::ScalarType type) {
  const at::Tensor exponents = at::arange(0, head_dim, 2, places.options().dtype(type)) / head_dim;
  return OfAngles(places.to(type).view({-1, 1, 1}) * at::pow(theta, exponents).reciprocal());
}

Positions Positions::OfAngles(const at::Tensor& angles) {
  const at::Tensor cos = angles.cos(), sin = angles.sin();
  return {at::cat({cos, cos}, 2), at::cat({-sin, sin}, 2)};
}

Attention::Attention(torch::nn::Module& block, const AttentionNames& names,
                     const BlockOptions& options)
    : options_(options),
      projections_(Projections(WithNormFirst(block, names.norm, options), names, options)),
      query_bias_(OptionalVector(block, names.query_bias, options)),
      value_bias_(OptionalVector(block, names.value_bias, options)),
      position_key_(
          PositionProjection(block, options.relative_keys, names.position_key, projections_, 1)),
      position_query_(PositionProjection(block, options.relative_queries, names.position_query,
                                         projections_, 0)),
      output_(block, names.output, options.hidden_size, options.hidden_size, options.output_bias),
      residual_(ResidualOf(block, names.norm, names.scale, options)) {}

Hidden Attention::operator()(const Hidden& x, const PackedLayout& batch, bool training,
                             const at::Tensor& wanted, const Positions& positions) const {
  const auto pick = [&](const at::Tensor& rows) {
    return wanted.defined() ? rows.index_select(0, wanted) : rows;
  };
  // Positions and windows need every query.
  const bool picks_queries = !positions.cos.defined() && !positions.table.defined() &&
                             !positions.bias.defined() && options_.window == 0;
  const auto body = [&](const at::Tensor& all, int64_t sequences) {
    if (wanted.defined() && picks_queries && batch.uniform && projections_.size() == 1 &&
        options_.attention_dropout == 0 && SuitsOneToken(all))
      return AttendFromOneToken(pick(all), all, projections_[0].weight, projections_[0].bias,
                                options_.heads);
    std::vector<at::Tensor> qkv;
    if (projections_.size() > 1) {
      qkv = Project(picks_queries ? pick(all) : all, all);
    } else {
      qkv = projections_[0](all).chunk(3, 1);
      if (query_bias_.defined()) {
        qkv[0] = qkv[0] + query_bias_.to(qkv[0].scalar_type());
        qkv[2] = qkv[2] + value_bias_.to(qkv[2].scalar_type());
      }
      if (picks_queries) qkv[0] = pick(qkv[0]);
    }
    const at::Tensor context =
        Context(qkv,
                sequences == batch.firsts.size(0)
                    ? batch
                    : PackedLayout::Uniform(sequences, batch.mask.size(-1), all.device()),
                training, positions);
    return picks_queries ? context : pick(context);
  };
  return residual_(x, PassOver(batch, training, wanted), body, output_);
}

Hidden Attention::Across(const Hidden& x, const at::Tensor& memory, const PackedLayout& batch,
                         bool training) const {
  const auto body = [&](const at::Tensor& queries, int64_t /*sequences*/) {
    return Context(Project(queries, memory), batch, training, {});
  };
  return residual_(x, PassOver(batch, training), body, output_);
}

std::vector<at::Tensor> Attention::Project(const at::Tensor& x, const at::Tensor& memory) const {
  if (x.is_same(memory)) return ApplyEach(x, projections_);
  const at::Tensor queries = projections_[0](x);
  const std::vector<at::Tensor> rest = ApplyEach(memory, std::span(projections_).subspan(1));
  return {queries, rest[0], rest[1]};
}

at::Tensor Attention::Context(const std::vector<at::Tensor>& qkv, const PackedLayout& batch,
                              bool training, const Positions& positions) const {
  const auto by_head = [&](const at::Tensor& rows) {
    return rows.unflatten(1, {options_.heads, -1});
  };
  const auto rotated = [&](const at::Tensor& x) {
    if (!positions.cos.defined()) return x;
    const at::Tensor rows = x.unflatten(0, {-1, positions.cos.size(0)});
    return (rows * positions.cos + rows.roll(x.size(2) / 2, 3) * positions.sin)
        .flatten(0, 1)
        .to(x.scalar_type());
  };
  AttendOptions attend{.dropout = training ? options_.attention_dropout : 0,
                       .window = options_.window,
                       .distance_bias = positions.bias};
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

BranchPass Attention::PassOver(const PackedLayout& batch, bool training,
                               const at::Tensor& wanted) const {
  return {training ? options_.attention_output_dropout : 0, training ? options_.drop_path : 0,
          batch.firsts.size(0), wanted};
}

FeedForward::FeedForward(torch::nn::Module& block, const FeedForwardNames& names,
                         const BlockOptions& options)
    : options_(options),
      gate_(names.gate.empty()
                ? std::nullopt
                : std::optional(Dense(WithNormFirst(block, names.norm, options), names.gate,
                                      options.hidden_size, options.intermediate_size,
                                      options.feed_forward_bias))),
      expand_(WithNormFirst(block, names.norm, options), names.expand, options.hidden_size,
              (options.gated && !gate_ ? 2 : 1) * options.intermediate_size,
              options.feed_forward_bias),
      contract_(block, names.contract, options.intermediate_size, options.hidden_size,
                options.feed_forward_bias),
      residual_(ResidualOf(block, names.norm, names.scale, options)) {}

at::Tensor FeedForward::Expand(const at::Tensor& x, bool fuses) const {
  const Activation activation = options_.activation;
  if (gate_) return (*gate_)(x, activation) * expand_(x);
  // Lockstep's GPU kernel also adds the bias.
  if (fuses && CanFuseActivation(expand_.weight, options_.gated))
    return Activate(activation, expand_.WithoutBias(x), expand_.bias, options_.gated,
                    /*own_kernel=*/true);
  return options_.gated ? Activate(activation, expand_(x), {}, /*gated=*/true)
                        : expand_(x, activation);
}

Hidden FeedForward::operator()(const Hidden& x, bool training, int64_t sequences) const {
  const auto body = [&](const at::Tensor& input, int64_t /*sequences*/) {
    return at::dropout(Expand(input, x.fuses()), options_.activation_dropout, training);
  };
  return residual_(x,
                   {.dropout = training ? options_.output_dropout : 0,
                    .drop_path = training ? options_.drop_path : 0,
                    .sequences = sequences},
                   body, contract_);
}

}  // namespace lockstep
