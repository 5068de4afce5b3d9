// The 16-bit copies of weights that matrix products take under autocast on a GPU. Autocast would
// cast each weight in every step, with a launch of its own. These copies last, and are brought up
// to date by the optimizer's kernel, or else all together.

#ifndef LOCKSTEP_MODELS_OPS_WEIGHT_COPIES_H_
#define LOCKSTEP_MODELS_OPS_WEIGHT_COPIES_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <vector>

namespace lockstep {

// Returns parameters of one shape joined along their first dimension, for a matrix product. That is
// their 16-bit copy if a WeightCopies is in use on this thread. Undefined biases give an undefined
// result.
at::Tensor ProductOperand(at::TensorList parameters);

class WeightCopies {
 public:
  explicit WeightCopies(at::ScalarType type) : type_(type) {}

  // ProductOperand takes these copies while this lives, which is for one forward pass.
  class Use {
   public:
    explicit Use(WeightCopies& copies);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();
  };

  // Returns the copy that an optimizer may write along with the parameter, or an undefined tensor.
  at::Tensor CopyOf(const at::Tensor& parameter) const;

  // Call this after each update, as fused optimizers do not raise their tensors' versions, which
  // reveal other changes. `wrote_copies` if the optimizer wrote the CopyOf each tensor it changed.
  void NoteUpdate(bool wrote_copies);

 private:
  friend at::Tensor ProductOperand(at::TensorList parameters);

  static constexpr int64_t kOutdated = -1;
  struct Part {
    at::Tensor parameter;
    at::Tensor copy;
    int64_t version = kOutdated;  // That of the parameter when it was copied.
  };
  struct Operand {
    at::Tensor whole;
    std::vector<Part> parts;
    at::Tensor differentiable;  // It is made once in a pass.
  };

  at::Tensor Get(at::TensorList parameters);
  void RefreshOutdated();

  at::ScalarType type_;
  // Both maps go by the parameters' TensorImpl. A parameter may be a part of several operands.
  std::map<std::vector<const void*>, Operand> operands_;
  std::map<const void*, at::Tensor> first_copies_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_WEIGHT_COPIES_H_
