// Tells without labels whether a backbone still gives different images different features.
#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_COLLAPSE_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_COLLAPSE_H_

#include "distributed/collectives.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

struct Diversity {
  // Takes features as [N, dimensions].
  explicit Diversity(const at::Tensor& features);

  bool collapsed() const { return spread < 0.02 || effective_rank < 2.5; }

  double spread;  // The root mean square distance of the L2-normalised features from their mean.
  double
      effective_rank;  // The exponential of the entropy of their singular values, after centring.
};

// Embeds a fixed choice of up to 256 images. Communicates.
Diversity MeasureDiversity(const Embedder& embedder, const ImageSource& images,
                           Collectives& collectives);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_COLLAPSE_H_
