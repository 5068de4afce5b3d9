#ifndef LOCKSTEP_TRAINERS_ENGINE_EVAL_MODE_H_
#define LOCKSTEP_TRAINERS_ENGINE_EVAL_MODE_H_

#include <memory>

#include "models/ops/cpu/packed/packed_weights.h"
#include "trainers/engine/precision.h"

namespace lockstep {

// How a model is run for as long as its weights stay the same. Copies share the packed weights.
class EvalMode {
 public:
  explicit EvalMode(Precision precision = Precision::kFloat32)
      : precision_(precision),
        packed_(std::make_shared<PackedWeights>(precision == Precision::kInt8)) {}

  Precision precision() const { return precision_; }
  PackedWeights& packed() const { return *packed_; }

  // While this lives, its thread computes in that way, and without gradients.
  class Scope {
   public:
    Scope(const EvalMode& mode, c10::Device device)
        : autocast_(device.type(), mode.precision_), use_(*mode.packed_) {}

   private:
    at::NoGradGuard no_grad_;
    Autocast autocast_;
    PackedWeights::Use use_;
  };

 private:
  Precision precision_;
  std::shared_ptr<PackedWeights> packed_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_EVAL_MODE_H_
