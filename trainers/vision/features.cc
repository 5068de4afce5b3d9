#include "trainers/vision/features.h"

#include <torch/torch.h>

#include <numeric>

#include "distributed/upload.h"

namespace lockstep {
namespace {

// Keeps the tensor itself, by which the allocator of pinned memory knows that a copy is under way.
struct Staging {
  at::Tensor bytes;
  void operator()(uint8_t* /*data*/) const {}
};

}  // namespace

ImageLoaderOptions StagedFor(c10::Device device, ImageLoaderOptions options) {
  options.allocate = [device](size_t size) {
    const at::Tensor bytes = StagingBytes(static_cast<int64_t>(size), device);
    return std::shared_ptr<uint8_t[]>(bytes.data_ptr<uint8_t>(), Staging{bytes});
  };
  return options;
}

at::Tensor PixelsOf(const ImageBatch& batch, c10::Device device) {
  const Staging* staging = std::get_deleter<Staging>(batch.pixels);
  TORCH_CHECK(staging != nullptr, "the batch was not staged");
  return Upload(staging->bytes, device)
      .view({batch.views, std::ssize(batch.share.samples), batch.side, batch.side, 3});
}

at::Tensor LabelsOf(const ImageSource& source, const std::vector<int64_t>& samples,
                    c10::Device device) {
  std::vector<int64_t> labels;
  for (const int64_t sample : samples) labels.push_back(source.label(sample));
  return Upload(labels, device);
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
  ImageLoader loader(
      source,
      StagedFor(device, {.side = side, .workers = workers, .on_thread_start = on_thread_start}),
      InOrder(samples, batch_size));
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
