// The passes over memory of AddNorm. Each works on a run of rows, which have no gaps.

#ifndef LOCKSTEP_MODELS_OPS_CPU_ADD_NORM_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_ADD_NORM_KERNELS_H_

#include <cstdint>

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/elementwise.h"

namespace lockstep {

// Any pointer may be null, as the tensors of Branch and NormWeights may be undefined.
struct AddNormOperands {
  int64_t columns;
  Activations branch;
  const float* scale;
  const float* kept;
  int64_t rows_per_sequence;
  DropoutMask mask;
  const float* weight;
  const float* bias;
  float epsilon;
  float* sum;         // It is the residual itself if there is no branch.
  float* statistics;  // [rows, 2], each row's mean and inverse deviation.
};

// Writes the sum and the statistics, and the norm of the sum to each output that is not null.
void AddNormRows(AddNormOperands operands, int64_t first, int64_t count, const float* residual,
                 Activations normed, float* normed_floats);

struct AddNormGradients {
  // These are given, and may be null.
  const float* sum;
  Activations normed;
  const float* normed_floats;

  float* residual;
  Activations branch;
  float* parameters;  // [3, columns]. The gradients of the weight, bias and scale are added here.
};

void AddNormRowsBackward(AddNormOperands operands, int64_t first, int64_t count,
                         AddNormGradients gradients);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ADD_NORM_KERNELS_H_
