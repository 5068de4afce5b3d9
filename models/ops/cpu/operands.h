// Which tensors Lockstep's CPU kernels take.

#ifndef LOCKSTEP_MODELS_OPS_CPU_OPERANDS_H_
#define LOCKSTEP_MODELS_OPS_CPU_OPERANDS_H_

#include <ATen/autocast_mode.h>
#include <torch/types.h>

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/instructions.h"

namespace lockstep {

inline bool IsCpuFloat(const at::Tensor& x) {
  return x.is_cpu() && x.scalar_type() == at::kFloat && x.numel() > 0;
}

// The same, and autocast is off, so that a product of it is in float32.
inline bool IsPlainCpuFloat(const at::Tensor& x) {
  return IsCpuFloat(x) && !at::autocast::is_autocast_enabled(at::kCPU);
}

inline bool IsCpuActivations(const at::Tensor& x) {
  return IsCpuFloat(x) || (x.is_cpu() && x.scalar_type() == at::kBFloat16 && x.numel() > 0);
}

inline bool CpuAutocastsToBf16() {
  return at::autocast::is_autocast_enabled(at::kCPU) &&
         at::autocast::get_autocast_dtype(at::kCPU) == at::kBFloat16;
}

// Returns whether oneDNN multiplies these in bfloat16. On a processor that lacks the instructions,
// LibTorch's own autocast does.
inline bool SuitsBf16Product(const at::Tensor& x, const at::Tensor& weight) {
  return IsCpuActivations(x) && IsCpuFloat(weight) && CpuAutocastsToBf16() && HasBf16Instructions();
}

// An undefined tensor gives a null pointer.
inline Activations ActivationsOf(const at::Tensor& x) {
  return x.defined() ? Activations{x.data_ptr(), x.scalar_type() == at::kBFloat16} : Activations();
}

inline float* FloatsOf(const at::Tensor& x) { return x.defined() ? x.data_ptr<float>() : nullptr; }

// A custom autograd function takes a tensor that may be undefined as this.
inline std::optional<at::Tensor> IfDefined(const at::Tensor& x) {
  return x.defined() ? std::optional(x) : std::nullopt;
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_OPERANDS_H_
