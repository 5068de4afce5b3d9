#include "trainers/vision/methods/finetune_task.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/vision/check_data.h"
#include "trainers/vision/image_task.h"

namespace lockstep {
namespace {

ImageScore Score(ImageSetup& setup, ImageMethod& method) {
  setup.group.Broadcast(method.backbone().buffers());  // The running statistics are group 0's.
  const ValidationFeatures val(setup, method.backbone());
  const auto [scores, examples] = val.Score(
      setup,
      [&](const at::Tensor& features) { return method.backbone().head()->forward(features); },
      /*calibrates=*/!setup.context.run.evaluate);
  Report report{" * " + scores.summary + scores.details,
                {{"name", "val"}, {"count", scores.count}}};
  report.fields.insert(report.fields.end(), scores.metrics.begin(), scores.metrics.end());
  // Accuracies are printed as PyTorch's example prints them.
  if (const Value top5 = Value(scores.metrics).Or("top5", {}); !top5.IsNone())
    report.line =
        absl::StrFormat(" *   Acc@1 %.3f Acc@5 %.3f", 100 * scores.value, top5.AsNumber());
  return {100 * scores.value, {report}, std::ssize(val.unreadable), examples};
}

FinetuneRecipe RecipeFor(const FinetuneRequest& request, const ImageSetup& setup) {
  return ChooseRecipe(request.choices,
                      {request.follows_script, setup.architecture.family->takes_transformer_recipe,
                       setup.architecture.family->has_layer_decay,
                       setup.options.data.list.scheme.has_one_class_a_row()});
}

void ApplyRecipe(const FinetuneRequest& request, ImageSetup& setup) {
  const FinetuneRecipe recipe = RecipeFor(request, setup);
  setup.options.batch_size.value = recipe.batch_size;
  setup.options.schedule = recipe.schedule;
  setup.options.weight_decay = recipe.weight_decay;
  setup.options.views.min_crop_area = recipe.crop_min;
  setup.method.drops_last = recipe.drops_last;
}

// The default optimizer depends on --pretrained, which a resumed run needs for nothing else.
void RequireSameOptimizer(const Checkpoint& resume, const FinetuneRecipe& recipe) {
  if (!resume.state()) return;
  const std::string now = recipe.adamw ? "adamw" : "sgd";
  const std::string before =
      TextOf(ParseJson(resume.state()->options).value_or(Value()).Or("optimizer", now));
  if (before == now) return;
  throw InputError(
      resume.file().path().string(), " was trained with ", Excerpt(before),
      ", and these flags choose ", now,
      "; repeat its --pretrained or --optimizer, or resume its run folder, which has its flags");
}

Task MakeTask(const ImageOptions& image, const FinetuneRequest& request, const TaskContext& context,
              const Checkpoint* resume) {
  const MethodSpec spec{.architecture = request.architecture,
                        .views = {request.view},
                        .supervised = true,
                        .micro_batches = request.micro_batches,
                        .checkpoint_layout = &kFinetuneLayout};
  ClassifierRequest classifier = request.classifier;
  classifier.files.apply_recipe = std::bind_front(ApplyRecipe, request);
  const auto [setup, classes] = OpenForClassifier(context, resume, image, spec, classifier);
  const std::optional<BackboneFile>& pretrained = setup->pretrained;
  const FinetuneRecipe recipe = RecipeFor(request, *setup);
  if (resume != nullptr && !context.run.evaluate) RequireSameOptimizer(*resume, recipe);
  const FinetuneOptions options{
      .target = setup->target,
      .from_weights = pretrained.has_value(),
      .keeps_classifier = pretrained && pretrained->outputs() == classes &&
                          (context.run.evaluate || request.keeps_classifier ||
                           pretrained->classes == setup->output_names),
      .adamw = recipe.adamw,
      .layer_decay = recipe.layer_decay,
      .label_smoothing = recipe.label_smoothing,
      .mixing = request.mixing,
      .warmup_share = recipe.warmup_share};

  const std::string no_effect = " has no effect on a " + setup->architecture.family->name;
  if (image.bn_groups && !setup->architecture.family->has_batch_norm)
    setup->warnings.push_back("--bn_groups" + no_effect);
  if (request.choices.layer_decay.value_or(recipe.layer_decay) != recipe.layer_decay)
    setup->warnings.push_back("--layer_decay" + no_effect);

  setup->method.make = std::bind_front(MakeFinetuneMethod, options);

  Task task = MakeImageTask(
      setup, resume, [images = setup](ImageMethod& method) { return Score(*images, method); });
  task.max_grad_norm = request.max_grad_norm;
  task.resolved_options.insert(task.resolved_options.end(),
                               {{"cls", classes}, {"arch", setup->method.name}});
  std::ranges::move(recipe.Flags(), std::back_inserter(task.adopted_options));
  return task;
}

}  // namespace

TaskFactory Finetuning(const ImageOptions& options, const FinetuneRequest& request) {
  return OrCheckData(options, /*needs_labels=*/true, std::bind_front(MakeTask, options, request));
}

}  // namespace lockstep
