// The layers of a text encoder. Each registers its tensors with the model under a dotted path, so
// that one implementation can carry any family's names. Their values start unset.

#ifndef LOCKSTEP_MODELS_TEXT_TEXT_LAYERS_H_
#define LOCKSTEP_MODELS_TEXT_TEXT_LAYERS_H_

#include <torch/nn/module.h>

#include <string>

#include "models/text/packed_batch.h"
#include "models/text/text_config.h"

namespace lockstep {

at::Tensor AddParameter(torch::nn::Module& model, const std::string& path, at::IntArrayRef shape);

at::Tensor Activate(Activation activation, const at::Tensor& x);

struct Dense {
  Dense(torch::nn::Module& model, const std::string& path, int64_t inputs, int64_t outputs);
  at::Tensor operator()(const at::Tensor& x) const;

  at::Tensor weight;
  at::Tensor bias;
};

struct LayerNorm {
  // Unlike the others, it starts as the identity.
  LayerNorm(torch::nn::Module& model, const std::string& path, int64_t width, double epsilon);
  at::Tensor operator()(const at::Tensor& x) const;

  at::Tensor weight;
  at::Tensor bias;
  double epsilon;
};

// Self-attention and a feed-forward network, each followed by a residual sum and a norm.
class EncoderLayer {
 public:
  // `config` must outlive the layer.
  EncoderLayer(torch::nn::Module& model, const std::string& path, const TextConfig& config);

  // From [T, width] to the same, or with `firsts_only` to [B, width]: each sequence's first token.
  at::Tensor operator()(const at::Tensor& x, const PackedBatch& batch, bool firsts_only,
                        bool training) const;

 private:
  const TextConfig& config_;
  // Registered in this order, which is transformers'.
  Dense query_, key_, value_, attended_;
  LayerNorm attended_norm_;
  Dense expand_, contract_;
  LayerNorm output_norm_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TEXT_LAYERS_H_
