#include "models/text/text_classifier.h"

#include <torch/torch.h>

#include <map>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/layers/at_least_float.h"
#include "models/layers/linear.h"
#include "models/weights/state_dict.h"

namespace lockstep {

TextClassifier::TextClassifier(TextConfig config, int64_t classes)
    : config_(std::move(config)),
      words_(AddParameter(*this, config_.prefix + "embeddings.word_embeddings.weight",
                          {config_.vocabulary, config_.embedding_width})),
      positions_(AddParameter(*this, config_.prefix + "embeddings.position_embeddings.weight",
                              {config_.positions, config_.embedding_width})),
      segments_(config_.segments == 0
                    ? at::Tensor()
                    : AddParameter(*this,
                                   config_.prefix + "embeddings.token_type_embeddings.weight",
                                   {config_.segments, config_.embedding_width})),
      embedding_norm_(*this, config_.prefix + "embeddings.LayerNorm", config_.embedding_width,
                      config_.norm_epsilon) {
  if (config_.embedding_width != config_.width) {
    embedding_projection_.emplace(*this, config_.prefix + "embeddings_project",
                                  config_.embedding_width, config_.width);
  }
  for (int64_t i = 0; i < config_.layers; ++i) {
    layers_.emplace_back(*this, absl::StrCat(config_.prefix, config_.names.layers, i, "."),
                         config_);
  }
  pooler_.emplace(*this, config_.pooler, config_.width, config_.width);
  classifier_.emplace(*this, config_.classifier, config_.width, classes);
}

void TextClassifier::InitializeTensor(const std::string& name, const at::Tensor& tensor) const {
  if (tensor.dim() == 2) tensor.detach().normal_(0, config_.initial_deviation);
  if (name.ends_with(".bias")) tensor.detach().zero_();
}

void TextClassifier::Initialize() {
  for (const auto& item : named_parameters()) InitializeTensor(item.key(), item.value());
}

void TextClassifier::LoadPretrained(const Value::Dict& tensors,
                                    const std::vector<int64_t>& classes) {
  const auto key = [&](std::string_view name) {
    return absl::StrReplaceAll(
        absl::StripPrefix(name, config_.prefix),
        {{"LayerNorm.gamma", "LayerNorm.weight"}, {"LayerNorm.beta", "LayerNorm.bias"}});
  };
  std::map<std::string, const Value*> given;
  for (const auto& [name, value] : tensors) given[key(name.AsString())] = &value;

  for (const auto& item : named_parameters()) {
    const std::string& name = item.key();
    const std::string layer = name.substr(0, name.rfind('.'));
    const auto found = given.find(key(name));
    const bool fresh =
        layer == config_.classifier || (layer == config_.pooler && found == given.end());
    if (fresh && classes.empty()) {
      InitializeTensor(name, item.value());
    } else if (found == given.end()) {
      throw InputError("it lacks the tensor ", name);
    } else {
      RestoreInto(item.value(), *found->second, name);
      const at::Tensor rows = item.value().detach();
      if (layer == config_.classifier)
        rows.copy_(rows.index_select(0, at::tensor(classes).to(rows.device())));
    }
  }
}

at::Tensor TextClassifier::forward(const std::vector<std::span<const Token>>& sequences) {
  const PackedBatch batch(sequences, config_, words_.device());
  const bool training = is_training();
  at::Tensor x = Embed(words_, batch.ids, config_.pad_token);  // [T, width]
  if (segments_.defined()) x = x + Embed(segments_, batch.segments);
  x = x + Embed(positions_, batch.positions, config_.first_position - 1);
  x = at::dropout(embedding_norm_(x), config_.hidden_dropout, training);
  if (embedding_projection_) x = (*embedding_projection_)(x);
  for (const EncoderLayer& layer : layers_)
    x = layer(x, batch, &layer == &layers_.back(), training);

  x = Activate(config_.pooler_activation,
               (*pooler_)(at::dropout(x, config_.before_pooler_dropout, training)));
  return AtLeastFloat((*classifier_)(at::dropout(x, config_.after_pooler_dropout, training)));
}

}  // namespace lockstep
