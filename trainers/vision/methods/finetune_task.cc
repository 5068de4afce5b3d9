#include "trainers/vision/methods/finetune_task.h"

#include <torch/types.h>

#include <filesystem>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "models/vision/backbone.h"
#include "models/vision/image_size.h"
#include "models/vision/preprocessing.h"
#include "trainers/engine/evaluator.h"
#include "trainers/targets/target.h"
#include "trainers/vision/check_data.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/image_task.h"
#include "trainers/vision/methods/finetune_passes.h"
#include "trainers/vision/pixel_cache.h"

namespace lockstep {
namespace {

FinetuneRecipe RecipeFor(const FinetuneRequest& request, const ImageSetup& setup) {
  const Architecture& architecture = setup.architecture;
  return ChooseRecipe(request.choices,
                      {.follows_script = request.follows_script,
                       .takes_transformer_recipe = architecture.family->takes_transformer_recipe,
                       .has_layer_decay = architecture.family->has_layer_decay,
                       .feature_size = architecture.feature_dim,
                       .kernel_rms = setup.pretrained ? setup.pretrained->KernelRms() : 0,
                       .resize = architecture.input.resize,
                       .keeps_resize = setup.resumed || setup.context.run.evaluate,
                       .images = setup.data.train->size(),
                       .nodes = setup.context.rank.topology.nodes,
                       .global_batch_size = setup.context.run.global_batch_size});
}

void ApplyRecipe(const FinetuneRecipe& recipe, ImageSetup& setup) {
  setup.options.batch_size.value = recipe.batch_size;
  setup.options.schedule = recipe.schedule;
  setup.options.weight_decay = recipe.weight_decay;
  setup.options.views.min_crop_area = recipe.crop_min;
  setup.options.eval_freq = recipe.eval_freq;
  setup.method.drops_last = recipe.drops_last;

  Preprocessing& input = setup.architecture.input;
  if (recipe.resize) {
    const bool is_new_run = !setup.resumed && !setup.context.run.evaluate;
    if (is_new_run || *recipe.resize != input.resize) input = input.ResizedBy(*recipe.resize);
    setup.method.views[0].resize = input.resize;
    setup.method.views[0].border = EvaluationView(input).border;
  }
  if (recipe.caches_images && !setup.context.run.evaluate)
    CachePixels(recipe.crop_min.value_or(1), setup);
}

Tuning TuningFor(const FinetuneRequest& request, bool has_new_head, ImageSetup& setup) {
  if (setup.context.run.evaluate) return {};
  Target& target = *setup.target;
  const Tuning tuning = ChooseTuning(
      request.tuning, {request.follows_script, has_new_head, target.scheme(), target.ClassRows()});
  if (tuning.selection.patience > 0 && !setup.data.val)
    throw InputError("--patience needs a validation set; give --val_data or --val_fraction");
  if (tuning.balances_classes) target.BalanceClasses(setup.context.placement.device);
  if (target.scheme().has_own_classes() && !tuning.calibrates)
    target.set_scale({});  // A resumed run may have had a temperature.
  setup.method.selection = tuning.selection;
  // Mixed labels keep the loss high, however well the model learns.
  if (!request.follows_script && !request.mixing.on())
    setup.method.loss_range = target.RangeOfLoss(tuning.label_smoothing);
  return tuning;
}

// The default optimizer depends on --pretrained, which a resumed run needs for nothing else.
void RequireSameOptimizer(const Checkpoint& resume, const FinetuneRecipe& recipe) {
  if (!resume.state()) return;
  const std::string now = recipe.adamw ? "adamw" : "sgd";
  const std::string before = TextOf(resume.state()->Flags().Or("optimizer", now));
  if (before == now) return;
  throw InputError(
      resume.file().path().string(), " was trained with ", Excerpt(before),
      ", and these flags choose ", now,
      "; repeat its --pretrained or --optimizer, or resume its run folder, which has its flags");
}

Task MakeTask(const ImageOptions& image, FinetuneRequest request, const TaskContext& context,
              const Checkpoint* resume) {
  if (resume != nullptr && resume->state() && !request.follows_script) {
    const Value flags = resume->state()->Flags();
    request.choices.TakeFrom(flags);
    request.tuning.TakeFrom(flags);
  }
  const MethodSpec spec{.architecture = request.architecture,
                        .views = {request.view},
                        .supervised = true,
                        .micro_batches = request.micro_batches,
                        .checkpoint_layout = &kFinetuneLayout};
  FinetuneRecipe recipe{};
  request.classifier.files.apply_recipe = [&](ImageSetup& opened) {
    recipe = RecipeFor(request, opened);
    ApplyRecipe(recipe, opened);
  };
  const auto [setup, classes] = OpenForClassifier(context, resume, image, spec, request.classifier);
  if (resume != nullptr && !context.run.evaluate) RequireSameOptimizer(*resume, recipe);

  const std::optional<BackboneFile>& pretrained = setup->pretrained;
  const bool keeps_classifier = pretrained && pretrained->outputs() == classes &&
                                (context.run.evaluate || request.keeps_classifier ||
                                 pretrained->classes == setup->output_names);
  const Tuning tuning = TuningFor(request, !keeps_classifier, *setup);
  const FinetuneOptions options{.target = setup->target,
                                .from_weights = pretrained.has_value(),
                                .keeps_classifier = keeps_classifier,
                                .adamw = recipe.adamw,
                                .layer_decay = recipe.layer_decay,
                                .label_smoothing = tuning.label_smoothing,
                                .mixing = request.mixing,
                                .warmup_share = recipe.warmup_share};
  const std::string no_effect = " has no effect on a " + setup->architecture.family->name;
  if (image.bn_groups && !setup->architecture.family->has_batch_norm)
    setup->warnings.push_back("--bn_groups" + no_effect);
  if (request.choices.layer_decay.value_or(recipe.layer_decay) != recipe.layer_decay)
    setup->warnings.push_back("--layer_decay" + no_effect);
  setup->method.make = std::bind_front(MakeFinetuneMethod, options);

  Task task = MakeImageTask(setup, resume, [images = setup, tuning](ImageMethod& method) {
    return ScoreClassifier(*images, tuning, method.backbone());
  });
  Backbone& backbone = dynamic_cast<ImageMethod&>(*task.objective).backbone();
  for (const auto& reasons : {recipe.reasons, tuning.reasons}) {
    for (const std::string& reason : reasons) {
      if (!context.run.evaluate) LogProgress("=> " + reason);
    }
  }
  // A fitted head leaves little loss on the training images, so their features would hardly adapt.
  // It only competes for the best model.
  if (tuning.fits_head && resume == nullptr && task.evaluator) FitClassifierHead(*setup, backbone);
  if (tuning.fits_head)
    task.before_first_update = [images = setup, &backbone] {
      RestartClassifierHead(*images, backbone);
    };

  task.length.epochs_per_checkpoint = recipe.epochs_per_checkpoint;
  task.evaluates_start = !tuning.follows_script && (tuning.fits_head || keeps_classifier);
  task.drops_previous_at_end = !tuning.follows_script;
  if (setup->data.test) {
    task.test = [images = setup, &backbone](const std::filesystem::path& best) {
      try {
        return TestClassifier(*images, backbone, best);
      } catch (const InputError& error) {
        images->LeaveOutTestSet(error);
        LogJobWarning(images->warnings.back());
        return Evaluation();
      }
    };
  }
  task.max_grad_norm = request.max_grad_norm;
  task.resolved_options.insert(
      task.resolved_options.end(),
      {{"cls", classes},
       {"arch", setup->method.name},
       {"resize", kResizeNames[static_cast<size_t>(setup->architecture.input.resize)]}});
  std::ranges::move(recipe.Flags(), std::back_inserter(task.adopted_options));
  std::ranges::move(tuning.Flags(), std::back_inserter(task.adopted_options));
  return task;
}

}  // namespace

TaskFactory Finetuning(const ImageOptions& options, const FinetuneRequest& request) {
  return OrCheckData(options, /*needs_labels=*/true, std::bind_front(MakeTask, options, request));
}

}  // namespace lockstep
