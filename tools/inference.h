// The flags and the set-up that `embed` and `predict` share.
#ifndef LOCKSTEP_TOOLS_INFERENCE_H_
#define LOCKSTEP_TOOLS_INFERENCE_H_

#include <memory>

#include "models/vision/backbone_file.h"
#include "trainers/cli/flag_group.h"
#include "trainers/data/image/datasets/discovery.h"
#include "trainers/vision/eval/features.h"

extern lockstep::FlagGroup inference_flags;  // It starts with the argument for the data.

namespace lockstep {

// Puts a model's backbone on the first GPU, if there is one, with the kernels that suit it.
struct Inference {
  // Throws InputError.
  explicit Inference(const BackboneFile& file);

  c10::Device device;
  std::shared_ptr<Backbone> backbone;
  Embedder embedder;
};

// Returns the request for the data. Without --pixel_range and --bands, images are read as the
// model's training images were.
DataRequest InferenceData(const BackboneFile& file);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_INFERENCE_H_
