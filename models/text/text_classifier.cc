#include "models/text/text_classifier.h"

#include <torch/types.h>

#include <utility>

#include "models/io/value.h"
#include "models/layers/dense.h"
#include "models/ops/activation.h"
#include "models/ops/plain/at_least_float.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

TextClassifier::TextClassifier(TextConfig text_config, int64_t classes, bool recompute)
    : TextNetwork(std::move(text_config), recompute) {
  pooler_.emplace(*this, config().pooler, config().feature_size.value_or(config().hidden_size),
                  config().hidden_size, config().pooler_bias);
  if (!config().pooler_norm.empty())
    pooler_norm_.emplace(*this, config().pooler_norm, config().hidden_size, config().norm_epsilon,
                         config().pooler_norm_bias);
  // The baselines of ANLI's training_extra.py define this layer, and never use it.
  if (config().is_baseline())
    const Dense unused(*this, "mlp_2", config().hidden_size, config().hidden_size);
  classifier_.emplace(*this, config().classifier, config().hidden_size, classes);
}

at::Tensor TextClassifier::Features(const PackedBatch& batch) {
  const bool training = is_training();
  at::Tensor x = Pooled(batch, {config().pooling});
  x = Activate(config().pooler_activation,
               (*pooler_)(at::dropout(x, config().before_pooler_dropout.value_or(0), training)));
  if (pooler_norm_) x = (*pooler_norm_)(x);
  return at::dropout(x, config().after_pooler_dropout, training);
}

at::Tensor TextClassifier::forward(const PackedBatch& batch) {
  return AtLeastFloat((*classifier_)(Features(batch)));
}

Value::Dict WithAliases(Value::Dict state, const TextConfig& config) {
  for (const auto& [second, first] : config.aliases) {
    for (auto& [name, value] : WithoutPrefix(state, first + "."))
      state.emplace_back(second + "." + name.AsString(), std::move(value));
  }
  return state;
}

}  // namespace lockstep
