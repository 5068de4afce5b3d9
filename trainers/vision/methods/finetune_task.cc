#include "trainers/vision/methods/finetune_task.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "trainers/vision/image_task.h"

namespace lockstep {
namespace {

ImageScore Score(ImageSetup& setup, ImageMethod& method) {
  setup.group.Broadcast(method.backbone().buffers());  // The running statistics are group 0's.
  const ValidationFeatures val(setup, method.backbone());
  const at::Tensor logits = method.backbone().head()->forward(val.features);
  const at::Tensor sums =
      at::cat({CountTop1AndTop5(logits, val.labels),
               at::cross_entropy_loss(logits, val.labels, {}, at::Reduction::Sum).view(1)});
  setup.group.AllReduceSum(sums);
  const int64_t count = setup.data.val->size() - val.unreadable;
  const at::Tensor means = sums.cpu() / count;
  const double top1 = 100 * means[0].item<double>(), top5 = 100 * means[1].item<double>();
  const Report report{absl::StrFormat(" *   Acc@1 %.3f Acc@5 %.3f", top1, top5),
                      {{"name", "val"},
                       {"count", count},
                       {"top1", top1},
                       {"top5", top5},
                       {"loss", means[2].item<double>()}}};
  return {top1, {report}, val.unreadable, val.ShowClasses(setup, logits)};
}

Task MakeTask(const ImageOptions& image, const FinetuneRequest& request, const TaskContext& context,
              const Checkpoint* resume) {
  const MethodSpec spec{.architecture = request.architecture,
                        .views = {request.view},
                        .supervised = true,
                        .drops_last = request.drops_last,
                        .micro_batches = request.micro_batches,
                        .checkpoint_layout = &kFinetuneLayout};
  const auto [setup, classes] = OpenForClassifier(context, resume, image, spec, request.classifier);
  const std::optional<BackboneFile>& pretrained = setup->pretrained;
  FinetuneOptions options = request.method;
  options.classes = classes;
  options.class_names = StoredClassNames(setup->data.train->classes());
  options.from_weights = pretrained.has_value();
  options.keeps_classifier = pretrained && pretrained->outputs() == classes &&
                             (context.run.evaluate || options.keeps_classifier ||
                              pretrained->classes == setup->data.train->classes());
  double& lr = setup->options.schedule.base;
  if (setup->architecture.family->has_transformer_blocks) {
    lr = request.vit_lr.value_or(lr);
    options.layer_decay = request.vit_layer_decay.value_or(options.layer_decay);
    if (image.bn_groups) setup->warnings.emplace_back("--bn_groups has no effect on a ViT");
  } else if (std::exchange(options.layer_decay, 1) != 1) {
    setup->warnings.emplace_back("--layer_decay has no effect on a ResNet");
  }
  setup->method.make = std::bind_front(MakeFinetuneMethod, options);

  Task task = MakeImageTask(
      setup, resume, [images = setup](ImageMethod& method) { return Score(*images, method); });
  task.max_grad_norm = request.max_grad_norm;
  task.resolved_options.insert(task.resolved_options.end(), {{"cls", classes},
                                                             {"arch", setup->method.name},
                                                             {"lr", lr},
                                                             {"layer_decay", options.layer_decay}});
  return task;
}

}  // namespace

TaskFactory Finetuning(const ImageOptions& options, const FinetuneRequest& request) {
  return OrCheckData(options, /*needs_labels=*/true, std::bind_front(MakeTask, options, request));
}

}  // namespace lockstep
