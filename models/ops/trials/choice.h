// Decides, before a network first runs, which of Lockstep's GPU kernels it will use.

#ifndef LOCKSTEP_MODELS_OPS_TRIALS_CHOICE_H_
#define LOCKSTEP_MODELS_OPS_TRIALS_CHOICE_H_

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <optional>
#include <vector>

#include "distributed/collectives.h"
#include "models/ops/kernel_mode.h"
#include "models/ops/kernels.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/ops/trials/trials.h"

namespace lockstep {

// This describes the kernel calls of one pass of a network, on this rank.
struct Workload {
  c10::Device device = c10::kCPU;
  at::ScalarType dtype = at::kFloat;  // This is the activations' type.
  at::ScalarType eval_dtype = at::kFloat;
  std::vector<int64_t> pixels;  // [N, H, W, 3], or empty for a text model.
  std::vector<NormCall> norms;  // There is one for each layer.
  std::optional<BlockCalls> blocks;
  std::optional<DinoCall> dino_loss;
  bool is_logged = true;  // If not, only a warning is printed of the choice.
};

// Checks each kernel against ATen on the device, and logs the choice. A block's kernels are checked
// on the whole batch, and the others at the workload's shapes but with fewer images.
//
// kAuto takes a kernel that agrees on every rank and is faster over all ranks. With `deterministic`
// nothing is timed, and agreeing is enough. kOwn times nothing either, and throws if a kernel
// disagrees. On a GPU it communicates, unless `collectives` is null.
Kernels ChooseKernels(const Workload& workload, KernelMode mode, bool deterministic,
                      Collectives* collectives);

// These decide in the same way whether AdamW, or the scaling in LARS and in clipping each tensor,
// takes Lockstep's kernel on a GPU. They time only the first of the model's tensors.
bool ChooseAdamWKernel(const AdamWCall& call, c10::Device device, KernelMode mode,
                       bool deterministic, Collectives* collectives);
bool ChooseScaleKernel(const ScaleCall& call, c10::Device device, KernelMode mode,
                       bool deterministic, Collectives* collectives);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_TRIALS_CHOICE_H_
