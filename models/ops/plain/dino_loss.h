#ifndef LOCKSTEP_MODELS_OPS_PLAIN_DINO_LOSS_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_DINO_LOSS_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

inline constexpr double kDinoStudentTemperature = 0.1;

// Both are sums over the images.
struct DinoSums {
  at::Tensor loss;     // The mean cross-entropy over an image's pairs of different views.
  at::Tensor entropy;  // That of the teacher's distribution: ln K if it is uniform.
};

// Takes the student's logits [N, V, K], and the teacher's [N, 2, K] for the first two views. It
// uses ATen's operators.
DinoSums DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                          const at::Tensor& center, const at::Tensor& teacher_temperature);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_DINO_LOSS_H_
