#include "trainers/data/image/image_loader.h"

#include <algorithm>
#include <utility>

namespace lockstep {

ImageLoader::ImageLoader(const ImageSource& source, ImageLoaderOptions options, Batches batches)
    : source_(source),
      options_(std::move(options)),
      batches_(std::move(batches)),
      scratch_(std::max(1, options_.workers)),
      pool_(options_.workers, options_.on_thread_start) {
  Prefetch();
}

std::optional<ImageBatch> ImageLoader::Next() {
  if (pending_.empty()) return std::nullopt;
  const Pending next = std::move(pending_.front());
  pending_.pop_front();
  Prefetch();
  pool_.Wait(next.job);
  return std::move(*next.batch);
}

void ImageLoader::Prefetch() {
  while (std::ssize(pending_) < options_.prefetch) {
    std::optional<BatchShare> share = batches_();
    if (!share) return;
    const int views = static_cast<int>(options_.views.size());
    const int64_t count = std::ssize(share->samples);
    const auto batch = std::make_shared<ImageBatch>(
        ImageBatch{std::move(*share), views, options_.side,
                   options_.allocate(count * views * options_.side * options_.side * 3)});
    pending_.push_back({batch, pool_.Submit(count, [this, batch](int64_t item, int worker) {
                          Load(*batch, item, scratch_[worker]);
                        })});
  }
}

void ImageLoader::Load(const ImageBatch& batch, int64_t item, Scratch& scratch) const {
  const int64_t sample = batch.share.samples[item];
  source_.Read(sample, scratch.image);
  for (int view = 0; view < batch.views; ++view) {
    KeyedRandom random(RandomUse::kAugmentation, {options_.seed, batch.share.epoch, sample, view});
    const int64_t slot = view * std::ssize(batch.share.samples) + item;
    scratch.renderer.Render(
        scratch.image, DrawView(options_.views[view], scratch.image.size(), batch.side, random),
        batch.pixels.get() + slot * batch.side * batch.side * 3);
  }
}

ImageLoader::Batches InOrder(std::vector<int64_t> samples, int64_t batch_size) {
  const SamplerOptions options{
      .size = std::ssize(samples), .global_batch_size = batch_size, .drop_last = false};
  Sampler sampler(options, [samples = std::move(samples)](int64_t) { return samples; });
  const int64_t steps = sampler.steps_per_epoch();
  return Steps(std::move(sampler), 0, steps);
}

ImageLoader::Batches Steps(Sampler sampler, int64_t begin, int64_t end) {
  return [sampler = std::move(sampler), step = begin, end]() mutable -> std::optional<BatchShare> {
    if (step >= end) return std::nullopt;
    return sampler.At(step++);
  };
}

}  // namespace lockstep
