#ifndef LOCKSTEP_MODELS_LAYERS_PATCHES_H_
#define LOCKSTEP_MODELS_LAYERS_PATCHES_H_

#include <torch/types.h>

namespace lockstep {

// Cuts maps, [N, C, H, W], into squares of `side`, and returns a row for each. Its values are in
// the order of a convolution's weights, so that a linear layer can do the work of one with that
// stride.
inline at::Tensor PatchRows(const at::Tensor& maps, int64_t side) {
  TORCH_CHECK(maps.size(2) % side == 0 && maps.size(3) % side == 0, "patches of ", side,
              " do not tile ", maps.sizes());
  return maps.unflatten(3, {-1, side})
      .unflatten(2, {-1, side})
      .permute({0, 2, 4, 1, 3, 5})
      .flatten(3)
      .flatten(0, 2);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_PATCHES_H_
