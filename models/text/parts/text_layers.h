// The layers of the text models, made of the shared transformer block.

#ifndef LOCKSTEP_MODELS_TEXT_PARTS_TEXT_LAYERS_H_
#define LOCKSTEP_MODELS_TEXT_PARTS_TEXT_LAYERS_H_

#include <optional>
#include <string>

#include "models/layers/dense.h"
#include "models/layers/transformer_block.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

// Returns the options of a post-norm block, which a family may amend.
BlockOptions BlockOptionsOf(const TextConfig& config, const Stack& stack);

struct Pass {
  bool training = false;
  bool recompute = false;  // If set, gradient checkpointing is on.
  bool fuses = false;      // If set, the blocks run Lockstep's GPU kernels.
};

// Returns the module of the layer at `path`, with its children registered in PyTorch's order.
torch::nn::Module& LayerModule(torch::nn::Module& model, const std::string& path,
                               const TextConfig& config);

// A layer has self-attention, cross-attention if it is in a decoder, and a feed-forward network.
class TransformerLayer {
 public:
  TransformerLayer(torch::nn::Module& model, const std::string& path, const TextConfig& config,
                   bool in_decoder = false);
  // Makes an encoder's layer with other options or names than the config's.
  TransformerLayer(torch::nn::Module& model, const std::string& path, const TextConfig& config,
                   const BlockOptions& options, const AttentionNames& names);

  // Maps [T, hidden_size] to the same shape or, if `wanted` picks one token of each sequence, to
  // [B, hidden_size]. In a decoder, `wanted` must pick the last tokens.
  Hidden operator()(Hidden x, const PackedBatch& batch, Pass pass, const at::Tensor& wanted,
                    const at::Tensor& encoded = {}, const Positions& positions = {}) const;

 private:
  torch::nn::Module& module_;
  Attention self_;
  std::optional<Attention> cross_;
  FeedForward feed_forward_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PARTS_TEXT_LAYERS_H_
