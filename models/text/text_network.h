#ifndef LOCKSTEP_MODELS_TEXT_TEXT_NETWORK_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_NETWORK_H_

#include <ATen/core/Tensor.h>
#include <torch/nn/module.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/text/families/encoder.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

// A family's encoder, under transformers' tensor names, with a head that gives each sequence one
// vector. It skips padding.
class TextNetwork : public torch::nn::Module {
 public:
  void Initialize();

  // Takes a model's tensors, with or without the encoder's prefix, and ignores its pre-training
  // heads. A classifier's class i is the file's class `classes[i]`; with no `classes`, it starts
  // afresh. Throws an InputError that names a tensor that is missing or of another shape.
  // It warns of any others that are left over.
  void LoadPretrained(const Value::Dict& tensors, const std::vector<int64_t>& classes = {});

  const TextConfig& config() const { return config_; }
  std::vector<at::Tensor> ParametersInOrderOfUse() const;

  // Lets the blocks run Lockstep's GPU kernels, which ChooseKernels must have allowed.
  void Fuse() { fuses_ = true; }

  // Returns [sequences, outputs], in at least float32.
  virtual at::Tensor forward(const PackedBatch& batch) = 0;
  at::Tensor forward(const Sequences& sequences) {
    return forward(PackedBatch(sequences, config_, parameters().front().device()));
  }

 protected:
  // Call Initialize or LoadPretrained next. `recompute` turns on gradient checkpointing.
  TextNetwork(TextConfig config, bool recompute);

  // Returns the poolings side by side. If they read only the token that the family's own
  // classifier reads, the last layer computes no other.
  at::Tensor Pooled(const PackedBatch& batch, const std::vector<Pooling>& poolings) const;

 private:
  void InitializeTensor(const std::string& name, const at::Tensor& tensor) const;

  TextConfig config_;
  bool recompute_;
  bool fuses_ = false;
  std::unique_ptr<Encoder> encoder_;
};

// The trials of the kernels take each sequence to have so many tokens.
inline constexpr int64_t kTypicalLength = 64;

// Describes one block's kernel calls for a batch. The baselines have no blocks.
std::optional<BlockCalls> BlockCallsOf(const TextConfig& config, int64_t sequences);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_NETWORK_H_
