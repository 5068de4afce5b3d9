#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_BLUR_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_BLUR_H_

#include <cstdint>
#include <vector>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// Holds working memory, so use one for each thread.
class Blurrer {
 public:
  // Matches Pillow's GaussianBlur(radius=sigma): three box filters each way, with edges repeated.
  void BoxGaussian(double sigma, PlanarImage& image);

  // Matches the BYOL authors' blur: a sampled Gaussian, a tenth of the image wide, zero-padded.
  void ExactGaussian(double sigma, PlanarImage& image);

 private:
  // Filters with `weights_`, `passes` times along the rows and then along the columns.
  void Apply(int passes, bool repeat_edges, PlanarImage& image);

  std::vector<double> weights_;
  std::vector<int16_t> quantized_;
  std::vector<uint8_t> front_;
  std::vector<uint8_t> back_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_BLUR_H_
