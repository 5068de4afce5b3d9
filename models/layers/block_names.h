// The tensor names of a transformer block, relative to its module.
#ifndef LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_
#define LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_

#include <string>

namespace lockstep {

struct AttentionNames {
  // With no `key` and `value`, `query` names one layer whose rows are all queries, keys and values.
  std::string query, key, value, output, norm;
  std::string scale;  // If set, this vector multiplies the branch, as LayerScale does.
};

struct FeedForwardNames {
  std::string expand, contract, norm;
  std::string scale;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_BLOCK_NAMES_H_
