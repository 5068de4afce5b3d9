#ifndef LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_

#include <torch/nn/module.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/text/text_config.h"
#include "models/text/text_layers.h"
#include "models/weights/value.h"

namespace lockstep {

// An encoder with a classification head, under the tensor names of transformers' class for it. It
// computes on real tokens only, and in the last layer only on the one that the head reads.
class TextClassifier : public torch::nn::Module {
 public:
  // Follow it with Initialize or LoadPretrained.
  TextClassifier(TextConfig config, int64_t classes);

  void Initialize();

  // Takes a model's tensors, with or without the trunk's prefix, and ignores its pre-training
  // heads. Class i is the file's class `classes[i]`; with no `classes`, the classifier starts
  // afresh. Throws an InputError that names a tensor that is missing or of another shape.
  void LoadPretrained(const Value::Dict& tensors, const std::vector<int64_t>& classes);

  // [sequences, classes]
  at::Tensor forward(const std::vector<std::span<const Token>>& sequences);

 private:
  void InitializeTensor(const std::string& name, const at::Tensor& tensor) const;

  TextConfig config_;
  at::Tensor words_;
  at::Tensor positions_;
  at::Tensor segments_;
  LayerNorm embedding_norm_;
  std::optional<Dense> embedding_projection_;
  std::vector<EncoderLayer> layers_;
  std::optional<Dense> pooler_;
  std::optional<Dense> classifier_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
