#ifndef LOCKSTEP_TRAINERS_VISION_SCORED_IMAGES_H_
#define LOCKSTEP_TRAINERS_VISION_SCORED_IMAGES_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "models/vision/backbone.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/run/report/html.h"
#include "trainers/targets/target.h"
#include "trainers/vision/image_setup.h"

namespace lockstep {

// This rank's share of the features of a labelled set, without the images that cannot be read.
class ScoredImages {
 public:
  using Head = std::function<at::Tensor(const at::Tensor&)>;

  // `pixels` has the same images as `images`, or those as the backbone sees them. All functions
  // communicate, and this throws InputError.
  ScoredImages(ImageSetup& setup, Backbone& backbone, const ImageSource& images,
               const ImageSource& pixels);

  void FitTemperature(const Head& head) const;
  // Returns the scores of all ranks' images. Rank 0 also gets a part of the report, under `title`.
  std::pair<Scores, Html> Score(const Head& head, bool fits_thresholds,
                                const std::string& title = "val") const;

  std::vector<int64_t> samples;
  at::Tensor features;
  std::set<int64_t> unreadable;  // These are of all ranks.

 private:
  const ImageSetup& setup_;
  const ImageSource& images_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_SCORED_IMAGES_H_
