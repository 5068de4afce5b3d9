#ifndef LOCKSTEP_TRAINERS_TARGETS_CORRELATION_H_
#define LOCKSTEP_TRAINERS_TARGETS_CORRELATION_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// These take two vectors on the CPU, and return NaN if either is constant.
double Pearson(const at::Tensor& x, const at::Tensor& y);
double Spearman(const at::Tensor& x, const at::Tensor& y);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CORRELATION_H_
