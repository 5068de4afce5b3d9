// The two halves of a transformer block, for the text models and the ViTs. They register their
// tensors with the block's module, in the order in which they use them.
#ifndef LOCKSTEP_MODELS_LAYERS_TRANSFORMER_BLOCK_H_
#define LOCKSTEP_MODELS_LAYERS_TRANSFORMER_BLOCK_H_

#include <optional>
#include <vector>

#include "models/layers/block_names.h"
#include "models/layers/dense.h"
#include "models/layers/residual.h"
#include "models/ops/activation.h"
#include "models/ops/attention.h"

namespace lockstep {

struct BlockOptions {
  int64_t hidden_size = 0;
  int64_t heads = 1;
  int64_t intermediate_size = 0;
  double norm_epsilon = 1e-12;
  bool pre_norm = false;  // The norm starts each branch. Otherwise it follows the residual sum.
  bool qkv_bias = true;
  bool output_bias = true;
  bool feed_forward_bias = true;
  bool norm_bias = true;
  int64_t window = 0;  // If it is positive, no token attends to one that is farther away.
  // These turn on DeBERTa's content-to-position and position-to-content terms.
  bool relative_keys = false;
  bool relative_queries = false;
  Activation activation = Activation::kGelu;
  bool gated =
      false;  // The expansion has two halves, and the activated first multiplies the second.

  double attention_dropout = 0;
  double attention_output_dropout = 0;
  double activation_dropout = 0;
  double output_dropout = 0;
  double position_dropout = 0;
  double drop_path = 0;  // The chance that a sequence skips a branch. All must be of one length.
};

// How attention learns where the tokens of a batch are, if the embeddings do not say.
struct Positions {
  // Returns rotary position embeddings (RoPE) for tokens at `places`, computed in `type`.
  static Positions Rotary(const at::Tensor& places, int64_t head_dim, double theta,
                          at::ScalarType type);
  // Returns them for `angles` of [T, 1, head_dim / 2].
  static Positions OfAngles(const at::Tensor& angles);

  // These are [T, 1, head_dim], or have the rows of one sequence if all are of its length. The
  // first half of `sin` is negated.
  at::Tensor cos, sin;
  at::Tensor table;  // [rows, hidden_size], the embeddings of relative positions.
  at::Tensor rows;   // [2L - 1], the table's row for each distance from 1 - L up.
  at::Tensor bias;   // It is AttendOptions::distance_bias.
};

class Attention {
 public:
  Attention(torch::nn::Module& block, const AttentionNames& names, const BlockOptions& options);

  // Maps [T, hidden_size] to the same shape or, if `wanted` picks one token of each sequence, to
  // [B, hidden_size].
  Hidden operator()(const Hidden& x, const PackedLayout& batch, bool training,
                    const at::Tensor& wanted = {}, const Positions& positions = {}) const;

  // Attends to `memory`, which is [T, hidden_size]. So is `x`, or it has one row for each sequence.
  Hidden Across(const Hidden& x, const at::Tensor& memory, const PackedLayout& batch,
                bool training) const;

 private:
  std::vector<at::Tensor> Project(const at::Tensor& x, const at::Tensor& memory) const;
  at::Tensor Context(const std::vector<at::Tensor>& qkv, const PackedLayout& batch, bool training,
                     const Positions& positions) const;
  BranchPass PassOver(const PackedLayout& batch, bool training,
                      const at::Tensor& wanted = {}) const;

  BlockOptions options_;
  std::vector<Dense> projections_;  // There are three, or one for all.
  at::Tensor query_bias_, value_bias_;
  std::optional<Dense> position_key_, position_query_;
  Dense output_;
  Residual residual_;
};

class FeedForward {
 public:
  FeedForward(torch::nn::Module& block, const FeedForwardNames& names, const BlockOptions& options);

  // `x` has the rows of this many sequences, which only drop path must know.
  Hidden operator()(const Hidden& x, bool training, int64_t sequences = 1) const;

 private:
  at::Tensor Expand(const at::Tensor& x, bool fuses) const;

  BlockOptions options_;
  std::optional<Dense> gate_;
  Dense expand_, contract_;
  Residual residual_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_TRANSFORMER_BLOCK_H_
