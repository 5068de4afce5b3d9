// BERT, and the families that share its encoder: RoBERTa, XLM-R, CamemBERT, ELECTRA, ALBERT,
// DistilBERT and MPNet. The features are the first token's hidden state.

#include "models/text/families/bert.h"

#include <torch/types.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

constexpr int64_t kDistanceBuckets = 32;

class Bert final : public Encoder {
 public:
  Bert(torch::nn::Module& model, const TextConfig& config)
      : config_(config),
        words_(Table(model, config.words, config.vocab_size)),
        positions_(Table(model, "embeddings.position_embeddings", config.max_positions)),
        token_types_(config.type_vocab_size == 0 ? at::Tensor()
                                                 : Table(model, "embeddings.token_type_embeddings",
                                                         config.type_vocab_size)),
        norm_(model, config.prefix + "embeddings.LayerNorm", config.embedding_size,
              config.norm_epsilon) {
    if (!config.projection.empty())
      projection_.emplace(model, config.prefix + config.projection, config.embedding_size,
                          config.hidden_size);
    for (const std::string& path : config.encoder.layers)
      layers_.try_emplace(path, model, path, config);
    if (config.has_distance_bias)
      distance_bias_ = AddParameter(model, config.prefix + "encoder.relative_attention_bias.weight",
                                    {kDistanceBuckets, config.encoder.heads});
  }

  at::Tensor States(const PackedBatch& batch, Pass pass, const at::Tensor& wanted) const override {
    at::Tensor x = Embed(words_, batch.ids, config_.pad_token);  // [T, embedding_size]
    if (token_types_.defined()) x = x + Embed(token_types_, batch.token_types);
    x = x + Embed(positions_, batch.positions, config_.first_position - 1);
    x = at::dropout(norm_(x), config_.embedding_dropout, pass.training);
    if (projection_) x = (*projection_)(x);
    Positions positions;
    if (distance_bias_.defined())
      positions.bias =
          Embed(distance_bias_, DistanceBuckets(batch.mask.size(-1), batch.ids.options()));
    Hidden hidden(x, pass.fuses);
    for (const std::string& path : config_.encoder.layers) {
      hidden = layers_.at(path)(hidden, batch, pass,
                                &path == &config_.encoder.layers.back() ? wanted : at::Tensor(), {},
                                positions);
    }
    return hidden.Sum();
  }

  // The bias is registered after the layers, and all of them use it.
  void SortByUse(std::vector<at::Tensor>& parameters) const override {
    std::ranges::stable_partition(
        parameters, [&](const at::Tensor& each) { return each.is_same(distance_bias_); });
  }

 private:
  at::Tensor Table(torch::nn::Module& model, const std::string& path, int64_t rows) const {
    return AddParameter(model, config_.prefix + path + ".weight", {rows, config_.embedding_size});
  }

  const TextConfig& config_;
  at::Tensor words_;
  at::Tensor positions_;
  at::Tensor token_types_;
  LayerNorm norm_;
  std::optional<Dense> projection_;
  std::map<std::string, TransformerLayer> layers_;
  at::Tensor distance_bias_;
};

// These models have BERT's encoder under another prefix, and keep the pooler in their head.
TextConfig BertWithOwnHead(const Value& json, const char* class_name, const char* prefix) {
  TextConfig config = ReadBertConfig(json);
  config.class_name = class_name;
  config.prefix = prefix;
  config.pooler = "classifier.dense";
  config.classifier = "classifier.out_proj";
  config.before_pooler_dropout = config.after_pooler_dropout;
  return config;
}

}  // namespace

at::Tensor DistanceBuckets(int64_t length, const at::TensorOptions& options) {
  const at::Tensor distances = at::arange(1 - length, length, options);
  const at::Tensor squared_edges = at::pow(2, at::arange(7, 14, options));
  return distances.abs().clamp_max(8) + distances.square().unsqueeze(1).ge(squared_edges).sum(1) +
         distances.lt(0) * (kDistanceBuckets / 2);
}

TextConfig ReadBertConfig(const Value& json) {
  RequireText(json, "position_embedding_type", "absolute");
  RequireSwitch(json, "is_decoder", false);
  const double dropout = json.Or("hidden_dropout_prob", 0.1).AsNumber();
  return {.make_encoder = MakeEncoder<Bert>,
          .class_name = "BertForSequenceClassification",
          .prefix = "bert.",
          .attention = {"attention.self.query", "attention.self.key", "attention.self.value",
                        "attention.output.dense", "attention.output.LayerNorm"},
          .feed_forward = {"intermediate.dense", "output.dense", "output.LayerNorm"},
          .depth_key = "num_hidden_layers",
          .max_positions = ReadSize(json, "max_position_embeddings", 512),
          .type_vocab_size = ReadSize(json, "type_vocab_size", 2),
          .embedding_size = ReadSize(json, "hidden_size"),
          .hidden_size = ReadSize(json, "hidden_size"),
          .encoder = {LayerPaths("encoder.layer.", ReadDepth(json, "num_hidden_layers")),
                      ReadSize(json, "num_attention_heads"), ReadSize(json, "intermediate_size")},
          .pad_token = json.Or("pad_token_id", 0).AsInt(),
          .activation = ActivationNamed(json.Or("hidden_act", "gelu").AsString()),
          .norm_epsilon = json.Or("layer_norm_eps", 1e-12).AsNumber(),
          .pooler = "bert.pooler.dense",
          .classifier = "classifier",
          .embedding_dropout = dropout,
          .attention_dropout = json.Or("attention_probs_dropout_prob", 0.1).AsNumber(),
          .after_pooler_dropout = json.Or("classifier_dropout", dropout).AsNumber(),
          .attention_output_dropout = dropout,
          .output_dropout = dropout};
}

TextConfig ReadRobertaConfig(const Value& json) {
  TextConfig config = BertWithOwnHead(json, "RobertaForSequenceClassification", "roberta.");
  config.pad_token = json.Or("pad_token_id", 1).AsInt();
  config.first_position = config.pad_token + 1;
  return config;
}

TextConfig ReadXlmRobertaConfig(const Value& json) {
  TextConfig config = ReadRobertaConfig(json);
  config.class_name = "XLMRobertaForSequenceClassification";
  return config;
}

TextConfig ReadCamembertConfig(const Value& json) {
  TextConfig config = ReadRobertaConfig(json);
  config.class_name = "CamembertForSequenceClassification";
  return config;
}

TextConfig ReadMpnetConfig(const Value& json) {
  if (json.Or("relative_attention_num_buckets", kDistanceBuckets).AsInt() != kDistanceBuckets)
    throw InputError("its relative_attention_num_buckets is not 32, which is not supported");
  TextConfig config = BertWithOwnHead(json, "MPNetForSequenceClassification", "mpnet.");
  config.attention = {"attention.attn.q", "attention.attn.k", "attention.attn.v",
                      "attention.attn.o", "attention.LayerNorm"};
  config.depth_key.clear();  // The bias would keep a pooling layer's attention from being uniform.
  config.type_vocab_size = 0;
  config.pad_token = 1;
  config.first_position = 2;
  config.has_distance_bias = true;
  config.supports_flash = false;
  return config;
}

TextConfig ReadElectraConfig(const Value& json) {
  TextConfig config = BertWithOwnHead(json, "ElectraForSequenceClassification", "electra.");
  config.embedding_size = ReadSize(json, "embedding_size", 128);
  if (config.embedding_size != config.hidden_size) config.projection = "embeddings_project";
  config.pooler_activation = Activation::kGelu;
  return config;
}

TextConfig ReadAlbertConfig(const Value& json) {
  TextConfig config = ReadBertConfig(json);
  config.class_name = "AlbertForSequenceClassification";
  config.prefix = "albert.";
  config.projection = "encoder.embedding_hidden_mapping_in";
  config.attention = {"attention.query", "attention.key", "attention.value", "attention.dense",
                      "attention.LayerNorm"};
  config.feed_forward = {"ffn", "ffn_output", "full_layer_layer_norm"};
  config.listed_first = {config.feed_forward.norm};
  config.depth_key.clear();  // Its layers share their weights.
  config.embedding_size = ReadSize(json, "embedding_size", 128);
  const int64_t depth = std::ssize(std::exchange(config.encoder.layers, {}));
  const int64_t groups = ReadSize(json, "num_hidden_groups", 1, depth);
  for (int64_t i = 0; i < depth; ++i) {
    const std::string group =
        absl::StrCat("encoder.albert_layer_groups.", i * groups / depth, ".albert_layers.");
    for (const std::string& path : LayerPaths(group, ReadDepth(json, "inner_group_num", 1)))
      config.encoder.layers.push_back(path);
  }
  config.activation = ActivationNamed(json.Or("hidden_act", "gelu_new").AsString());
  config.scripts_decay_norms = true;
  config.pooler = "albert.pooler";
  config.attention_output_dropout = config.embedding_dropout =
      json.Or("hidden_dropout_prob", 0).AsNumber();
  config.attention_dropout = json.Or("attention_probs_dropout_prob", 0).AsNumber();
  config.output_dropout.reset();
  config.after_pooler_dropout = json.Or("classifier_dropout_prob", 0.1).AsNumber();
  return config;
}

TextConfig ReadDistilBertConfig(const Value& json) {
  const double dropout = json.Or("dropout", 0.1).AsNumber();
  return {.make_encoder = MakeEncoder<Bert>,
          .class_name = "DistilBertForSequenceClassification",
          .prefix = "distilbert.",
          .attention = {"attention.q_lin", "attention.k_lin", "attention.v_lin",
                        "attention.out_lin", "sa_layer_norm"},
          .feed_forward = {"ffn.lin1", "ffn.lin2", "output_layer_norm"},
          .depth_key = "n_layers",
          .max_positions = ReadSize(json, "max_position_embeddings", 512),
          .embedding_size = ReadSize(json, "dim"),
          .hidden_size = ReadSize(json, "dim"),
          .encoder = {LayerPaths("transformer.layer.", ReadDepth(json, "n_layers")),
                      ReadSize(json, "n_heads"), ReadSize(json, "hidden_dim")},
          .pad_token = json.Or("pad_token_id", 0).AsInt(),
          .scripts_decay_norms = true,
          .activation = ActivationNamed(json.Or("activation", "gelu").AsString()),
          .pooler = "pre_classifier",
          .pooler_activation = Activation::kRelu,
          .classifier = "classifier",
          .embedding_dropout = dropout,
          .attention_dropout = json.Or("attention_dropout", 0.1).AsNumber(),
          .after_pooler_dropout = json.Or("seq_classif_dropout", 0.2).AsNumber(),
          .output_dropout = dropout};
}

}  // namespace lockstep
