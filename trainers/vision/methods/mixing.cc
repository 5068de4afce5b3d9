#include "trainers/vision/methods/mixing.h"

#include <torch/types.h>

#include <algorithm>
#include <cmath>

#include "distributed/gpus/upload.h"
#include "models/vision/image_size.h"

namespace lockstep {

Mixing::Mixing(const MixingOptions& options, Size size, KeyedRandom random,
               const at::TensorOptions& like) {
  const bool cuts = options.mixup == 0 || (options.cutmix > 0 && random.Chance(0.5));
  const double own = random.Beta(cuts ? options.cutmix : options.mixup);
  const at::Tensor map =
      at::full({size.height, size.width, 1}, cuts ? 1 : own, like.device(c10::kCPU));
  if (cuts) {
    // The box may reach past the edges, and then covers less.
    const auto cut = [&](const at::Tensor& whole, int64_t axis) {
      const int64_t half = static_cast<int64_t>(whole.size(axis) * std::sqrt(1 - own)) / 2;
      const int64_t centre = random.Below(whole.size(axis));
      return whole.slice(axis, std::max<int64_t>(0, centre - half), centre + half);
    };
    cut(cut(map, 0), 1).zero_();
  }
  weights = Upload(map, like.device());
  share = weights.mean();
}

at::Tensor Mixing::Mix(const at::Tensor& images) const {
  const at::Tensor own = images.to(weights.dtype());
  return Partners(own).lerp_(own, weights);
}

at::Tensor Partners(const at::Tensor& rows) {
  const int64_t count = rows.size(0);
  return rows.index_select(
      0, (at::arange(count, rows.options().dtype(at::kLong)) ^ 1).clamp_max_(count - 1));
}

}  // namespace lockstep
