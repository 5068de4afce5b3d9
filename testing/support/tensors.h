#ifndef LOCKSTEP_TESTING_SUPPORT_TENSORS_H_
#define LOCKSTEP_TESTING_SUPPORT_TENSORS_H_

#include <ATen/autocast_mode.h>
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

// Whether `actual` is the float64 `expected` to within its own type's last rounding, and
// `tolerance`.
inline testing::AssertionResult RoundsTo(const at::Tensor& actual, const at::Tensor& expected,
                                         double tolerance) {
  return Close(actual.to(at::kDouble), expected,
               tolerance + (actual.scalar_type() == at::kBFloat16 ? 0x1p-8 : 0));
}

// Returns normal values that bfloat16 holds exactly, in `type`, as a leaf that takes a gradient.
inline at::Tensor RandomLeaf(at::IntArrayRef shape, at::ScalarType type) {
  const auto format =
      shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
  return at::randn(shape).to(at::kBFloat16).to(type).contiguous(format).requires_grad_();
}

// CPU autocast to bfloat16 is on while this lives, if `type` is that.
struct AutocastTo {
  explicit AutocastTo(at::ScalarType type) {
    at::autocast::set_autocast_enabled(at::kCPU, type == at::kBFloat16);
  }
  ~AutocastTo() {
    at::autocast::set_autocast_enabled(at::kCPU, false);
    at::autocast::clear_cache();
  }
};

inline float* Floats(const at::Tensor& tensor) { return tensor.data_ptr<float>(); }

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_TENSORS_H_
