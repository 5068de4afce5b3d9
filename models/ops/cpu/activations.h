#ifndef LOCKSTEP_MODELS_OPS_CPU_ACTIVATIONS_H_
#define LOCKSTEP_MODELS_OPS_CPU_ACTIVATIONS_H_

#include <cstdint>

namespace lockstep {

// Points to values that are stored in float32 or bfloat16. The kernels that take these compute in
// float32, and round once, when they write.
struct Activations {
  Activations operator+(int64_t elements) const {
    if (data == nullptr) return *this;
    return {static_cast<char*>(data) + elements * (is_bf16 ? 2 : 4), is_bf16};
  }
  explicit operator bool() const { return data != nullptr; }

  float* floats() const { return static_cast<float*>(data); }

  void* data = nullptr;
  bool is_bf16 = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ACTIVATIONS_H_
