#ifndef LOCKSTEP_MODELS_TEXT_SENTENCE_ENCODER_H_
#define LOCKSTEP_MODELS_TEXT_SENTENCE_ENCODER_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/layers/dense.h"
#include "models/ops/plain/activation_kind.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"
#include "models/text/sentence_steps.h"
#include "models/text/text_network.h"

namespace lockstep {

// Gives each text one embedding, as sentence-transformers does: an encoder, its pooling, and any
// dense and normalising steps.
class SentenceEncoder final : public TextNetwork {
 public:
  // Throws InputError if a step does not fit the one before it.
  SentenceEncoder(TextConfig text_config, const SentenceSteps& steps);

  int64_t dimension() const { return dimension_; }

  using TextNetwork::forward;
  at::Tensor forward(const PackedBatch& batch) override;

 private:
  struct Step {
    std::optional<Dense> dense;  // Without it, the step normalises.
    std::optional<Activation> activation;
  };

  std::vector<Pooling> poolings_;
  std::vector<Step> steps_;
  int64_t dimension_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_SENTENCE_ENCODER_H_
