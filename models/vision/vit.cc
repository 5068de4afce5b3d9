#include "models/vision/vit.h"

#include <absl/strings/match.h>
#include <torch/types.h>

#include <numbers>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/gpus/upload.h"
#include "models/layers/patches.h"
#include "models/layers/recompute.h"
#include "models/ops/linear.h"
#include "models/vision/config_checks.h"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 3> kTableResizeNames = {"by_scale", "by_size",
                                                               "antialiased"};
constexpr std::array<std::string_view, 5> kPoolingNames = {
    "class_token", "patch_mean", "token_mean", "both_tokens", "normed_patch_mean"};

// Returns the matrix [to, from] that resizes one axis of the table. Resizing is linear, so two
// products do it, and their gradient repeats bit for bit where that of interpolation does not.
at::Tensor Resizer(TableResize resize, int64_t from, int64_t to) {
  const at::Tensor identity = at::eye(from, at::kDouble).view({1, 1, from, from});
  if (resize == TableResize::kAntialiased)
    return at::_upsample_bicubic2d_aa(identity, {to, from}, false)[0][0];
  const auto scale =
      resize == TableResize::kByScale ? std::optional((to + 0.1) / from) : std::nullopt;
  return at::upsample_bicubic2d(identity, {to, from}, false, scale, std::nullopt)[0][0];
}

at::Tensor Resized(const at::Tensor& table, const VitConfig& config, Size grid,
                   const std::function<at::Tensor(int from, int to)>& resizer) {
  const Size own = config.table();
  if (grid == own) return table;
  const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
  const int64_t first = config.prefix_positions();
  const at::Tensor rows = resizer(own.height, grid.height)
                              .mm(table[0].slice(0, first).view({own.height, -1}))
                              .view({-1, own.width, config.hidden_size});
  const at::Tensor patches =
      resizer(own.width, grid.width).expand({rows.size(0), -1, -1}).bmm(rows);
  return at::cat({table.slice(1, 0, first), patches.view({1, -1, config.hidden_size})}, 1);
}

}  // namespace

std::pair<AttentionNames, FeedForwardNames> BlockNames(const VitConfig& config) {
  AttentionNames attention{.query = "attn.qkv", .output = "attn.proj", .norm = "norm1"};
  FeedForwardNames feed_forward{"mlp.fc1", "mlp.fc2", "norm2"};
  const bool is_dinov3 = config.rope_theta > 0;
  if (config.layer_scale) {
    attention.scale = is_dinov3 ? "gamma_1" : "ls1.gamma";
    feed_forward.scale = is_dinov3 ? "gamma_2" : "ls2.gamma";
  }
  if (is_dinov3 && config.qkv_bias) {
    attention.query_bias = "attn.q_bias";
    attention.value_bias = "attn.v_bias";
  }
  if (is_dinov3 && config.swiglu) {
    feed_forward.gate = "mlp.fc1_g";
    feed_forward.expand = "mlp.fc1_x";
  }
  return {attention, feed_forward};
}

VitConfig VitConfig::Of(const Value& settings) {
  const auto resize = std::ranges::find(kTableResizeNames, settings.At("resize").AsString()) -
                      kTableResizeNames.begin();
  const auto pooling =
      std::ranges::find(kPoolingNames, settings.Or("pooling", "class_token").AsString()) -
      kPoolingNames.begin();
  const VitConfig config{ConfigSize(settings, "hidden_size"),
                         ConfigSize(settings, "depth", {}, 1, 1000),
                         ConfigSize(settings, "heads"),
                         ConfigSize(settings, "intermediate_size"),
                         ConfigSize(settings, "patch_size", {}, 1, 256),
                         ConfigSize(settings, "grid", {}, 1, 1024),
                         ConfigSize(settings, "registers", {}, 0),
                         settings.At("class_position").AsBool(),
                         settings.At("qkv_bias").AsBool(),
                         settings.At("layer_scale").AsBool(),
                         settings.At("swiglu").AsBool(),
                         settings.At("pools_patches").AsBool(),
                         settings.At("norm_epsilon").AsNumber(),
                         static_cast<TableResize>(resize),
                         ConfigSize(settings, "last_blocks", 1),
                         settings.Or("distilled", false).AsBool(),
                         static_cast<VitPooling>(pooling),
                         settings.Find("oblong_columns") == nullptr
                             ? std::nullopt
                             : std::optional(ConfigSize(settings, "oblong_columns", {}, 1, 1024)),
                         settings.Or("rope_theta", 0).AsNumber()};
  if (pooling == std::ssize(kPoolingNames) ||
      ((config.pooling == VitPooling::kTokenMean || config.pooling == VitPooling::kBothTokens) &&
       !config.distilled))
    throw InputError("its way of pooling is unknown");
  if (config.pooling != VitPooling::kClassToken && (config.last_blocks > 1 || config.pools_patches))
    throw InputError(
        "its features are not its class token, so they cannot be of several blocks, or have the "
        "patches' mean added");
  if (config.last_blocks > config.depth)
    throw InputError("it has ", config.depth, " blocks, and the features of ", config.last_blocks,
                     " are asked for");
  if (resize == std::ssize(kTableResizeNames))
    throw InputError("its way of resizing positions is unknown");
  if (config.hidden_size % config.heads != 0)
    throw InputError("its width of ", config.hidden_size, " does not divide among ", config.heads,
                     " heads");
  if (config.rope_theta > 0 && config.hidden_size / config.heads % 4 != 0)
    throw InputError("the size of its heads is no multiple of 4, as rotary positions need");
  return config;
}

Value VitConfig::Settings() const {
  Value settings =
      Value::Dict{{"hidden_size", hidden_size},
                  {"depth", depth},
                  {"heads", heads},
                  {"intermediate_size", intermediate_size},
                  {"patch_size", patch_size},
                  {"grid", grid},
                  {"registers", registers},
                  {"class_position", class_position},
                  {"qkv_bias", qkv_bias},
                  {"layer_scale", layer_scale},
                  {"swiglu", swiglu},
                  {"pools_patches", pools_patches},
                  {"norm_epsilon", norm_epsilon},
                  {"resize", std::string(kTableResizeNames[static_cast<size_t>(resize)])},
                  {"last_blocks", last_blocks},
                  {"distilled", distilled},
                  {"pooling", std::string(kPoolingNames[static_cast<size_t>(pooling)])}};
  if (oblong_columns) settings.Set("oblong_columns", *oblong_columns);
  if (rope_theta > 0) settings.Set("rope_theta", rope_theta);
  return settings;
}

at::Tensor ResizePositions(const at::Tensor& table, const VitConfig& config, Size grid) {
  return Resized(table, config, grid, [&](int from, int to) {
    return Resizer(config.resize, from, to).to(table.dtype());
  });
}

// The coordinates run from -1 to 1 along each axis. They and the periods are in float32, as in
// timm.
Positions RotaryPositions(const VitConfig& config, Size grid, at::ScalarType type) {
  const int64_t quarter = config.hidden_size / config.heads / 4;
  const at::Tensor periods =
      at::pow(config.rope_theta, at::arange(quarter, at::kFloat) / quarter).to(type);
  const auto angles = [&](int64_t count) {
    const at::Tensor centres = 2 * ((at::arange(count, at::kFloat) + 0.5) / count) - 1;
    return 2 * std::numbers::pi * centres.to(type).unsqueeze(1) / periods;
  };
  const at::Tensor patches = at::cat({angles(grid.height).repeat_interleave(grid.width, 0),
                                      angles(grid.width).repeat({grid.height, 1})},
                                     1);
  return Positions::OfAngles(
      at::constant_pad_nd(patches, {0, 0, config.prefix_tokens(), 0}).unsqueeze(1));
}

Vit::Vit(const Architecture& architecture, const NormOptions& norm)
    : Backbone(architecture),
      config_(VitConfig::Of(architecture.settings)),
      kernels_(norm.kernels) {
  const int64_t size = config_.hidden_size;
  class_token_ = AddParameter(*this, "cls_token", {1, 1, size});
  if (config_.distilled) distillation_token_ = AddParameter(*this, "dist_token", {1, 1, size});
  if (config_.registers > 0)
    registers_ = AddParameter(*this, "reg_token", {1, config_.registers, size});
  if (config_.rope_theta == 0)
    positions_ = AddParameter(
        *this, "pos_embed",
        {1, config_.prefix_positions() + static_cast<int64_t>(config_.table().area()), size});
  patch_weight_ = AddParameter(*this, "patch_embed.proj.weight",
                               {size, 3, config_.patch_size, config_.patch_size});
  patch_bias_ = AddParameter(*this, "patch_embed.proj.bias", {size});
  for (int64_t i = 0; i < config_.depth; ++i) {
    const BlockOptions options{
        .hidden_size = size,
        .heads = config_.heads,
        .intermediate_size = config_.intermediate_size,
        .norm_epsilon = config_.norm_epsilon,
        .pre_norm = true,
        .qkv_bias = config_.qkv_bias,
        .activation = config_.swiglu ? Activation::kSilu : Activation::kGelu,
        .gated = config_.swiglu,
        .drop_path = architecture.drop_path * i / std::max<int64_t>(1, config_.depth - 1)};
    Module& block = Submodule(*this, "blocks." + std::to_string(i));
    const auto [attention, feed_forward] = BlockNames(config_);
    blocks_.push_back({&block, {block, attention, options}, {block, feed_forward, options}});
  }
  norm_.emplace(*this, config_.pooling == VitPooling::kPatchMean ? "fc_norm" : "norm", size,
                config_.norm_epsilon);

  const double reach = 1 / std::sqrt(patch_weight_[0].numel());
  for (const auto& item : named_parameters()) {
    const at::Tensor values = item.value().detach();
    if (item.key().starts_with("patch_embed")) {
      values.uniform_(-reach, reach);
    } else if (values.dim() > 1) {
      values.normal_(0, 0.02);
    } else if (!item.key().ends_with("weight")) {
      values.fill_(absl::StrContains(item.key(), "gamma") ? 1e-5 : 0);
    }
  }
}

at::Tensor Vit::Embed(const at::Tensor& images, Size grid) {
  const int64_t count = images.size(0);
  const at::Tensor pixels = kernels_.NormalizePixels(images, patch_weight_.scalar_type(),
                                                     architecture().input.normalization);
  at::Tensor patches =
      Affine(PatchRows(pixels, config_.patch_size), patch_weight_.flatten(1), patch_bias_)
          .unflatten(0, {count, -1});
  at::Tensor tokens =
      config_.distilled ? at::cat({class_token_, distillation_token_}, 1) : class_token_;

  if (positions_.defined()) {
    const at::Tensor table = Resized(positions_, config_, grid, [&](int from, int to) {
      return resizers_.For({from, to}, [&] {
        return Upload(Resizer(config_.resize, from, to).to(positions_.scalar_type()).contiguous(),
                      positions_.device());
      });
    });
    const int64_t first = config_.prefix_positions();
    if (first > 0) tokens = tokens + table.slice(1, 0, first);
    patches = patches + table.slice(1, first);
  }

  std::vector<at::Tensor> parts = {tokens.expand({count, -1, -1})};
  if (registers_.defined()) parts.push_back(registers_.expand({count, -1, -1}));
  parts.push_back(patches.to(tokens.scalar_type()));
  return at::cat(parts, 1);
}

at::Tensor Vit::Run(const at::Tensor& images, bool only_class, std::vector<at::Tensor>* earlier) {
  // A rank with no examples still gives every parameter its gradient of zero.
  if (images.size(0) == 0)
    return Run(images.new_zeros({1, images.size(1), images.size(2), 3}), only_class, earlier)
        .slice(0, 0, 0);
  const Size grid =
      config_.PatchesOf({static_cast<int>(images.size(2)), static_cast<int>(images.size(1))});
  const at::Tensor x = Embed(images, grid);
  const std::pair shape(x.size(0), x.size(1));
  const PackedLayout& batch = layouts_.For(
      shape, [&] { return PackedLayout::Uniform(shape.first, shape.second, x.device()); });
  const Positions& positions = rotary_.For({grid.height, grid.width}, [&]() -> Positions {
    if (positions_.defined()) return {};
    const Positions rotary = RotaryPositions(config_, grid, x.scalar_type());
    return {Upload(rotary.cos, x.device()), Upload(rotary.sin, x.device())};
  });
  // A moving-average network runs in training mode without gradients, and drops no paths.
  const bool training = is_training() && at::GradMode::is_enabled();
  const bool fuses = kernels_.own_blocks;
  Hidden hidden(x.flatten(0, 1), fuses);
  for (const Block& block : blocks_) {
    const at::Tensor wanted = only_class && &block == &blocks_.back() ? batch.firsts : at::Tensor();
    const auto run = [&block, &batch, &positions, training, wanted](const Hidden& input) {
      return block.feed_forward(block.attention(input, batch, training, wanted, positions),
                                training, batch.firsts.size(0));
    };
    const TensorFunction again = [=](const std::vector<at::Tensor>& inputs) {
      return run(Hidden(inputs[0], fuses)).Sum();
    };
    hidden = architecture().recompute && x.requires_grad()
                 ? Hidden(Recompute(again, {hidden.Sum()}, block.module->parameters()), fuses)
                 : run(hidden);
    if (earlier != nullptr && &block != &blocks_.back() &&
        &blocks_.back() - &block < config_.last_blocks)
      earlier->push_back((*norm_)(hidden.Sum().index_select(0, batch.firsts)));
  }
  const at::Tensor tokens =
      config_.pooling == VitPooling::kPatchMean ? hidden.Sum() : (*norm_)(hidden.Sum());
  return tokens.unflatten(0, {shape.first, -1});
}

at::Tensor Vit::Features(const at::Tensor& images) {
  std::vector<at::Tensor> parts;
  const at::Tensor tokens =
      Run(images, config_.pooling == VitPooling::kClassToken && !config_.pools_patches, &parts);
  if (config_.pooling == VitPooling::kPatchMean)
    return (*norm_)(tokens.slice(1, config_.prefix_tokens()).mean(1));
  if (config_.pooling == VitPooling::kNormedPatchMean)
    return tokens.slice(1, config_.prefix_tokens()).mean(1);
  if (config_.pooling == VitPooling::kTokenMean) return tokens.slice(1, 0, 2).mean(1);
  if (config_.pooling == VitPooling::kBothTokens) return tokens.slice(1, 0, 2).flatten(1);

  for (at::Tensor& part : parts) part = part.slice(0, 0, images.size(0));
  parts.push_back(tokens.select(1, 0));
  if (config_.pools_patches) parts.push_back(tokens.slice(1, config_.prefix_tokens()).mean(1));
  return parts.size() == 1 ? parts[0] : at::cat(parts, 1);
}

int Vit::LayersAbove(std::string_view parameter) const {
  const auto depth = static_cast<int>(config_.depth);
  if (int block = 0; absl::ConsumePrefix(&parameter, "blocks.") &&
                     absl::SimpleAtoi(parameter.substr(0, parameter.find('.')), &block))
    return depth - block;
  return parameter.starts_with("norm.") || parameter.starts_with("fc_norm.") ||
                 parameter.starts_with("head.")
             ? 0
             : depth + 1;
}

}  // namespace lockstep
