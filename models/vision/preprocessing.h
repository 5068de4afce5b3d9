#ifndef LOCKSTEP_MODELS_VISION_PREPROCESSING_H_
#define LOCKSTEP_MODELS_VISION_PREPROCESSING_H_

#include <optional>

#include "models/io/value.h"
#include "models/ops/pixels.h"
#include "models/vision/image_size.h"

namespace lockstep {

// Google's networks take this mean and deviation in place of ImageNet's.
inline constexpr Normalization kHalfAndHalf = {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};

// How an image becomes a network's input, when it is not augmented.
struct Preprocessing {
  // These read timm's `pretrained_cfg`, and transformers' preprocessor_config.json for a model of
  // that `model_type`. They throw an InputError that names what is not supported.
  static Preprocessing FromTimm(const Value& settings);
  static Preprocessing FromTransformers(const Value& settings, const std::string& model_type);

  Value::Dict ToTimm() const;
  Value::Dict ToTransformers() const;  // Throws InputError if its processors cannot do this.

  // Returns the same for another crop. A model's own border is not cut from images of 64 pixels or
  // fewer, which have none to spare.
  Preprocessing AtSize(Size size) const;
  // Returns the same for another mode. Squashing and padding then keep the whole image.
  Preprocessing ResizedBy(ResizeMode mode) const;
  // Returns the box that the image is resized to, before the centre crop.
  Size resized() const;

  Size image_size = Size::Square(224);
  Normalization normalization;
  bool bicubic = false;
  // The crop's share of the short side. By default it is 7/8, or all of it at 64 pixels or fewer.
  std::optional<double> crop_fraction;
  ResizeMode resize = ResizeMode::kCrop;  // Padding has the mean colour.
  bool crop_rounds_down =
      false;  // An odd margin is split as transformers does it, not torchvision.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_PREPROCESSING_H_
