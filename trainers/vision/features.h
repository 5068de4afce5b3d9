// From the loader's bytes to tensors, and from images to features.

#ifndef LOCKSTEP_TRAINERS_VISION_FEATURES_H_
#define LOCKSTEP_TRAINERS_VISION_FEATURES_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "distributed/base/share.h"
#include "models/vision/resnet.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/data/image/image_source.h"

namespace lockstep {

// Has a loader put its batches where `device` can fetch them by itself.
ImageLoaderOptions StagedFor(c10::Device device, ImageLoaderOptions options);

// Bytes [views, N, side, side, 3]. On the CPU they are the batch's own memory. Its loader must
// have been StagedFor the device.
at::Tensor PixelsOf(const ImageBatch& batch, c10::Device device);

at::Tensor LabelsOf(const ImageSource& source, const std::vector<int64_t>& samples,
                    c10::Device device);

// The numbers in a share.
std::vector<int64_t> SamplesIn(Share share);

// Runs unaugmented images through a backbone, which should be in evaluation mode.
struct Embedder {
  ResNet& backbone;
  int side;
  int workers;
  int64_t batch_size;
  std::function<void()> on_thread_start;

  // Passes each batch's pooled features to `use`, in order.
  void ForEachBatch(const ImageSource& source, const std::vector<int64_t>& samples,
                    const std::function<void(const at::Tensor&)>& use) const;

  // [samples, features]
  at::Tensor Embed(const ImageSource& source, const std::vector<int64_t>& samples) const;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_FEATURES_H_
