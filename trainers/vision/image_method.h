// A way of training an image model. It sees no flag, file or rank: the image task gives it tensors.

#ifndef LOCKSTEP_TRAINERS_VISION_IMAGE_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_IMAGE_METHOD_H_

#include <ATen/core/Tensor.h>

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "distributed/collectives.h"
#include "models/vision/backbone_file.h"
#include "trainers/data/image/augment/recipe.h"
#include "trainers/engine/objective.h"
#include "trainers/optim/optimizer.h"
#include "trainers/optim/schedule.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/report/measures.h"
#include "trainers/run/report/outcome.h"

namespace lockstep {

// The checkpoint of PyTorch's ImageNet example, which MoCo's and EMAN's scripts inherit. It adds
// `arch`, `best_acc1` and DDP's "module." to the plain layout.
extern const CheckpointLayout kImageNetExampleLayout;

// What a method is made from.
struct MethodContext {
  Collectives& collectives;
  Architecture architecture;
  NormOptions norm;
  c10::Device device = c10::kCPU;
  int64_t seed = 0;
  LrSchedule schedule;
  double momentum = 0;  // The optimizer's.
  double weight_decay = 0;
  int64_t global_batch_size = 1;
  int64_t steps_per_epoch = 1;
  int64_t train_size = 0;
  bool trains = true;  // It is false under --evaluate.
  const BackboneFile* teacher = nullptr;
};

// Its constructor makes the model on the CPU, and may throw InputError.
class ImageMethod : public Objective {
 public:
  explicit ImageMethod(MethodContext context) : context_(std::move(context)) {}

  // Returns the backbone that is scored, and that --pretrained must fit.
  virtual Backbone& backbone() = 0;
  // Returns the one that the optimizer trains, where that is another.
  virtual Backbone& trained_backbone() { return backbone(); }

  // The model is on its device by now.
  virtual std::shared_ptr<Optimizer> MakeOptimizer() = 0;

  ScheduledValues Schedule(int64_t step) const override {
    return {context_.schedule.At(step, context_.steps_per_epoch)};
  }
  // By default the statistics are the top-1 and top-5 accuracy of a pretext task, in percent.
  Report Describe(const Progress& progress) override;
  // Returns the step's Inputs::indices.
  virtual std::any Indices(int64_t /*step*/, int64_t /*global_size*/) const { return {}; }
  // Returns whether the checkpoint at the end of this epoch is also kept under its number.
  virtual bool KeepsEpoch(int64_t /*epoch*/) const { return false; }

  // The backbone must fit. Heads, a target network and the like are taken where they fit.
  virtual void LoadPretrained(const BackboneFile& pretrained);
  // Adds the model to a snapshot that holds the rest.
  virtual void Save(Snapshot& snapshot);
  // Throws InputError if the snapshot is of another model.
  virtual void Restore(const Snapshot& snapshot, Optimizer& optimizer);

 protected:
  // Makes the moving-average network, if there is one, a copy of the online network.
  virtual void ResetTarget() {}

  MethodContext context_;
};

// What the image task must know of a method before it opens the data.
struct MethodSpec {
  std::string name;  // What the checkpoint calls the model. By default, its backbone's name.
  const Architecture* architecture = nullptr;  // The flags name this one. A file may bring another.
  // Adjusts the architecture, once its image size is set. `is_new` is false if a file gave it.
  std::function<Architecture(Architecture, bool is_new)> customize;
  std::vector<ViewRecipe> views;
  bool supervised = false;  // The method gets labels, and by default an epoch's short last batch.

  bool drops_last = false;       // A supervised method leaves out the short last batch.
  int micro_batches = 1;         // Each rank's share of a batch is split into so many.
  bool resizes_as_model = true;  // A supervised method's crops take the model's interpolation.
  NormKind norm = NormKind::kBatch;
  bool trains_backbone = true;
  bool trains_batch_norm = true;
  std::optional<int64_t> default_bn_groups;
  int64_t single_rank_groups = 1;    // See BatchOptions.
  std::vector<NormCall> head_norms;  // Each gives only its features, as `shape`, and its `relu`.
  int64_t views_per_pass = 1;
  int64_t dino_classes = 0;  // If it is positive, the loss is DINO's, over so many.

  // The default --lr, if that is meant for a global batch of 256 and does not follow the batch.
  std::optional<double> lr_at_256;
  bool keeps_best = true;  // The checkpoint with the best score is kept.
  Selection selection;
  std::optional<LossRange> loss_range;  // It is as in ModelUse.
  double max_tensor_grad_norm = 0;      // If it is positive, each gradient is clipped to it.
  const CheckpointLayout* checkpoint_layout = &kImageNetExampleLayout;
  std::function<std::shared_ptr<ImageMethod>(const MethodContext&)> make;
};

// Returns the log line of PyTorch's ImageNet example, and the fields PREFIXtop1 and PREFIXtop5.
Report AccuracyReport(const Progress& progress, Meter top1, Meter top5, const std::string& prefix);

// Counts the rows of `scores`, [N, classes], that rank their label first, and those that rank it
// among the first five. Returns both counts as one float64 tensor on the same device.
at::Tensor CountTop1AndTop5(const at::Tensor& scores, const at::Tensor& labels);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_IMAGE_METHOD_H_
