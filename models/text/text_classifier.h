#ifndef LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_

#include <torch/nn/module.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/text/families/encoder.h"
#include "models/text/parts/text_config.h"
#include "models/text/parts/text_layers.h"

namespace lockstep {

// An encoder with a classification head, under the tensor names of transformers' class for it. It
// skips padding, and a transformer's last layer computes only the token that the head reads.
class TextClassifier : public torch::nn::Module {
 public:
  // Call Initialize or LoadPretrained next. `recompute` turns on gradient checkpointing.
  TextClassifier(TextConfig config, int64_t classes, bool recompute = false);

  void Initialize();

  // Takes a model's tensors, with or without the encoder's prefix, and ignores its pre-training
  // heads. Class i is the file's class `classes[i]`; with no `classes`, the classifier starts
  // afresh. Throws an InputError that names a tensor that is missing or of another shape.
  // It warns of any others that are left over.
  void LoadPretrained(const Value::Dict& tensors, const std::vector<int64_t>& classes);

  const TextConfig& config() const { return config_; }
  std::vector<at::Tensor> ParametersInOrderOfUse() const;

  // Lets the blocks run Lockstep's GPU kernels, which ChooseKernels must have allowed.
  void Fuse() { fuses_ = true; }

  // Returns the logits, [sequences, classes]. With no classes there is no head, and the result is
  // the mean of each sequence's token states.
  at::Tensor forward(const PackedBatch& batch);
  at::Tensor forward(const Sequences& sequences) {
    return forward(PackedBatch(sequences, config_, parameters().front().device()));
  }

  // These split forward in two: what the last linear layer reads, and that layer's own tensors.
  at::Tensor Features(const PackedBatch& batch);
  at::Tensor ClassifierTensor(const std::string& name) const {
    return named_parameters()[config_.classifier + "." + name];
  }

 private:
  at::Tensor Pooled(const PackedBatch& batch, Pooling pooling) const;
  void InitializeTensor(const std::string& name, const at::Tensor& tensor) const;

  TextConfig config_;
  bool recompute_;
  bool fuses_ = false;
  std::unique_ptr<Encoder> encoder_;
  std::optional<Dense> pooler_;
  std::optional<LayerNorm> pooler_norm_;
  std::optional<Dense> classifier_;
};

// Adds the aliases under which PyTorch's state_dict repeats tied tensors.
Value::Dict WithAliases(Value::Dict state, const TextConfig& config);

// The trials of the kernels take each sequence to have so many tokens.
inline constexpr int64_t kTypicalLength = 64;

// Describes one block's kernel calls for a batch. The baselines have no blocks.
std::optional<BlockCalls> BlockCallsOf(const TextConfig& config, int64_t sequences);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_CLASSIFIER_H_
