#include "models/text/sentence_encoder.h"

#include <torch/types.h>

#include <utility>

#include "distributed/base/input_error.h"
#include "models/ops/activation.h"
#include "models/ops/plain/at_least_float.h"
#include "models/ssl/l2_normalize.h"

namespace lockstep {

SentenceEncoder::SentenceEncoder(TextConfig text_config, const SentenceSteps& steps)
    : TextNetwork(std::move(text_config), /*recompute=*/false),
      poolings_(steps.poolings),
      dimension_(std::ssize(poolings_) * config().feature_size.value_or(config().hidden_size)) {
  for (size_t i = 0; i < steps.steps.size(); ++i) {
    const SentenceStep& given = steps.steps[i];
    Step& step = steps_.emplace_back(std::nullopt, given.activation);
    if (!given.is_dense()) continue;
    if (given.inputs != dimension_)
      throw InputError("a Dense step of the model takes ", given.inputs, " values, and gets ",
                       dimension_);
    step.dense.emplace(*this, steps.FolderOf(i) + ".linear", given.inputs, given.outputs,
                       given.has_bias);
    dimension_ = given.outputs;
  }
}

at::Tensor SentenceEncoder::forward(const PackedBatch& batch) {
  at::Tensor x = Pooled(batch, poolings_);
  for (const auto& [dense, activation] : steps_) {
    x = dense ? (*dense)(x) : L2Normalize(x);
    if (activation) x = Activate(*activation, x);
  }
  return AtLeastFloat(x);
}

}  // namespace lockstep
