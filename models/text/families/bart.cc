// BART. The features are the decoder's hidden state at each sequence's last token.

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

constexpr int64_t kPositionOffset = 2;

// A side is the encoder or the decoder.
class Side {
 public:
  Side(torch::nn::Module& model, const TextConfig& config, bool is_decoder)
      : config_(config),
        path_(config.prefix + (is_decoder ? "decoder." : "encoder.")),
        positions_(AddParameter(model, path_ + "embed_positions.weight",
                                {config.max_positions + kPositionOffset, config.hidden_size})) {
    for (const std::string& path : (is_decoder ? config.decoder : config.encoder).layers)
      layers_.emplace_back(model, path, config, is_decoder);
    norm_.emplace(model, path_ + "layernorm_embedding", config.hidden_size, config.norm_epsilon);
  }

  at::Tensor operator()(const at::Tensor& words, const PackedBatch& batch, Pass pass,
                        const at::Tensor& wanted = {}, const at::Tensor& encoded = {}) const {
    const at::Tensor x =
        words * config_.embedding_scale + Embed(positions_, batch.positions + kPositionOffset);
    Hidden hidden(at::dropout((*norm_)(x), config_.embedding_dropout, pass.training), pass.fuses);
    for (const TransformerLayer& layer : layers_)
      hidden =
          layer(hidden, batch, pass, &layer == &layers_.back() ? wanted : at::Tensor(), encoded);
    return hidden.Sum();
  }

  // layernorm_embedding is registered after the layers, as in transformers, but runs before them.
  void SortByUse(std::vector<at::Tensor>& parameters) const {
    const auto find = [&](const at::Tensor& wanted) {
      return std::ranges::find_if(parameters,
                                  [&](const at::Tensor& each) { return each.is_same(wanted); });
    };
    std::rotate(find(positions_) + 1, find(norm_->weight), find(norm_->bias) + 1);
  }

 private:
  const TextConfig& config_;
  std::string path_;
  at::Tensor positions_;
  std::vector<TransformerLayer> layers_;
  std::optional<LayerNorm> norm_;
};

class Bart final : public Encoder {
 public:
  Bart(torch::nn::Module& model, const TextConfig& config)
      : config_(config),
        words_(AddParameter(model, config.prefix + config.words + ".weight",
                            {config.vocab_size, config.hidden_size})),
        encoder_(model, config, /*is_decoder=*/false),
        decoder_(model, config, /*is_decoder=*/true) {}

  at::Tensor States(const PackedBatch& batch, Pass pass, const at::Tensor& wanted) const override {
    const at::Tensor encoded = encoder_(Embed(words_, batch.ids, config_.pad_token), batch, pass);
    const at::Tensor shifted = batch.ids.roll(1).index_fill_(0, batch.firsts, config_.start_token);
    return decoder_(Embed(words_, shifted, config_.pad_token), batch, pass, wanted, encoded);
  }

  void SortByUse(std::vector<at::Tensor>& parameters) const override {
    encoder_.SortByUse(parameters);
    decoder_.SortByUse(parameters);
  }

 private:
  const TextConfig& config_;
  at::Tensor words_;
  Side encoder_;
  Side decoder_;
};

}  // namespace

TextConfig ReadBartConfig(const Value& json) {
  const auto stack = [&](const std::string& side) -> Stack {
    if (json.Or(side + "_layerdrop", 0).AsNumber() != 0)
      throw InputError("its ", side, "_layerdrop is not supported; set it to 0");
    return {LayerPaths(side + ".layers.", ReadDepth(json, (side + "_layers").c_str())),
            ReadSize(json, (side + "_attention_heads").c_str()),
            ReadSize(json, (side + "_ffn_dim").c_str())};
  };
  RequireSwitch(json, "tie_word_embeddings", true);
  const int64_t hidden_size = ReadSize(json, "d_model");
  const double dropout = json.Or("dropout", 0.1).AsNumber();
  const double head_dropout = json.Or("classifier_dropout", 0).AsNumber();
  return {
      .make_encoder = MakeEncoder<Bart>,
      .pooling = Pooling::kLast,
      .class_name = "BartForSequenceClassification",
      .prefix = "model.",
      .words = "shared",
      .attention = {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
                    "self_attn.out_proj", "self_attn_layer_norm"},
      .feed_forward = {"fc1", "fc2", "final_layer_norm"},
      .listed_first = {"self_attn.k_proj", "self_attn.v_proj"},
      .aliases = {{"model.encoder.embed_tokens", "model.shared"},
                  {"model.decoder.embed_tokens", "model.shared"}},
      .max_positions = ReadSize(json, "max_position_embeddings", 1024),
      .embedding_size = hidden_size,
      .hidden_size = hidden_size,
      .encoder = stack("encoder"),
      .decoder = stack("decoder"),
      .pad_token = json.Or("pad_token_id", 1).AsInt(),
      .start_token = json.Or("decoder_start_token_id", 2).AsInt(),
      .end_token = json.Or("eos_token_id", 2).AsInt(),
      .embedding_scale = json.Or("scale_embedding", false).AsBool() ? std::sqrt(hidden_size) : 1,
      .scripts_decay_norms = true,
      .activation = ActivationNamed(json.Or("activation_function", "gelu").AsString()),
      .norm_epsilon = 1e-5,
      .pooler = "classification_head.dense",
      .classifier = "classification_head.out_proj",
      .embedding_dropout = dropout,
      .attention_dropout = json.Or("attention_dropout", 0).AsNumber(),
      .after_pooler_dropout = head_dropout,
      .attention_output_dropout = dropout,
      .activation_dropout = json.Or("activation_dropout", 0).AsNumber(),
      .output_dropout = dropout,
      .before_pooler_dropout = head_dropout};
}

}  // namespace lockstep
