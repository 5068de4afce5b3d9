#ifndef LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_KIND_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_KIND_H_

namespace lockstep {

enum class Activation { kGelu, kTanhGelu, kRelu, kTanh, kSilu, kHardSwish };

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_ACTIVATION_KIND_H_
