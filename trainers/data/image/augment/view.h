// A view is made in two steps: draw its parameters, then render them.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_VIEW_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_VIEW_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "trainers/data/image/augment/blur.h"
#include "trainers/data/image/augment/recipe.h"
#include "trainers/data/image/augment/resize.h"
#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

enum class Effect {
  kBrightness,
  kContrast,
  kSaturation,
  kHue,
  kGrey,
  kBlur,
  kSolarize,
  // The BYOL authors' forms.
  kBrightnessOffset,
  kChannelContrast,
  kHsvSaturation,
  kExactHue,
  kExactBlur,
  // RandAugment's. A shear is a slope, a translation is in pixels and a rotation in degrees.
  kShearX,
  kShearY,
  kTranslateX,
  kTranslateY,
  kRotate,
  kSharpness,
  kPosterize,
  kSolarizeFrom,
  kAutoContrast,
  kEqualize,
  // With the horizontal flip, these two make all quarter turns and their mirror images.
  kVerticalFlip,
  kTranspose,
};

struct View {
  struct Step {
    Effect effect;
    float amount = 0;
  };

  Geometry geometry;
  std::vector<Step> steps;
  // If this is set, the result is centred on a canvas of this size and colour.
  std::optional<Size> canvas;
  std::array<uint8_t, 3> border = {};
};

// Draws a view of `size`, with the distributions of torchvision's transforms.
View DrawView(const ViewRecipe& recipe, Size source, Size size, KeyedRandom& random);

// Returns the largest size of the image's proportions that fits in `box`.
Size FitWithin(Size image, Size box);

// Holds working memory, so use one for each thread.
class ViewRenderer {
 public:
  // Writes rows of red, green and blue bytes.
  void Render(const RgbxImage& source, const View& view, uint8_t* rgb);

 private:
  void Apply(const View::Step& step);

  Resizer resizer_;
  Blurrer blurrer_;
  PlanarImage image_;
  PlanarImage spare_;
  std::vector<uint8_t> unpadded_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_VIEW_H_
