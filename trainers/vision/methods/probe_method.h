#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_METHOD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/vision/linear_probe.h"
#include "trainers/vision/image_method.h"

namespace lockstep {

struct ProbeOptions {
  const Architecture* architecture = nullptr;
  NormKind norm = NormKind::kBatch;
  int64_t classes = 0;
  std::vector<double> lrs;      // A head trains at each. The first replaces the schedule's base.
  bool takes_features = false;  // Its one view holds the backbone's features, not pixels.
  bool scales_lr = false;       // The learning rates are for a global batch of 256.
};

// Follows main_lincls.py, of both MoCo and EMAN.
class ProbeMethod final : public ImageMethod {
 public:
  ProbeMethod(const ProbeOptions& options, const MethodContext& context);

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return model_.backbone(); }
  std::shared_ptr<Optimizer> MakeOptimizer() override;
  Loss Forward(const Inputs& inputs, const StepValues& values) override;
  Report Describe(const Progress& progress) override;
  void LoadPretrained(const BackboneFile& pretrained) override;
  // A sweep's checkpoint is that of its best head, with all the heads kept on the side.
  void Save(Snapshot& snapshot) override;
  void Restore(const Snapshot& snapshot, Optimizer& optimizer) override;

  // Scores every head on this rank's part of a validation set, and remembers the best. Returns its
  // top-1 accuracy in percent, and appends the lines to log. Communicates.
  double Validate(const at::Tensor& features, const at::Tensor& labels,
                  std::vector<Report>& reports);

  // Returns the logits of the head that Validate found best.
  at::Tensor BestLogits(const at::Tensor& features) {
    return model_.heads()[best_head_]->forward(features);
  }

 private:
  bool sweeps() const { return options_.lrs.size() > 1; }
  // Returns each head's summed loss, top-1 hits and top-5 hits, as float64 [heads, 3].
  at::Tensor Score(const at::Tensor& features, const at::Tensor& labels);

  ProbeOptions options_;
  LinearProbe model_;
  bool is_pretrained_ = false;
  int64_t best_head_ = 0;  // It was the best at the last evaluation.
};

MethodSpec ProbeSpec(const ProbeOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_METHOD_H_
