#ifndef LOCKSTEP_TESTING_SUPPORT_TENSORS_H_
#define LOCKSTEP_TESTING_SUPPORT_TENSORS_H_

#include <ATen/core/Tensor.h>
#include <gtest/gtest.h>

namespace lockstep {

// Same shape and type, and no element further off than `tolerance` times the largest magnitude in
// `expected`.
testing::AssertionResult Close(const at::Tensor& actual, const at::Tensor& expected,
                               double tolerance);

inline testing::AssertionResult Equal(const at::Tensor& actual, const at::Tensor& expected) {
  return Close(actual, expected, 0);
}

inline float* Floats(const at::Tensor& tensor) { return tensor.data_ptr<float>(); }

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_TENSORS_H_
