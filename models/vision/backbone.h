// What methods and tools know of an image network, whatever its family.

#ifndef LOCKSTEP_MODELS_VISION_BACKBONE_H_
#define LOCKSTEP_MODELS_VISION_BACKBONE_H_

#include <torch/nn/module.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/layers/dense.h"
#include "models/layers/heads.h"
#include "models/layers/norm.h"
#include "models/ops/trials/trials.h"
#include "models/vision/image_size.h"
#include "models/vision/preprocessing.h"

namespace lockstep {

class Backbone;
struct BackboneFamily;

// One network of a family, and how its input is prepared.
struct Architecture {
  std::string name;
  int64_t feature_dim = 0;
  Preprocessing input;
  const BackboneFamily* family = nullptr;
  Value settings;      // The family's own description of its shape, as JSON holds it.
  int patch_size = 1;  // The side of an input must be a multiple of this.
  // If set, other programs often differ from it in this way, which their tensors cannot show.
  std::string caveat;

  // These are for training, in a family that has them. They are not stored.
  double drop_path = 0;  // It rises from 0 in the first block to this in the last.
  bool recompute = false;
  bool freezes_norms = false;  // Batch norm keeps its running statistics.
};

// Takes images as bytes [N, H, W, 3], or floats on the same scale, and normalises them as its
// architecture says.
class Backbone : public torch::nn::Module {
 public:
  explicit Backbone(Architecture architecture) : architecture_(std::move(architecture)) {}

  // Returns one pooled vector for each image: [N, feature_dim].
  virtual at::Tensor Features(const at::Tensor& images) = 0;

  // Returns how many layers lie above a parameter, for layer-wise decay. The head has none.
  virtual int LayersAbove(std::string_view /*parameter*/) const { return 0; }

  // Registers `head` last, under the name that the family gives its classifier.
  void AttachHead(std::shared_ptr<Head> head);
  // Returns the features, through the head if there is one.
  at::Tensor forward(const at::Tensor& images) {
    return head_ ? head_->forward(Features(images)) : Features(images);
  }

  Head* head() const { return head_.get(); }
  const Architecture& architecture() const { return architecture_; }

 private:
  Architecture architecture_;
  std::shared_ptr<Head> head_;
};

// A kind of network: how to make one, and how to recognise one in a weights file.
struct BackboneFamily {
  std::string name;
  std::vector<Architecture> architectures;
  std::string landmark;            // All its networks have a tensor of this name,
  std::string lacks;               // and none of this one.
  std::vector<std::string> parts;  // The names of their tensors start with one of these.
  std::string head;                // This is what they call their classifier.

  std::string
      assumed;  // What is assumed of another program's network, as its tensors cannot show it.

  // What its networks support. Callers ask this, and not which family it is.
  bool has_batch_norm = false;  // NormOptions apply, and may choose another norm in its place.
  bool has_drop_path = false;
  bool has_recompute = false;             // That is gradient checkpointing.
  bool has_layer_decay = false;           // It overrides Backbone::LayersAbove.
  bool has_hidden_settings = false;       // Its tensors do not show its whole shape, as with heads.
  bool takes_transformer_recipe = false;  // It needs a lower learning rate, and a smaller new head.

  // If it is set, it gives the family's own names to the tensors of any of its networks that have
  // other names.
  void (*rename)(Value::Dict& state);

  std::shared_ptr<Backbone> (*make)(const Architecture&, const NormOptions&);
  // Returns whether the names and shapes of a state dictionary are those of the architecture.
  bool (*matches)(const Architecture&, const Value& tensors);

  // Returns the architecture of tensors that nothing else describes, or throws InputError. `named`
  // is the user's --arch or null, and says what the tensors cannot.
  Architecture (*detect)(const Value& tensors, const Architecture* named);

  // Returns the architecture of stored settings, or throws InputError.
  Architecture (*describe)(const Value& settings);

  // Reads a config.json of timm or transformers, but not its preprocessing. Returns nothing if it
  // is of another family, and throws an InputError that names what is not supported.
  std::optional<Architecture> (*read_config)(const Value& config);

  // With batch norm, it returns the calls of that in one pass over images, for the choice of
  // kernels. Each is `like` that one, with a shape, a residual and a ReLU of its own.
  std::vector<NormCall> (*norm_calls)(const Architecture&, int64_t images, Size size,
                                      NormCall like);
};

inline void Backbone::AttachHead(std::shared_ptr<Head> head) {
  const std::string& path = architecture_.family->head;
  const size_t name = path.rfind('.') + 1;
  head_ =
      Submodule(*this, path.substr(0, name)).register_module(path.substr(name), std::move(head));
}

inline std::shared_ptr<Backbone> MakeBackbone(const Architecture& architecture,
                                              NormOptions norm = {}) {
  norm.frozen = architecture.freezes_norms;
  return architecture.family->make(architecture, norm);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_BACKBONE_H_
