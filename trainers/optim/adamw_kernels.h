// AdamW's passes over memory, in float32 on the CPU.

#ifndef LOCKSTEP_TRAINERS_OPTIM_ADAMW_KERNELS_H_
#define LOCKSTEP_TRAINERS_OPTIM_ADAMW_KERNELS_H_

#include <cstdint>

namespace lockstep {

struct AdamWSpan {
  float* weights;
  float* gradients;
  float* first_moments;
  float* second_moments;
  int64_t count;
};

struct AdamWStep {
  float gradient_factor;  // From clipping.
  double beta1;
  double beta2;
  float rate;  // With the bias correction.
  float epsilon;
  float decay_factor;
  bool decays_first = false;
};

double SumOfSquares(const float* values, int64_t count);

// Clips, updates, decays and then clears the gradients, in one pass.
void ApplyAdamW(const AdamWStep& step, const AdamWSpan& span);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_ADAMW_KERNELS_H_
