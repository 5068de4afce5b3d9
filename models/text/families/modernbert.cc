// ModernBERT: pre-norm layers with rotary positions and a gated feed-forward network, most of which
// attend within a window. The features are the first token's hidden state, or the mean of all.

#include "models/text/families/modernbert.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

class ModernBert final : public Encoder {
 public:
  ModernBert(const ModernBertSettings& settings, torch::nn::Module& model, const TextConfig& config)
      : settings_(settings),
        config_(config),
        words_(AddParameter(model, config.prefix + config.words + ".weight",
                            {config.vocab_size, config.hidden_size})),
        norm_(model, config.prefix + "embeddings.norm", config.hidden_size, config.norm_epsilon,
              settings.norm_bias) {
    BlockOptions options = BlockOptionsOf(config, config.encoder);
    options.pre_norm = options.gated = true;
    options.qkv_bias = options.output_bias = settings.attention_bias;
    options.feed_forward_bias = settings.mlp_bias;
    options.norm_bias = settings.norm_bias;
    for (const std::string& path : config.encoder.layers) {
      AttentionNames names = config.attention;
      if (layers_.empty()) names.norm.clear();  // The embeddings have just been normalised.
      options.window = settings.is_local[layers_.size()] ? settings.window : 0;
      layers_.emplace_back(model, path, config, options, names);
    }
    final_norm_.emplace(model, config.prefix + "final_norm", config.hidden_size,
                        config.norm_epsilon, settings.norm_bias);
  }

  at::Tensor States(const PackedBatch& batch, Pass pass, const at::Tensor& wanted) const override {
    const auto rotary = [&](double theta) {
      return Positions::Rotary(batch.positions, config_.hidden_size / config_.encoder.heads, theta,
                               words_.scalar_type());
    };
    const Positions global = rotary(settings_.global_theta), local = rotary(settings_.local_theta);
    Hidden hidden(at::dropout(norm_(Embed(words_, batch.ids, config_.pad_token)),
                              config_.embedding_dropout, pass.training),
                  pass.fuses);
    for (size_t i = 0; i < layers_.size(); ++i) {
      hidden = layers_[i](hidden, batch, pass, i + 1 == layers_.size() ? wanted : at::Tensor(), {},
                          settings_.is_local[i] ? local : global);
    }
    return (*final_norm_)(hidden.Sum());
  }

 private:
  ModernBertSettings settings_;
  const TextConfig& config_;
  at::Tensor words_;
  LayerNorm norm_;
  std::vector<TransformerLayer> layers_;
  std::optional<LayerNorm> final_norm_;
};

// transformers 5 writes `rope_parameters`, and earlier versions `old_key`.
double ReadTheta(const Value& json, const char* layer_type, const char* old_key, double otherwise) {
  const Value rope = json.Or("rope_parameters", {}).Or(layer_type, {});
  for (const Value& source : {rope, json.Or("rope_scaling", {})}) {
    RequireText(source, "rope_type", "default");
    RequireText(source, "type", "default");
  }
  // A local value of null stands for the global one.
  if (json.Find(old_key) != nullptr) otherwise = json.Or("global_rope_theta", 160000).AsNumber();
  const double theta = rope.Or("rope_theta", json.Or(old_key, otherwise)).AsNumber();
  if (!(theta > 0)) throw InputError("its rope_theta is ", theta);
  return theta;
}

std::vector<bool> ReadLocalLayers(const Value& json, int64_t depth) {
  std::vector<bool> is_local;
  if (json.Or("layer_types", {}).IsNone()) {
    const int64_t period = ReadSize(json, "global_attn_every_n_layers", 3);
    for (int64_t i = 0; i < depth; ++i) is_local.push_back(i % period != 0);
    return is_local;
  }
  for (const Value& type : json.At("layer_types").AsList()) {
    is_local.push_back(type.AsString() == "sliding_attention");
    if (!is_local.back() && type.AsString() != "full_attention")
      throw InputError("its layer type ", type.AsString(), " is not supported");
  }
  if (std::ssize(is_local) != depth) throw InputError("its layer_types are not one for each layer");
  return is_local;
}

}  // namespace

ModernBertSettings ReadModernBertSettings(const Value& json) {
  return {.is_local = ReadLocalLayers(json, ReadDepth(json, "num_hidden_layers")),
          .window = ReadSize(json, "local_attention", 128) / 2,
          .global_theta = ReadTheta(json, "full_attention", "global_rope_theta", 160'000),
          .local_theta = ReadTheta(json, "sliding_attention", "local_rope_theta", 10'000),
          .attention_bias = json.Or("attention_bias", false).AsBool(),
          .mlp_bias = json.Or("mlp_bias", false).AsBool(),
          .norm_bias = json.Or("norm_bias", false).AsBool()};
}

TextConfig ReadModernBertConfig(const Value& json) {
  const int64_t depth = ReadDepth(json, "num_hidden_layers"), size = ReadSize(json, "hidden_size");
  const int64_t heads = ReadSize(json, "num_attention_heads");
  const ModernBertSettings settings = ReadModernBertSettings(json);
  const bool pools_by_mean = json.Or("classifier_pooling", "cls").AsString() == "mean";
  if (!pools_by_mean) RequireText(json, "classifier_pooling", "cls");
  if (settings.window == 0) throw InputError("its local_attention is 1");
  if (size / heads % 2 != 0) throw InputError("its attention heads have an odd size");
  const double attention_dropout = json.Or("attention_dropout", 0).AsNumber();
  return {.make_encoder =
              [settings](torch::nn::Module& model, const TextConfig& whole) {
                return std::make_unique<ModernBert>(settings, model, whole);
              },
          .pooling = pools_by_mean ? Pooling::kMean : Pooling::kFirst,
          .class_name = "ModernBertForSequenceClassification",
          .prefix = "model.",
          .words = "embeddings.tok_embeddings",
          .attention = {.query = "attn.Wqkv", .output = "attn.Wo", .norm = "attn_norm"},
          .feed_forward = {"mlp.Wi", "mlp.Wo", "mlp_norm"},
          .max_positions = ReadSize(json, "max_position_embeddings", 8192),
          .embedding_size = size,
          .hidden_size = size,
          .encoder = {LayerPaths("layers.", depth), heads, ReadSize(json, "intermediate_size")},
          .pad_token = json.Or("pad_token_id", 50283).AsInt(),
          .activation = ActivationNamed(json.Or("hidden_activation", "gelu").AsString()),
          .norm_epsilon = json.Or("norm_eps", 1e-5).AsNumber(),
          .pooler = "head.dense",
          .pooler_activation = ActivationNamed(json.Or("classifier_activation", "gelu").AsString()),
          .pooler_bias = json.Or("classifier_bias", false).AsBool(),
          .pooler_norm = "head.norm",
          .pooler_norm_bias = settings.norm_bias,
          .classifier = "classifier",
          .classifier_cutoff = json.Or("initializer_cutoff_factor", 2).AsNumber(),
          .embedding_dropout = json.Or("embedding_dropout", 0).AsNumber(),
          .attention_dropout = attention_dropout,
          .after_pooler_dropout = json.Or("classifier_dropout", 0).AsNumber(),
          .attention_output_dropout = attention_dropout,
          .activation_dropout = json.Or("mlp_dropout", 0).AsNumber()};
}

}  // namespace lockstep
