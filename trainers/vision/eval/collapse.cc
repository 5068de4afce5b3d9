#include "trainers/vision/eval/collapse.h"

#include <torch/types.h>

#include <algorithm>
#include <cmath>

#include "models/ssl/l2_normalize.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

Diversity::Diversity(const at::Tensor& features) {
  const at::Tensor unit = L2Normalize(features.cpu().to(at::kDouble).nan_to_num());
  const at::Tensor centred = unit - unit.mean(0);
  spread = centred.norm().item<double>() / std::sqrt(unit.size(0));
  const at::Tensor values = at::linalg_svdvals(centred) + 1e-30;
  effective_rank = at::special_entr(values / values.sum()).sum().exp().item<double>();
}

Diversity MeasureDiversity(const Embedder& embedder, const ImageSource& images,
                           Collectives& collectives) {
  std::vector<int64_t> samples = KeyedRandom(RandomUse::kOrder, {}).Permutation(images.size());
  samples.resize(std::min<int64_t>(256, images.size()));
  const Share share = collectives.ShareOf(std::ssize(samples));
  std::vector<BadImage> bad;  // Training reports them.
  return Diversity(collectives.AllGather(
      embedder.Embed(images, {samples.begin() + share.begin, samples.begin() + share.end}, bad),
      std::ssize(samples)));
}

}  // namespace lockstep
