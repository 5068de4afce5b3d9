#include "trainers/vision/features.h"

#include <torch/torch.h>

#include <numeric>

namespace lockstep {

at::Tensor PixelsOf(const ImageBatch& batch, c10::Device device) {
  return at::from_blob(
             batch.pixels.get(),
             {batch.views, std::ssize(batch.share.samples), batch.side, batch.side, 3},
             [owner = batch.pixels](void*) {}, at::kByte)
      .to(device, /*non_blocking=*/true);
}

at::Tensor LabelsOf(const ImageSource& source, const std::vector<int64_t>& samples,
                    c10::Device device) {
  std::vector<int64_t> labels;
  for (const int64_t sample : samples) labels.push_back(source.label(sample));
  return at::tensor(labels).to(device, /*non_blocking=*/true);
}

std::vector<int64_t> SamplesIn(Share share) {
  std::vector<int64_t> samples(share.size());
  std::iota(samples.begin(), samples.end(), share.begin);
  return samples;
}

void Embedder::ForEachBatch(const ImageSource& source, const std::vector<int64_t>& samples,
                            const std::function<void(const at::Tensor&)>& use) const {
  const torch::NoGradGuard no_grad;
  const c10::Device device = backbone.parameters().front().device();
  ImageLoader loader(source, {.side = side, .workers = workers}, InOrder(samples, batch_size));
  while (const auto batch = loader.Next()) use(backbone.Features(PixelsOf(*batch, device)[0]));
}

at::Tensor Embedder::Embed(const ImageSource& source, const std::vector<int64_t>& samples) const {
  at::Tensor all = backbone.parameters().front().new_empty(
      {std::ssize(samples), backbone.architecture().features()});
  int64_t done = 0;
  ForEachBatch(source, samples, [&](const at::Tensor& features) {
    all.narrow(0, done, features.size(0)).copy_(features);
    done += features.size(0);
  });
  return all;
}

}  // namespace lockstep
