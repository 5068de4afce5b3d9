// How the trials compare one of Lockstep's GPU kernels with ATen's.

#ifndef LOCKSTEP_MODELS_OPS_TRIALS_MEASURES_H_
#define LOCKSTEP_MODELS_OPS_TRIALS_MEASURES_H_

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace lockstep {

// The largest errors of our kernel against ATen in float64. Each is relative to its result's
// largest value, in units of the epsilon of that result's type. A NaN counts as an infinite error.
struct Errors {
  // A 16-bit result is rounded once, which costs half an epsilon. Float32 sums many terms.
  bool WithinRounding() const { return in_16_bits <= 1 && in_float32 <= 32; }

  double in_16_bits = 0;
  double in_float32 = 0;
};

Errors Compare(const std::vector<at::Tensor>& actual, const std::vector<at::Tensor>& exact);

struct Timing {
  double own_seconds = 0;
  double aten_seconds = 0;
};

// Returns the mean of a few runs, which includes the time for which the device waits for launches.
double Seconds(c10::Device device, const std::function<void()>& work);

// Returns a new generator with a fixed seed, so that a trial draws none of a run's random numbers.
at::Generator OwnGenerator(c10::Device device);

// Returns a copy in float64, unless the tensor is undefined.
at::Tensor Exactly(const at::Tensor& tensor);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_TRIALS_MEASURES_H_
