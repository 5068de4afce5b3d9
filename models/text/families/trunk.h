#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_TRUNK_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_TRUNK_H_

#include <memory>
#include <vector>

#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_layers.h"

namespace lockstep {

// A trunk is all of a text classifier below its head. It registers its tensors with the model that
// it is given. The model and the config must outlive it.
class Trunk {
 public:
  virtual ~Trunk() = default;

  // Returns one row of features for each sequence.
  virtual at::Tensor Features(const PackedBatch& batch, Pass pass) const = 0;

  // Reorders the parameters, if Features uses them in another order than they were registered in.
  virtual void SortByUse(std::vector<at::Tensor>& /*parameters*/) const {}
};

template <typename T>
std::unique_ptr<Trunk> MakeTrunk(torch::nn::Module& model, const TextConfig& config) {
  return std::make_unique<T>(model, config);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_TRUNK_H_
