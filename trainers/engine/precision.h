// How LibTorch computes: the types, and the kernels that it may choose.

#ifndef LOCKSTEP_TRAINERS_ENGINE_PRECISION_H_
#define LOCKSTEP_TRAINERS_ENGINE_PRECISION_H_

#include <ATen/core/Tensor.h>
#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <optional>

#include "trainers/run/run_options.h"

namespace lockstep {

c10::ScalarType TypeOf(Precision precision);

// Mixed precision keeps float32 weights.
c10::ScalarType WeightType(Precision precision);

// Tells the user if this CPU has no instructions for the precision.
void NoteMissingInstructions(Precision precision);

// torch.autocast, for as long as it lives. It does nothing unless the precision is a 16-bit one.
class Autocast {
 public:
  Autocast(c10::DeviceType device, Precision precision);
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();

 private:
  c10::DeviceType device_;
  bool was_enabled_;
  c10::ScalarType outer_type_;
};

// Float16 overflows where the other types do not, and a score must not be made of that. Throws
// InputError if `outputs` were computed in it and are not finite, for which it waits for the
// device.
void RequireNoOverflow(const at::Tensor& outputs, Precision eval_precision);

// Applies --deterministic and --tf32 to the process. Call it before anything uses a GPU.
void ConfigureLibTorch(const RunOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_PRECISION_H_
