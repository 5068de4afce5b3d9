#include "trainers/vision/pretraining.h"

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "trainers/vision/check_data.h"
#include "trainers/vision/eval/collapse.h"
#include "trainers/vision/image_task.h"

namespace lockstep {
namespace {

void WatchForCollapse(const ImageSetup& setup, Backbone& backbone) {
  const Diversity diversity =
      MeasureDiversity(setup.MakeEmbedder(backbone), *setup.data.train, setup.group);
  LogProgress(absl::StrFormat(" * Spread %.3f Effective rank %.1f", diversity.spread,
                              diversity.effective_rank));
  // A few images always have a low rank.
  if (diversity.collapsed() && setup.data.train->size() >= 32) {
    LogJobWarning(
        "the backbone gives all images nearly the same features, so it has collapsed or the images "
        "are alike; try a lower --lr, or a longer warm-up");
  }
}

ImageScore Monitor(const std::shared_ptr<ImageSetup>& setup, const KnnOptions& knn,
                   ImageMethod& method) {
  setup->group.Broadcast(method.backbone().buffers());  // The running statistics are group 0's.
  if (!setup->data.val) {
    WatchForCollapse(*setup, method.backbone());
    return {};
  }
  const KnnScore score = ScoreByKnn(setup->MakeEmbedder(method.backbone()), setup->data, knn,
                                    setup->group, setup->bad_images);
  if (score.count == 0) {
    if (setup->context.run.evaluate) throw InputError("no image of the evaluation can be read");
    LogJobWarning("no image of the evaluation can be read, so training goes on without a score");
    return {};
  }
  std::vector<Report> reports;
  for (size_t i = 0; i < score.others.size(); ++i) {
    const auto [top1, top5] = score.others[i];
    reports.push_back({absl::StrFormat("%d-NN classifier result: Top1: %.3f, Top5: %.3f",
                                       knn.other_neighbours[i], top1, top5),
                       {{"name", absl::StrCat("val/k=", knn.other_neighbours[i])},
                        {"count", score.count},
                        {"top1", top1},
                        {"top5", top5}}});
  }
  reports.push_back({absl::StrFormat(" * NN Acc@1 %.3f", score.top1),
                     {{"name", "val"}, {"count", score.count}, {"top1", score.top1}}});
  return {score.top1, reports, score.unreadable, score.neighbours};
}

}  // namespace

TaskFactory Pretraining(const ImageOptions& options, const KnnOptions& knn,
                        const MethodSpec& spec) {
  const auto make_task = [=](const TaskContext& context, const Checkpoint* resume) {
    const auto setup = std::make_shared<ImageSetup>(context, resume, options, spec);
    Task task = MakeImageTask(setup, resume, std::bind_front(Monitor, setup, knn));
    if (task.evaluator && !setup->data.bank && setup->data.train->classes().empty()) {
      LogProgress(
          "=> with no labels nothing can be scored, so the features are only watched for collapse; "
          "--knn_data takes a few labelled images");
    }
    return task;
  };
  return OrCheckData(options, /*needs_labels=*/false, make_task);
}

}  // namespace lockstep
