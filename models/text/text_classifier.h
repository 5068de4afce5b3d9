#ifndef LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <string>

#include "models/io/value.h"
#include "models/layers/dense.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"
#include "models/text/text_network.h"

namespace lockstep {

// An encoder with a classification head, under the tensor names of transformers' class for it.
class TextClassifier final : public TextNetwork {
 public:
  TextClassifier(TextConfig text_config, int64_t classes, bool recompute = false);

  using TextNetwork::forward;
  at::Tensor forward(const PackedBatch& batch) override;  // Returns the logits.

  // These split forward in two: what the last linear layer reads, and that layer's own tensors.
  at::Tensor Features(const PackedBatch& batch);
  at::Tensor ClassifierTensor(const std::string& name) const {
    return named_parameters()[config().classifier + "." + name];
  }

 private:
  std::optional<Dense> pooler_;
  std::optional<LayerNorm> pooler_norm_;
  std::optional<Dense> classifier_;
};

// Adds the aliases under which PyTorch's state_dict repeats tied tensors.
Value::Dict WithAliases(Value::Dict state, const TextConfig& config);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
