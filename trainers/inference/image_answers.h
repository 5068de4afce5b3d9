#ifndef LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_
#define LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_

#include <filesystem>
#include <optional>

#include "models/vision/backbone_file.h"
#include "trainers/data/image/data_request.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

struct ImageAnswerOptions {
  std::optional<int64_t> top_k;
  std::filesystem::path heat_maps;  // If it is set, this folder gets a heat map of each image.
  bool overwrite = false;
};

// Answers for every image that `request` names, with the classifier in `file` on top of the
// embedder's backbone. If the images have labels, it also logs the scores. Throws InputError.
void PredictImages(const BackboneFile& file, const Embedder& embedder, DataRequest request,
                   const ImageAnswerOptions& options, AnswerWriter& writer);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_
