#include "trainers/engine/precision.h"

#include <ATen/autocast_mode.h>
#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/ops/cpu/instructions.h"

namespace lockstep {

c10::ScalarType TypeOf(Precision precision) {
  switch (precision) {
    case Precision::kFloat16:
      return at::kHalf;
    case Precision::kBFloat16:
      return at::kBFloat16;
    case Precision::kFloat32:
    case Precision::kInt8:  // Only the products are in that.
      return at::kFloat;
    case Precision::kFloat64:
      break;
  }
  return at::kDouble;
}

c10::ScalarType WeightType(Precision precision) {
  return c10::promoteTypes(TypeOf(precision), at::kFloat);
}

void NoteMissingInstructions(Precision precision) {
  if ((precision == Precision::kBFloat16 && !HasBf16Instructions()) ||
      (precision == Precision::kFloat16 && !__builtin_cpu_supports("avx512fp16")))
    LogProgress(
        "=> this CPU has no instructions for that 16-bit type, so fp32 would be many times as "
        "fast");
  if (precision == Precision::kInt8 && !HasInt8Instructions())
    LogProgress(
        "=> this CPU has no VNNI instructions, so int8 gives the same answers, but gains less "
        "speed");
}

Autocast::Autocast(c10::DeviceType device, Precision precision)
    : device_(device),
      was_enabled_(at::autocast::is_autocast_enabled(device)),
      outer_type_(at::autocast::get_autocast_dtype(device)) {
  at::autocast::increment_nesting();
  if (TypeOf(precision) == WeightType(precision)) return;
  at::autocast::set_autocast_dtype(device, TypeOf(precision));
  at::autocast::set_autocast_enabled(device, true);
}

Autocast::~Autocast() {
  // The cache holds casts of the weights, which the optimizer is about to change.
  if (at::autocast::decrement_nesting() == 0) at::autocast::clear_cache();
  at::autocast::set_autocast_enabled(device_, was_enabled_);
  at::autocast::set_autocast_dtype(device_, outer_type_);
}

void RequireNoOverflow(const at::Tensor& outputs, Precision eval_precision) {
  if (eval_precision != Precision::kFloat16 || outputs.isfinite().all().item<bool>()) return;
  throw InputError("the model's outputs overflow under --eval_precision=fp16; use bf16 or fp32");
}

void ConfigureLibTorch(const RunOptions& options) {
  at::Context& context = at::globalContext();
  context.setBenchmarkCuDNN(options.autotunes_cudnn && !options.deterministic);
  if (options.tf32) {
    context.setAllowTF32CuBLAS(*options.tf32);
    context.setAllowTF32CuDNN(*options.tf32);
  }
  context.setDeterministicCuDNN(options.deterministic || options.deterministic_cudnn);
  if (!options.deterministic) return;
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*overwrite=*/0);
  context.setDeterministicAlgorithms(true, /*warn_only=*/false);
  context.setDeterministicFillUninitializedMemory(false);
}

}  // namespace lockstep
