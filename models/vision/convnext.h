// ConvNeXt (https://arxiv.org/abs/2201.03545) and its V2 (https://arxiv.org/abs/2301.00808), with
// timm's tensor names. transformers' layout is read too.

#ifndef LOCKSTEP_MODELS_VISION_CONVNEXT_H_
#define LOCKSTEP_MODELS_VISION_CONVNEXT_H_

#include <cstdint>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

struct ConvNextConfig {
  static constexpr int kStemPatch = 4;
  static constexpr double kNormEpsilon = 1e-6;

  // These convert from and to Architecture::settings. The first throws InputError.
  static ConvNextConfig Of(const Value& settings);
  Value Settings() const;

  // Each of the four stages has so many blocks and channels.
  std::vector<int64_t> depths;
  std::vector<int64_t> widths;
  bool is_v2 = false;     // A block has global response normalisation, and no scale.
  bool conv_mlp = false;  // The MLP's weights have the shape of 1x1 convolutions.
  double last_norm_epsilon = kNormEpsilon;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_CONVNEXT_H_
