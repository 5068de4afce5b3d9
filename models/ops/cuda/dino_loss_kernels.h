// DINO's cross-entropy between the teacher's two views and each other view of the student. No
// probability is stored: each pass computes them from the logits and two numbers for each row.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_DINO_LOSS_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_DINO_LOSS_KERNELS_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

// softmax(x / temperature) is exp((x - largest) / temperature - log_total).
struct SoftmaxTerms {
  float largest;
  float log_total;
};

struct DinoLogits {
  // Returns how many partial sums the forward pass writes.
  int64_t Parts() const;

  ElementType type;
  int64_t images;
  int views;
  int classes;
  const void* student;  // [images, views, classes]
  const void* teacher;  // [images, 2, classes]
  const float* center;
  const float* teacher_temperature;
  float student_temperature;
  SoftmaxTerms*
      terms;  // [images, views + 2], with the teacher's last. The forward pass writes them.
};

// Each part is two floats, which add up to the loss and to the teacher's entropy.
void LaunchDinoLoss(const DinoLogits& logits, float* parts, const Target& target);
void LaunchDinoLossBackward(const DinoLogits& logits, const float* d_loss, void* d_student,
                            const Target& target);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_DINO_LOSS_KERNELS_H_
