#include "models/layers/transformer_block.h"

#include <torch/types.h>

#include <span>

#include "models/ops/cpu/plain_float.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/weight_copies.h"

namespace lockstep {
namespace {

// Applies layers of one shape to one input in a single matrix product. On a GPU, where
// launches cost more than joining the weights does, this halves the number of launches.
std::vector<at::Tensor> FusedProjections(const at::Tensor& x, std::span<const Dense> layers) {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const Dense& layer : layers) {
    weights.push_back(layer.weight);
    biases.push_back(layer.bias);
  }
  return at::linear(x, ProductOperand(weights), ProductOperand(biases))
      .chunk(std::ssize(layers), 1);
}

// Attends from one token of each sequence, whose rows are `asking`, to `all`, where the sequences
// are of one length. The keys and values are never made: the queries go back through the keys'
// weights, and the values' weights apply to the weighted mean of the tokens. The keys' bias
// cancels.
at::Tensor AttendFromOneToken(const at::Tensor& asking, const at::Tensor& all, const Dense& qkv,
                              int64_t heads) {
  const std::vector<at::Tensor> weights = qkv.weight.view({3, heads, -1, all.size(1)}).unbind();
  const at::Tensor biases = qkv.bias.defined() ? qkv.bias.view({3, heads, 1, -1}) : at::Tensor();
  const auto project = [&](const at::Tensor& x, int part) {  // The result is [heads, B, head_dim].
    const at::Tensor y = x.matmul(weights[part].mT());
    return biases.defined() ? y + biases[part] : y;
  };
  const at::Tensor tokens = all.unflatten(0, {asking.size(0), -1});  // [B, L, C]
  const at::Tensor queries =
      project(asking.expand({heads, -1, -1}), 0) / std::sqrt(weights[0].size(1));
  const at::Tensor scores =
      queries.bmm(weights[1]).transpose(0, 1).bmm(tokens.mT());  // [B, heads, L]
  return project(scores.softmax(2).bmm(tokens).transpose(0, 1), 2).transpose(0, 1).flatten(1);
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

// Registers the norm and the scale, either of which may have no name and is then left out.
Residual ResidualOf(torch::nn::Module& block, const std::string& norm, const std::string& scale,
                    const BlockOptions& options) {
  NormWeights weights;
  if (!norm.empty()) {
    const LayerNorm layer(block, norm, options.hidden_size, options.norm_epsilon,
                          options.norm_bias);
    weights = {layer.weight, layer.bias, layer.epsilon};
  }
  return {weights, options.pre_norm,
          scale.empty() ? at::Tensor() : AddParameter(block, scale, {options.hidden_size})};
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

Attention::Attention(torch::nn::Module& block, const AttentionNames& names,
                     const BlockOptions& options)
    : options_(options),
      projections_(Projections(WithNormFirst(block, names.norm, options), names, options)),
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
  const bool picks_queries =
      !positions.cos.defined() && !positions.table.defined() && options_.window == 0;
  const auto body = [&](const at::Tensor& all, int64_t sequences) {
    if (wanted.defined() && picks_queries && batch.uniform && projections_.size() == 1 &&
        options_.attention_dropout == 0 && IsPlainCpuFloat(all))
      return AttendFromOneToken(pick(all), all, projections_[0], options_.heads);
    std::vector<at::Tensor> qkv;
    if (projections_.size() > 1) {
      qkv = Project(picks_queries ? pick(all) : all, all);
    } else {
      qkv = projections_[0](all).chunk(3, 1);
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

BranchPass Attention::PassOver(const PackedLayout& batch, bool training,
                               const at::Tensor& wanted) const {
  return {training ? options_.attention_output_dropout : 0, training ? options_.drop_path : 0,
          batch.firsts.size(0), wanted};
}

FeedForward::FeedForward(torch::nn::Module& block, const FeedForwardNames& names,
                         const BlockOptions& options)
    : options_(options),
      expand_(WithNormFirst(block, names.norm, options), names.expand, options.hidden_size,
              (options.gated ? 2 : 1) * options.intermediate_size, options.feed_forward_bias),
      contract_(block, names.contract, options.intermediate_size, options.hidden_size,
                options.feed_forward_bias),
      residual_(ResidualOf(block, names.norm, names.scale, options)) {}

Hidden FeedForward::operator()(const Hidden& x, bool training, int64_t sequences) const {
  const auto body = [&](const at::Tensor& input, int64_t /*sequences*/) {
    const bool fuses = x.fuses() && gpu::CanRunActivate(expand_.weight.t(), options_.gated);
    const at::Tensor inner =
        fuses ? gpu::Activate(options_.activation, expand_.WithoutBias(input), expand_.bias,
                              options_.gated)
              : Activate(options_.activation, expand_(input), {}, options_.gated);
    return at::dropout(inner, options_.activation_dropout, training);
  };
  return residual_(
      x, {training ? options_.output_dropout : 0, training ? options_.drop_path : 0, sequences},
      body, contract_);
}

}  // namespace lockstep
