#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_ENCODER_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_ENCODER_H_

#include <memory>
#include <vector>

#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_layers.h"

namespace lockstep {

// An encoder is all of a text classifier below its head. It registers its tensors with the model
// that it is given. The model and the config must outlive it.
class Encoder {
 public:
  virtual ~Encoder() = default;

  // Returns the last layer's state of each token, [T, C]. `wanted` may pick the one token of each
  // sequence that the family's pooling reads, and then the last layer computes only those: [B, C].
  virtual at::Tensor States(const PackedBatch& batch, Pass pass,
                            const at::Tensor& wanted) const = 0;

  // Reorders the parameters, if States uses them in another order than they were registered in.
  virtual void SortByUse(std::vector<at::Tensor>& /*parameters*/) const {}
};

template <typename T>
std::unique_ptr<Encoder> MakeEncoder(torch::nn::Module& model, const TextConfig& config) {
  return std::make_unique<T>(model, config);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_ENCODER_H_
