#ifndef LOCKSTEP_MODELS_LAYERS_ACTIVATION_H_
#define LOCKSTEP_MODELS_LAYERS_ACTIVATION_H_

namespace at {
class Tensor;
}  // namespace at

namespace lockstep {

enum class Activation { kGelu, kTanhGelu, kRelu, kTanh, kSilu };

at::Tensor Activate(Activation activation, const at::Tensor& x);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_ACTIVATION_H_
