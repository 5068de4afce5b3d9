#ifndef LOCKSTEP_MODELS_OPS_CPU_PLAIN_FLOAT_H_
#define LOCKSTEP_MODELS_OPS_CPU_PLAIN_FLOAT_H_

#include <ATen/autocast_mode.h>

namespace lockstep {

// Whether Lockstep's CPU kernels can take `x`: it is float32 and not empty.
inline bool IsCpuFloat(const at::Tensor& x) {
  return x.is_cpu() && x.scalar_type() == at::kFloat && x.numel() > 0;
}

// The same, and autocast is off. Under autocast, products and convolutions are LibTorch's.
inline bool IsPlainCpuFloat(const at::Tensor& x) {
  return IsCpuFloat(x) && !at::autocast::is_autocast_enabled(at::kCPU);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PLAIN_FLOAT_H_
