// What sets the families of text encoders apart: their sizes, their heads and their tensor names.

#ifndef LOCKSTEP_MODELS_TEXT_TEXT_CONFIG_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_CONFIG_H_

#include <cstdint>
#include <string>

#include "models/weights/value.h"

namespace lockstep {

enum class Activation { kGelu, kTanhGelu, kRelu, kTanh };

// Within a layer.
struct LayerNames {
  std::string layers;  // Followed by the layer's number.
  std::string query, key, value, attended, attended_norm, expand, contract, output_norm;
};

struct TextConfig {
  // From the content of a model's config.json. Throws an InputError that names a family or a
  // setting that is not supported.
  static TextConfig FromJson(const Value& json);

  // The longest sequence that the position table allows.
  int64_t max_tokens() const { return positions - first_position; }

  void SetDropout(double probability);

  std::string class_name;  // transformers' class for sequence classification.
  std::string prefix;      // Of the trunk's tensors.
  LayerNames names;

  int64_t vocabulary = 0;
  int64_t positions = 0;
  int64_t segments = 0;  // 0 if there is no table for them.
  int64_t embedding_width = 0;
  int64_t width = 0;
  int64_t feed_forward_width = 0;
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t pad_token = 0;
  // RoBERTa counts positions from pad_token + 1, and gives a pad token the position pad_token.
  int64_t first_position = 0;
  Activation activation = Activation::kGelu;
  double norm_epsilon = 1e-12;
  double initial_deviation = 0.02;

  // The head: dropout, `pooler` on the first token, an activation, dropout, `classifier`.
  std::string pooler;
  Activation pooler_activation = Activation::kTanh;
  std::string classifier;

  double hidden_dropout = 0;
  double attention_dropout = 0;
  double attended_dropout = 0;
  double before_pooler_dropout = 0;
  double after_pooler_dropout = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_CONFIG_H_
