#ifndef LOCKSTEP_TRAINERS_ENGINE_UPDATE_COMPARISON_H_
#define LOCKSTEP_TRAINERS_ENGINE_UPDATE_COMPARISON_H_

#include <ATen/core/Tensor.h>

#include <vector>

namespace lockstep {

// All the tensors that an update changes. The tensors of one group have like values, and are
// compared as a whole, because a parameter whose true gradient is zero moves by rounding alone.
using UpdatedState = std::vector<std::vector<at::Tensor>>;

// Compares two ways of making one update from the same state. It keeps one copy of the state on the
// host, and takes none of the device's memory. Every call waits for the device.
class UpdateComparison {
 public:
  // Call this before the first update.
  explicit UpdateComparison(const UpdatedState& state);

  // Call this between the two, with the first one's loss. It puts the state back.
  void Rewind(const at::Tensor& first_loss);

  // Call this after the second update, with its loss. It allows for kernels that sum in no fixed
  // order.
  bool Agrees(const at::Tensor& second_loss) const;

 private:
  struct Group {
    std::vector<at::Tensor> tensors;
    std::vector<at::Tensor> copies;  // They are from before the first update, and then from after.
    double allowed_error = 0;
  };

  std::vector<Group> groups_;
  double first_loss_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_UPDATE_COMPARISON_H_
