// Linear layers of a model that is evaluated under bfloat16 autocast on the CPU. LibTorch lays a
// weight out for oneDNN's kernel in every product, and compiles a kernel for every number of rows.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_WEIGHTS_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_WEIGHTS_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace lockstep {

// Keeps each parameter that it has multiplied by, so they must not change while it lives. Any
// number of threads may share it.
class PackedWeights {
 public:
  // Linear takes the packed weights on this thread while this lives.
  class Use {
   public:
    explicit Use(PackedWeights& weights);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();
  };

  // Returns the weights in use, or null if there are none, gradients are on, autocast to bfloat16
  // is off, or the processor has no instructions for that type.
  static PackedWeights* InUse();

  // Computes at::linear in bfloat16. `weight` and any `bias` are contiguous float32 parameters.
  at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

 private:
  class Layer;

  std::mutex mutex_;
  // They go by the TensorImpl of the weight and the bias.
  std::map<std::pair<const void*, const void*>, std::shared_ptr<Layer>> layers_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_WEIGHTS_H_
