// Mixup and CutMix, with one draw for a whole batch.
#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_MIXING_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_MIXING_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/vision/image_size.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

// Each is the alpha of the Beta distribution from which an image's own share is drawn. 0 is off.
// With both, each batch takes one of the two.
struct MixingOptions {
  bool on() const { return mixup > 0 || cutmix > 0; }

  double mixup = 0;
  double cutmix = 0;
};

// How one update's images are mixed with their partners.
struct Mixing {
  Mixing(const MixingOptions& options, Size size, KeyedRandom random,
         const at::TensorOptions& like);

  // Takes bytes [N, height, width, 3], and returns floats.
  at::Tensor Mix(const at::Tensor& images) const;

  std::vector<at::Tensor*> Tensors() { return {&weights, &share}; }

  at::Tensor weights;  // [height, width, 1], the image's own share of each pixel.
  at::Tensor share;    // Their mean, which is the own label's share of the loss.
};

// Returns each row's partner. Neighbours are partners, so the pairs are the same on any number of
// ranks that gives each an even share. An odd last row is its own.
at::Tensor Partners(const at::Tensor& rows);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_MIXING_H_
