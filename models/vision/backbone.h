// What methods and tools know of an image network, whatever its family.

#ifndef LOCKSTEP_MODELS_VISION_BACKBONE_H_
#define LOCKSTEP_MODELS_VISION_BACKBONE_H_

#include <torch/nn/module.h>

#include <memory>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/kernels/pixels.h"
#include "models/kernels/trials.h"
#include "models/layers/heads.h"
#include "models/layers/norm.h"

namespace lockstep {

class Backbone;
struct BackboneFamily;

// One named network of a family.
struct Architecture {
  std::string name;
  int64_t feature_dim = 0;
  int image_size = 224;  // The side of the images that it is meant for.
  Normalization normalization;
  const BackboneFamily* family = nullptr;
  // If set, other programs often differ from it in this way, which their tensors cannot show.
  std::string caveat;
};

// Takes images as bytes [N, H, W, 3], and normalises them as its architecture says.
class Backbone : public torch::nn::Module {
 public:
  explicit Backbone(const Architecture& architecture) : architecture_(architecture) {}

  // Returns one pooled vector for each image: [N, feature_dim].
  virtual at::Tensor Features(const at::Tensor& images) = 0;
  // Returns a vector for each patch, or each position of the last feature map: [N, T, feature_dim].
  virtual at::Tensor Tokens(const at::Tensor& images) = 0;

  // Registers `head` last, under the name that the family gives its classifier.
  void AttachHead(std::shared_ptr<Head> head);
  // Returns the features, through the head if there is one.
  at::Tensor forward(const at::Tensor& images) {
    return head_ ? head_->forward(Features(images)) : Features(images);
  }

  const Architecture& architecture() const { return architecture_; }

 private:
  const Architecture& architecture_;
  std::shared_ptr<Head> head_;
};

// A kind of network: how to make one, and how to recognise one in a weights file.
struct BackboneFamily {
  std::string name;
  std::vector<Architecture> architectures;
  std::string landmark;            // All its networks have a tensor of this name.
  std::vector<std::string> parts;  // The names of their tensors start with one of these.
  std::string head;                // This is what they call their classifier.

  std::string
      assumed;  // What is assumed of another program's network, as its tensors cannot show it.

  // Gives the family's own names to the tensors of any of its networks that have other names.
  void (*rename)(Value::Dict& state);

  std::shared_ptr<Backbone> (*make)(const Architecture&, const NormOptions&);
  // Returns whether the names and shapes of a state dictionary are those of the architecture.
  bool (*matches)(const Architecture&, const Value& tensors);
  // Returns the calls of batch norm in one pass over square images, for the choice of kernels. Each
  // is `like` that one, with a shape, a residual and a ReLU of its own.
  std::vector<NormCall> (*norm_calls)(const Architecture&, int64_t images, int64_t side,
                                      NormCall like);
};

inline void Backbone::AttachHead(std::shared_ptr<Head> head) {
  head_ = register_module(architecture_.family->head, std::move(head));
}

inline std::shared_ptr<Backbone> MakeBackbone(const Architecture& architecture,
                                              const NormOptions& norm = {}) {
  return architecture.family->make(architecture, norm);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_BACKBONE_H_
