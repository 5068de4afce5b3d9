#ifndef LOCKSTEP_MODELS_TEXT_POOLING_LAYER_H_
#define LOCKSTEP_MODELS_TEXT_POOLING_LAYER_H_
#include "models/io/value.h"
#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"

// transformers' classifiers read a text's first token, and the mean of all tokens is a far better
// feature before fine-tuning. One more layer of the model's own kind computes that mean: with no
// queries and keys its attention is uniform, and its output outweighs the residual. The result is
// an ordinary model, which every program opens and answers alike with.

namespace lockstep {

inline bool TakesPoolingLayer(const TextConfig& config) { return !config.depth_key.empty(); }

// Adds the layer to the model's config and tensors, and makes its pooler the identity.
void AddPoolingLayer(ModelFolder& model);

// Adds the layer to `config` if `tensors`, which were trained from that model, have it.
void CountPoolingLayer(const Value::Dict& tensors, Value& config);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_POOLING_LAYER_H_
