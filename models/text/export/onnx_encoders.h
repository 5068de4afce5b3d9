// The encoders of text models as ONNX graphs. Unlike Lockstep's own, they take a padded batch.

#ifndef LOCKSTEP_MODELS_TEXT_EXPORT_ONNX_ENCODERS_H_
#define LOCKSTEP_MODELS_TEXT_EXPORT_ONNX_ENCODERS_H_

#include <string>

#include "models/onnx/onnx_layers.h"
#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

class OnnxText : public OnnxLayers {
 public:
  // Adds the inputs. `tensors` are a TextNetwork's, and `json` is its config.json.
  OnnxText(OnnxGraph& graph, Value tensors, const ModelFolder& model, bool int8);

  // Returns the last layer's states, [batch, length, hidden_size]. Throws InputError for a family
  // that has no graph.
  Name States();

 protected:
  const Value& json_;
  bool takes_token_types_ = false;
  const TextConfig config_;
  Name mask_;    // It is [batch, length, 1], with 1 for a token and 0 for padding.
  Name places_;  // It is [length], and counts from 0.

 private:
  Name Bert();
  Name Deberta();
  Name ModernBert();

  Name Embed(const std::string& table, const Name& ids);
  Name Embeddings(bool has_positions);
  Name Norm(const Name& x, const std::string& layer) {
    return LayerNorm(x, config_.prefix + layer, config_.norm_epsilon);
  }
  Name Dense(const Name& x, const std::string& layer) { return Linear(x, config_.prefix + layer); }
  // Returns [length, length], each query's place less each key's.
  Name Distances();
  // Returns the entries of `by_distance` at those. It is for 1 - L up to L - 1, and its ends serve
  // beyond.
  Name AtDistances(const at::Tensor& by_distance);
  std::array<Name, 3> Project(const Name& x, const std::string& layer);
  // Adds what follows the attention in a post-norm layer.
  Name FinishLayer(const Name& x, const Name& context, const std::string& layer);

  int64_t head_dim() const { return config_.hidden_size / config_.encoder.heads; }

  Name ids_;
  Name padding_;  // It is added to the scores, and hides the keys that are padding.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_EXPORT_ONNX_ENCODERS_H_
