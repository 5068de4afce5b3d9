#include "trainers/vision/image_method.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "distributed/base/log.h"
#include "models/vision/backbone_file.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

Value::Dict Write(const Snapshot& snapshot) {
  Value::Dict content = {{"epoch", snapshot.epoch},
                         {"arch", snapshot.arch},
                         {"state_dict", WithPrefix(snapshot.model, "module.")}};
  // It is a tensor, because main_lincls.py calls .to() on it.
  if (snapshot.best_score)
    content.emplace_back("best_acc1", Store(at::scalar_tensor(*snapshot.best_score)));
  content.emplace_back("optimizer", snapshot.optimizer);
  return content;
}

Snapshot Read(const Value& content) {
  Snapshot snapshot = kPlainLayout.read(content);
  snapshot.model = Unwrapped(snapshot.model);
  snapshot.arch = content.Or("arch", "").AsString();
  if (const Value best = content.Or("best_acc1", {}); !best.IsNone())
    snapshot.best_score = best.AsNumber();
  return snapshot;
}

}  // namespace

const CheckpointLayout kImageNetExampleLayout{Write, Read, /*saves_next_lr=*/false};

void ImageMethod::LoadPretrained(const BackboneFile& pretrained) {
  pretrained.LoadInto(backbone());
  LoadMatching(model(), pretrained.model);
  ResetTarget();  // The file's own target, if it has one, replaces this.
  const bool whole = LoadMatching(model(), pretrained.model).empty();
  pretrained.LoadInto(backbone());  // It may be another than the one that has the same names.
  LogProgress(absl::StrCat("=> loaded pretrained model from '", pretrained.name, "'",
                           whole ? "" : "; what it lacks besides the backbone starts afresh"));
}

Report ImageMethod::Describe(const Progress& progress) {
  return AccuracyReport(progress, progress.statistics.at(0), progress.statistics.at(1), "pretext_");
}

void ImageMethod::Save(Snapshot& snapshot) { snapshot.model = StateDict(model()); }

void ImageMethod::Restore(const Snapshot& snapshot, Optimizer& optimizer) {
  LoadStateDict(model(), snapshot.model);
  optimizer.Load(snapshot.optimizer);
}

Report AccuracyReport(const Progress& progress, Meter top1, Meter top5, const std::string& prefix) {
  return {absl::StrFormat("%s\tAcc@1 %6.2f (%6.2f)\tAcc@5 %6.2f (%6.2f)", progress.Line(), top1.now,
                          top1.mean, top5.now, top5.mean),
          {{prefix + "top1", top1.now}, {prefix + "top5", top5.now}}};
}

at::Tensor CountTop1AndTop5(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor best = std::get<1>(scores.detach().topk(std::min<int64_t>(5, scores.size(1))));
  const at::Tensor hits = best.eq(labels.unsqueeze(1)).sum(0, false, at::kDouble);
  return at::stack({hits[0], hits.sum()});
}

}  // namespace lockstep
