#ifndef LOCKSTEP_TRAINERS_QUANTIZATION_AGREEMENT_H_
#define LOCKSTEP_TRAINERS_QUANTIZATION_AGREEMENT_H_

#include <torch/types.h>

#include "trainers/targets/target.h"

namespace lockstep {

// These log how far int8 moves a model's outputs, which are [rows, outputs] in float64 on the CPU.
void LogChangedAnswers(const Target& target, const at::Tensor& before, const at::Tensor& after);
void LogCosines(const at::Tensor& before, const at::Tensor& after);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_QUANTIZATION_AGREEMENT_H_
