#include "trainers/vision/eval/features.h"

#include <torch/types.h>
#include <torch/utils.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "distributed/base/progress_bar.h"
#include "distributed/gpus/upload.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/plain/at_least_float.h"
#include "trainers/engine/precision.h"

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

std::vector<at::Tensor> ViewsOf(const ImageBatch& batch, c10::Device device) {
  const Staging* staging = std::get_deleter<Staging>(batch.pixels);
  TORCH_CHECK(staging != nullptr, "the batch was not staged");
  const at::Tensor bytes = Upload(staging->bytes, device);
  std::vector<at::Tensor> views;
  for (size_t i = 0; i < batch.sizes.size(); ++i) {
    views.push_back(bytes.slice(0, batch.OffsetOf(i), batch.OffsetOf(i + 1))
                        .view({std::ssize(batch.share.samples), batch.sizes[i].height,
                               batch.sizes[i].width, 3}));
  }
  return views;
}

at::Tensor LabelsOf(const ImageSource& source, const std::vector<int64_t>& samples,
                    c10::Device device) {
  std::vector<int64_t> labels;
  for (const int64_t sample : samples) labels.push_back(source.label(sample));
  return Upload(labels, device);
}

at::Tensor LabelsFor(const Target& target, const ImageSource& source,
                     const std::vector<int64_t>& samples) {
  std::vector<ParsedLabel> labels;
  for (const int64_t sample : samples) labels.push_back(LabelFor(target, source, sample));
  return target.Stack(labels);
}

std::vector<int64_t> SamplesIn(Share share) {
  std::vector<int64_t> samples(share.size());
  std::iota(samples.begin(), samples.end(), share.begin);
  return samples;
}

void DropBad(const std::set<int64_t>& bad, std::vector<int64_t>& samples, at::Tensor& features) {
  if (bad.empty()) return;
  std::vector<int64_t> rows = SamplesIn({0, std::ssize(samples)});
  std::erase_if(rows, [&](int64_t row) { return bad.contains(samples[row]); });
  std::erase_if(samples, [&](int64_t sample) { return bad.contains(sample); });
  features = features.index_select(0, Upload(rows, features.device()));
}

ViewRecipe EvaluationView(const Preprocessing& input) {
  ViewRecipe view{
      .size = input.image_size,
      .interpolation = input.bicubic ? Interpolation::kBicubic : Interpolation::kBilinear,
      .resize = input.resize,
      .resized = input.resized(),
      .crop_rounds_down = input.crop_rounds_down};
  for (size_t i = 0; i < view.border.size(); ++i)
    view.border[i] = static_cast<uint8_t>(
        std::clamp(std::nearbyint(255 * input.normalization.mean[i]), 0.0, 255.0));
  return view;
}

at::Tensor Embedder::Features(const at::Tensor& images) const {
  // On the CPU each thread takes a few whole images, whose activations then stay in its cache.
  constexpr int64_t kPixelsOnCpu = 4 * 224 * 224;
  const int64_t count = images.size(0), threads = FreeThreads();
  const int64_t most = std::max<int64_t>(1, kPixelsOnCpu / (images.size(1) * images.size(2)));
  const int64_t rounds = (count + most * threads - 1) / (most * threads);
  std::vector<at::Tensor> parts =
      images.tensor_split(images.is_cpu() && count >= threads ? rounds * threads : 1);
  std::erase_if(parts, [](const at::Tensor& part) { return part.size(0) == 0; });
  ParallelFor(std::ssize(parts), [&](int64_t i) {
    const EvalMode::Scope scope(mode, images.device());
    parts[i] = AtLeastFloat(backbone.Features(parts[i]));
  });

  at::Tensor features = at::cat(parts);
  RequireNoOverflow(features, mode.precision());
  return features;
}

void Embedder::ForEachBatch(const ImageSource& source, const std::vector<int64_t>& samples,
                            const Use& use) const {
  const torch::NoGradGuard no_grad;
  const c10::Device device = backbone.parameters().front().device();
  std::vector<int64_t> rows = SamplesIn({0, std::ssize(samples)});
  std::ranges::stable_sort(rows, {}, [&](int64_t row) { return source.position(samples[row]); });
  std::vector<int64_t> stored;
  for (const int64_t row : rows) stored.push_back(samples[row]);
  ImageLoader loader(source,
                     StagedFor(device, {.views = {EvaluationView(backbone.architecture().input)},
                                        .workers = workers,
                                        .on_thread_start = on_thread_start}),
                     InOrder(stored, batch_size));
  ProgressBar bar("embedding images", std::ssize(samples));
  for (auto next = rows.begin(); const auto batch = loader.Next();) {
    const int64_t count = std::ssize(batch->share.samples);
    use({next, next + count}, Features(ViewsOf(*batch, device)[0]), batch->bad);
    next += count;
    bar.Advance(count);
  }
}

at::Tensor Embedder::Embed(const ImageSource& source, const std::vector<int64_t>& samples,
                           std::vector<BadImage>& bad) const {
  at::Tensor all = backbone.parameters().front().new_empty(
      {std::ssize(samples), backbone.architecture().feature_dim});
  ForEachBatch(source, samples,
               [&](const std::vector<int64_t>& rows, const at::Tensor& features,
                   const std::vector<BadImage>& found) {
                 all.index_copy_(0, Upload(rows, all.device()), features);
                 bad.insert(bad.end(), found.begin(), found.end());
               });
  return all;
}

}  // namespace lockstep
