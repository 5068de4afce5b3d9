// DINO: Caron et al. (2021), with the tensor names of main_dino.py.
#ifndef LOCKSTEP_MODELS_SSL_DINO_H_
#define LOCKSTEP_MODELS_SSL_DINO_H_

#include <torch/nn/module.h>

#include "distributed/collectives.h"
#include "models/layers/heads.h"
#include "models/ops/kernels.h"
#include "models/vision/backbone.h"

namespace lockstep {

struct DinoHeadOptions {
  int64_t out_dim = 65536;  // K
  int64_t hidden_dim = 2048;
  int64_t bottleneck_dim = 256;
  bool batch_norm = false;
  bool unit_prototypes = true;  // The last layer's rows keep a length of 1.
};

// The student, or the teacher.
class DinoNetwork final : public torch::nn::Module {
 public:
  DinoNetwork(const Architecture& architecture, const NormOptions& norm,
              const DinoHeadOptions& options);

  // Takes V views, in which those of one size follow each other, and returns logits [N, V, K].
  at::Tensor forward(at::TensorList views);

  Backbone& backbone() { return *backbone_; }
  std::vector<at::Tensor> last_layer() const { return {lengths_, directions_}; }

 private:
  std::shared_ptr<Backbone> backbone_;
  std::shared_ptr<Head> mlp_;
  at::Tensor lengths_;     // [K, 1]
  at::Tensor directions_;  // [K, bottleneck_dim]
};

class DinoLoss final : public torch::nn::Module {
 public:
  explicit DinoLoss(int64_t out_dim, Kernels kernels = {});

  // Takes the student's logits [N, V, K], and the teacher's [N, 2, K] for the first two views.
  DinoSums forward(const at::Tensor& student, const at::Tensor& teacher,
                   const at::Tensor& teacher_temperature, int64_t global_batch_size);

  // Moves the centre towards the mean of the teacher's last logits on all ranks. Communicates.
  void UpdateCenter(Collectives& collectives);

 private:
  Kernels kernels_;
  at::Tensor center_;      // [1, K]
  at::Tensor batch_mean_;  // It is this rank's part.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_DINO_H_
