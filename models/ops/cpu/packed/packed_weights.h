// Keeps a model's weights in the forms that oneDNN's products take, for as
// long as the weights stay the same: for one update, or for all of inference.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_WEIGHTS_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_WEIGHTS_H_

#include <torch/types.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "models/ops/plain/batch_norm.h"

namespace lockstep {

// Any number of threads may share it.
class PackedWeights {
 public:
  // With `quantizes`, linear layers and convolutions compute in int8 while gradients are off.
  explicit PackedWeights(bool quantizes = false) : quantizes_(quantizes) {}

  // The operations on this thread take those weights while this lives.
  class Use {
   public:
    explicit Use(PackedWeights& weights);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    PackedWeights* outer_;
  };

  // Returns the weights in use on this thread, or null.
  static const PackedWeights* InUse();
  // Returns whether the weights in use ask for int8.
  static bool Quantizes();

  // The first two are in bfloat16.
  enum class Form { kForward, kBackward, kFloat, kFolded, kInt8, kJoinedInt8 };

  // Returns one form of a parameter. `pack` makes it, unless the weights in use have it already.
  template <typename Pack>
  static auto Of(const at::Tensor& parameter, Form form, const Pack& pack) {
    using Packed = const decltype(pack());
    return std::static_pointer_cast<Packed>(
        Find(parameter, form, [&] { return std::shared_ptr<Packed>(new Packed(pack())); }));
  }

  // If it is set, it computes each FixedUnit, so that an export can watch or imitate them.
  std::function<at::Tensor(const at::Tensor&, const FixedUnit&, const Epilogue&)> convolve;

 private:
  struct Entry {
    at::Tensor parameter;  // Holding it keeps another tensor from taking its address.
    int64_t version = 0;
    std::shared_ptr<const void> packed;
  };

  static std::shared_ptr<const void> Find(const at::Tensor& parameter, Form form,
                                          const std::function<std::shared_ptr<const void>()>& pack);

  bool quantizes_;
  std::mutex mutex_;
  std::map<std::pair<const void*, Form>, Entry> entries_;  // By the parameter's data.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_WEIGHTS_H_
