// The tensor names of a transformer block, relative to its module.
#ifndef LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_
#define LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_

#include <string>

namespace lockstep {

struct AttentionNames {
  // With no `key` and `value`, `query` names one layer whose rows are all queries, keys and values.
  // With no `norm`, the branch has none.
  std::string query, key, value, output, norm;
  std::string scale;  // If set, this vector multiplies the branch, as LayerScale does.
  // These project relative positions. Without them, `key` and `query` do.
  std::string position_key, position_query;
  // If set, these are the biases of one layer that has none for its keys, as in DINOv3.
  std::string query_bias, value_bias;
};

struct FeedForwardNames {
  std::string expand, contract, norm;
  std::string scale;
  std::string gate;  // If set, the activated half of a gated expansion is this layer.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_
