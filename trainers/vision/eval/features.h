// Turns the loader's bytes into tensors, and images into features.

#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_FEATURES_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_FEATURES_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "distributed/base/share.h"
#include "models/vision/backbone.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/engine/eval_mode.h"
#include "trainers/run/run_options.h"
#include "trainers/targets/target.h"

namespace lockstep {

// Has a loader put its batches where `device` can fetch them by itself.
ImageLoaderOptions StagedFor(c10::Device device, ImageLoaderOptions options);

// Returns each view as bytes [N, height, width, 3]. On the CPU they are the batch's own memory. Its
// loader must have been StagedFor the device.
std::vector<at::Tensor> ViewsOf(const ImageBatch& batch, c10::Device device);

at::Tensor LabelsOf(const ImageSource& source, const std::vector<int64_t>& samples,
                    c10::Device device);

inline ParsedLabel LabelFor(const Target& target, const ImageSource& source, int64_t sample) {
  return target.Parse(static_cast<double>(source.label(sample)), source.classes());
}
// Returns the labels as the target's loss takes them, on the CPU. Throws InputError.
at::Tensor LabelsFor(const Target& target, const ImageSource& source,
                     const std::vector<int64_t>& samples);

// Returns the numbers in a share.
std::vector<int64_t> SamplesIn(Share share);

// Drops the samples that are `bad`, and their rows of `features`.
void DropBad(const std::set<int64_t>& bad, std::vector<int64_t>& samples, at::Tensor& features);

ViewRecipe EvaluationView(const Preprocessing& input);

// Runs unaugmented images through a backbone, which should be in evaluation mode.
struct Embedder {
  Backbone& backbone;
  int workers;
  int64_t batch_size;
  std::function<void()> on_thread_start;
  EvalMode mode{};

  // Returns the features of a batch on the backbone's device, in at least float32.
  at::Tensor Features(const at::Tensor& images) const;

  // Reads the samples in the order in which they are stored. `use` gets each batch's positions in
  // `samples`, and its pooled features. Those of an unreadable image mean nothing.
  using Use = std::function<void(const std::vector<int64_t>& rows, const at::Tensor& features,
                                 const std::vector<BadImage>& bad)>;
  void ForEachBatch(const ImageSource& source, const std::vector<int64_t>& samples,
                    const Use& use) const;

  // Returns [samples, feature_dim], and appends the unreadable images to `bad`.
  at::Tensor Embed(const ImageSource& source, const std::vector<int64_t>& samples,
                   std::vector<BadImage>& bad) const;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_FEATURES_H_
