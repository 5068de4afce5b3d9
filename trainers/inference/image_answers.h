#ifndef LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_
#define LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_

#include <optional>

#include "models/vision/backbone_file.h"
#include "trainers/data/image/data_request.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

// Answers for every image that `request` names, with the classifier in `file` on top of the
// embedder's backbone. If the images have labels, it also logs the scores. Throws InputError.
void PredictImages(const BackboneFile& file, const Embedder& embedder, DataRequest request,
                   std::optional<int64_t> top_k, AnswerWriter& writer);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_IMAGE_ANSWERS_H_
