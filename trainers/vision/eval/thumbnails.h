#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_THUMBNAILS_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_THUMBNAILS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/image_source.h"
#include "trainers/run/report/html.h"
#include "trainers/targets/target.h"

namespace lockstep {

// Returns a small picture of an image, over a caption. `kind` is its class in the report's style.
Html Thumbnail(const ImageSource& source, int64_t sample, const std::string& caption,
               const char* kind);

// Shows a set's scores, and its worst mistakes. `samples` has the image of each of its records.
Html ShowScores(const std::string& title, const Scores& scores, const ImageSource& source,
                const std::vector<int64_t>& samples);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_THUMBNAILS_H_
