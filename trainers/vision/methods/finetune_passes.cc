#include "trainers/vision/methods/finetune_passes.h"

#include <torch/utils.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "models/layers/heads.h"
#include "models/weights/output_scale.h"
#include "models/weights/state_dict.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/engine/objective.h"
#include "trainers/heads/head_start.h"
#include "trainers/heads/share_model.h"
#include "trainers/run/checkpoint.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/methods/finetune_method.h"
#include "trainers/vision/scored_images.h"

namespace lockstep {
namespace {

ScoredImages::Head HeadOf(Backbone& backbone) {
  return [&backbone](const at::Tensor& features) { return backbone.head()->forward(features); };
}

Report ReportOf(const char* name, const Scores& scores, const std::string& best_by) {
  Report report{" * " + scores.summary + scores.details, {{"name", name}, {"count", scores.count}}};
  std::ranges::move(scores.Fields(best_by), std::back_inserter(report.fields));
  return report;
}

}  // namespace

ImageScore ScoreClassifier(ImageSetup& setup, const Tuning& tuning, Backbone& backbone) {
  setup.group.Broadcast(backbone.buffers());  // The running statistics are group 0's.
  const ScoredImages val(setup, backbone, *setup.data.val, *setup.val_pixels);
  if (tuning.calibrates) val.FitTemperature(HeadOf(backbone));
  const auto [scores, examples] =
      val.Score(HeadOf(backbone), /*fits_thresholds=*/!setup.context.run.evaluate);

  Report report = ReportOf("val", scores, tuning.selection.best_by);
  // Accuracies are printed as PyTorch's example prints them.
  if (const Value top5 = Value(scores.metrics).Or("top5", {}); !top5.IsNone())
    report.line =
        absl::StrFormat(" *   Acc@1 %.3f Acc@5 %.3f", 100 * scores.value, top5.AsNumber());
  return {
      100 * scores.Merit(tuning.selection.best_by), {report}, std::ssize(val.unreadable), examples};
}

Evaluation TestClassifier(ImageSetup& setup, Backbone& backbone,
                          const std::filesystem::path& best) {
  Target& target = *setup.target;
  if (!best.empty()) {
    Checkpoint(best, kFinetuneLayout).Use([&](const Snapshot& saved) {
      LoadStateDict(backbone, saved.model);
      target.set_scale(OutputScale::In(saved.task));
      if (const std::optional<SavedTask> task = SavedTask::In(saved.task))
        target.set_thresholds(task->scheme.thresholds);
    });
  }
  ShareModel(backbone, target, setup.group);

  const ScoredImages test(setup, backbone, *setup.data.test, *setup.data.test);
  const auto [scores, examples] = test.Score(HeadOf(backbone), /*fits_thresholds=*/false, "test");
  Report report = ReportOf("test", scores, "");
  report.line.insert(std::string_view(" * ").size(), "test ");
  return {.reports = {report}, .examples = examples};
}

void FitClassifierHead(ImageSetup& setup, Backbone& backbone) {
  const auto label_of = [&](int64_t sample) {
    return LabelFor(*setup.target, *setup.data.train, sample);
  };
  const auto features_of = [&](const std::vector<int64_t>& samples) {
    std::vector<BadImage> bad;
    const at::Tensor features =
        setup.MakeEmbedder(backbone).Embed(*setup.train_pixels, samples, bad).cpu();
    for (const BadImage& image : bad)
      features[std::ranges::lower_bound(samples, image.sample) - samples.begin()].fill_(NAN);
    return features;
  };
  const auto head = backbone.head()->named_parameters();
  backbone.eval();
  FitHead(*setup.target, {setup.data.train->size(), label_of, features_of},
          {head["weight"], head["bias"]}, setup.group);
}

void RestartClassifierHead(const ImageSetup& setup, Backbone& backbone) {
  torch::manual_seed(setup.context.seed);
  const auto sizes = backbone.head()->named_parameters()["weight"].sizes();
  const LinearHead fresh(sizes[1], sizes[0], LinearInit::kSmallNormal);
  setup.target->InitializeBias(fresh.named_parameters()["bias"]);
  LoadStateDict(*backbone.head(), StateDict(fresh));
  LogProgress("=> training starts from a blank head, which lets the features adapt more");
}

}  // namespace lockstep
