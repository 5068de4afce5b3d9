#ifndef LOCKSTEP_MODELS_OPS_KERNEL_MODE_H_
#define LOCKSTEP_MODELS_OPS_KERNEL_MODE_H_

namespace lockstep {

// These are the values of --kernels, which chooses between Lockstep's GPU kernels and ATen's.
enum class KernelMode { kAuto, kOwn, kAten };

// A program that may have run Lockstep's kernels adds this hint to a CUDA error.
inline constexpr char kKernelFaultAdvice[] =
    "To rule out Lockstep's own GPU kernels, run again with --kernels=aten";

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_KERNEL_MODE_H_
