#include "models/text/text_config.h"

#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

int64_t Size(const Value& json, const char* key, const Value& otherwise = {}) {
  const int64_t size = (otherwise.IsNone() ? json.At(key) : json.Or(key, otherwise)).AsInt();
  if (size < 1 || size > 1 << 24) throw InputError("its ", key, " is ", size);
  return size;
}

Activation ActivationNamed(const std::string& name) {
  if (name == "gelu" || name == "gelu_python") return Activation::kGelu;
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return Activation::kTanhGelu;
  if (name == "relu") return Activation::kRelu;
  throw InputError("its activation ", name, " is not supported");
}

TextConfig Bert(const Value& json) {
  if (const std::string type = json.Or("position_embedding_type", "absolute").AsString();
      type != "absolute") {
    throw InputError("its position_embedding_type ", type, " is not supported");
  }
  if (json.Or("is_decoder", false).AsBool())
    throw InputError("it is a decoder, which is not supported");
  const double dropout = json.Or("hidden_dropout_prob", 0.1).AsNumber();
  return {.class_name = "BertForSequenceClassification",
          .prefix = "bert.",
          .names = {"encoder.layer.", "attention.self.query", "attention.self.key",
                    "attention.self.value", "attention.output.dense", "attention.output.LayerNorm",
                    "intermediate.dense", "output.dense", "output.LayerNorm"},
          .segments = Size(json, "type_vocab_size", 2),
          .embedding_width = Size(json, "hidden_size"),
          .width = Size(json, "hidden_size"),
          .feed_forward_width = Size(json, "intermediate_size"),
          .layers = Size(json, "num_hidden_layers"),
          .heads = Size(json, "num_attention_heads"),
          .pad_token = json.Or("pad_token_id", 0).AsInt(),
          .activation = ActivationNamed(json.Or("hidden_act", "gelu").AsString()),
          .norm_epsilon = json.Or("layer_norm_eps", 1e-12).AsNumber(),
          .pooler = "bert.pooler.dense",
          .classifier = "classifier",
          .hidden_dropout = dropout,
          .attention_dropout = json.Or("attention_probs_dropout_prob", 0.1).AsNumber(),
          .attended_dropout = dropout,
          .after_pooler_dropout = json.Or("classifier_dropout", dropout).AsNumber()};
}

// BERT's trunk under another prefix, with the pooler as part of the head.
TextConfig BertWithOwnHead(const Value& json, const char* class_name, const char* prefix) {
  TextConfig config = Bert(json);
  config.class_name = class_name;
  config.prefix = prefix;
  config.pooler = "classifier.dense";
  config.classifier = "classifier.out_proj";
  config.before_pooler_dropout = config.after_pooler_dropout;
  return config;
}

TextConfig Roberta(const Value& json) {
  TextConfig config = BertWithOwnHead(json, "RobertaForSequenceClassification", "roberta.");
  config.pad_token = json.Or("pad_token_id", 1).AsInt();
  config.first_position = config.pad_token + 1;
  return config;
}

TextConfig Electra(const Value& json) {
  TextConfig config = BertWithOwnHead(json, "ElectraForSequenceClassification", "electra.");
  config.embedding_width = Size(json, "embedding_size", 128);
  config.pooler_activation = Activation::kGelu;
  return config;
}

TextConfig DistilBert(const Value& json) {
  return {
      .class_name = "DistilBertForSequenceClassification",
      .prefix = "distilbert.",
      .names = {"transformer.layer.", "attention.q_lin", "attention.k_lin", "attention.v_lin",
                "attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"},
      .embedding_width = Size(json, "dim"),
      .width = Size(json, "dim"),
      .feed_forward_width = Size(json, "hidden_dim"),
      .layers = Size(json, "n_layers"),
      .heads = Size(json, "n_heads"),
      .pad_token = json.Or("pad_token_id", 0).AsInt(),
      .activation = ActivationNamed(json.Or("activation", "gelu").AsString()),
      .pooler = "pre_classifier",
      .pooler_activation = Activation::kRelu,
      .classifier = "classifier",
      .hidden_dropout = json.Or("dropout", 0.1).AsNumber(),
      .attention_dropout = json.Or("attention_dropout", 0.1).AsNumber(),
      .after_pooler_dropout = json.Or("seq_classif_dropout", 0.2).AsNumber()};
}

TextConfig Family(const Value& json) {
  const std::string& type = json.At("model_type").AsString();
  if (type == "bert") return Bert(json);
  if (type == "roberta") return Roberta(json);
  if (type == "electra") return Electra(json);
  if (type == "distilbert") return DistilBert(json);
  throw InputError("its model_type ", type, " is none of bert, roberta, electra and distilbert");
}

}  // namespace

TextConfig TextConfig::FromJson(const Value& json) {
  TextConfig config = Family(json);
  config.vocabulary = Size(json, "vocab_size");
  config.positions = Size(json, "max_position_embeddings", 512);
  config.initial_deviation = json.Or("initializer_range", 0.02).AsNumber();
  if (config.width % config.heads != 0) throw InputError("its heads do not divide its width");
  return config;
}

void TextConfig::SetDropout(double probability) {
  // A family that has no dropout in one of these two places keeps none.
  for (double* optional : {&attended_dropout, &before_pooler_dropout}) {
    if (*optional > 0) *optional = probability;
  }
  hidden_dropout = attention_dropout = after_pooler_dropout = probability;
}

}  // namespace lockstep
