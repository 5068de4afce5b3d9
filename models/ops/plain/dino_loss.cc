#include "models/ops/plain/dino_loss.h"

#include <torch/types.h>

#include "models/ops/plain/at_least_float.h"

namespace lockstep {

DinoSums DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                          const at::Tensor& center, const at::Tensor& teacher_temperature) {
  const at::Tensor targets = ((AtLeastFloat(teacher) - center) / teacher_temperature).softmax(2);
  const at::Tensor log_probabilities =
      (AtLeastFloat(student) / kDinoStudentTemperature).log_softmax(2);
  // It is the sum over all pairs, less those of a view with itself.
  const at::Tensor sum = (targets.sum(1) * log_probabilities.sum(1)).sum() -
                         (targets * log_probabilities.slice(1, 0, 2)).sum();
  return {-sum / (2 * (student.size(1) - 1)), at::special_entr(targets).sum() / 2};
}

}  // namespace lockstep
