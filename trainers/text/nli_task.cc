#include "trainers/text/nli_task.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "models/io/output.h"
#include "models/weights/state_dict.h"
#include "trainers/recipes/tuning.h"
#include "trainers/run/history.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_data.h"
#include "trainers/text/nli_method.h"
#include "trainers/text/nli_run.h"
#include "trainers/text/placed_model.h"
#include "trainers/text/script_checkpoint.h"
#include "trainers/text/text_score.h"

namespace lockstep {
namespace {

// Gives the task the step and the optimizer state of --resume_path.
void ContinueScriptRun(const NliSetup& setup, const DecayGroups& groups, Task& task) {
  const NliOptions& options = setup.options;
  const int64_t step =
      ScriptUpdates(options.resume_path).value_or(options.global_iteration.value_or(0));
  if (options.global_iteration.value_or(step) != step)
    LogJobWarning(
        absl::StrCat("--global_iteration is ignored: scheduler.pt has counted ", step, " updates"));
  if (step >= task.length.total_steps)
    throw InputError(
        "--resume_path has had ", step, " updates, and this run has only ", task.length.total_steps,
        "; raise --epochs or --total_step, or start afresh with --model_checkpoint_path");
  const Value state = ScriptOptimizer(options.resume_path, setup.model, groups);
  WhileUsing((options.resume_path / "optimizer.pt").string(), [&] { task.optimizer->Load(state); });
  task.length.first_step = step;
  LogProgress(
      absl::StrCat("=> continuing from ", options.resume_path.string(), " after update ", step));
}

void LoadPretrained(const NliSetup& setup, TextClassifier& model) {
  const Value::Dict tensors =
      setup.target->scale().TakenOutOf(setup.model.tensors, setup.config.classifier + ".");
  WhileUsing("the weights of " + WeightsName(setup.options, setup.model),
             [&] { model.LoadPretrained(tensors, setup.head.model_classes); });
  if (setup.head.model_classes.empty())
    setup.target->InitializeBias(model.ClassifierTensor("bias"));
}

}  // namespace

const CheckpointLayout kNliLayout{
    [](const Snapshot& snapshot) { return kPlainLayout.write(snapshot); },
    [](const Value& content) { return kPlainLayout.read(content); },
    /*saves_next_lr=*/true, "model_checkpoint_path"};

Task MakeNliTask(const NliOptions& options, const TaskContext& context, const Checkpoint* resume) {
  const auto run = std::make_shared<NliRun>(options, context, resume);
  const NliSetup& setup = run->setup;
  for (const std::string& warning : setup.warnings) LogJobWarning(warning);
  if (setup.train.is_reused()) LogProgress("=> the tokens in the run folder are reused");
  TextClassifier& model = run->method.model();
  if (context.run.demo) {
    model.Initialize();
  } else if (resume == nullptr) {
    LoadPretrained(setup, model);
  }
  PlaceForTraining(
      model,
      setup.global_batch_size / context.rank.group.size() / options.gradient_accumulation_steps,
      context);

  const Tuning& tuning = run->tuning;
  for (const auto& reasons : {setup.reasons, run->recipe.reasons, tuning.reasons}) {
    for (const std::string& reason : reasons) LogProgress("=> " + reason);
  }
  if (tuning.fits_head && resume == nullptr) {
    model.eval();
    run->scorer.FitHead();
  }

  const bool replays =
      context.may_replay() && !setup.config.is_baseline() && !options.gradient_checkpointing;
  if (replays) run->data.RoundShapes();

  Task task{.length = run->length,
            .batches = {run, &run->data},
            .objective = {run, &run->method},
            .optimizer = context.run.evaluate ? nullptr : run->method.MakeOptimizer(options),
            .evaluator = setup.eval.empty() ? nullptr : run,
            .recorder = run,
            .evaluates_start =
                !tuning.follows_script && (tuning.fits_head || !setup.head.model_classes.empty()),
            .drops_previous_at_end = !tuning.follows_script,
            .max_grad_norm = options.max_grad_norm,
            .has_unused_parameters = setup.config.is_baseline(),
            .is_replayed = replays,
            .order_of_use = model.ParametersInOrderOfUse(),
            .resolved_options = {{"model", setup.model.name},
                                 {"global_batch_size", setup.global_batch_size},
                                 {"world_size", context.rank.group.size()},
                                 {"total_step", run->length.total_steps},
                                 {"warmup_steps", run->recipe.warmup_steps}},
            .adopted_options = {{"learning_rate", run->recipe.learning_rate},
                                {"epochs", run->recipe.epochs}},
            .data_summary = Value::Dict{{"rows_per_epoch", run->data.epoch_size()},
                                        {"fingerprint", setup.train.fingerprint}}};
  std::ranges::move(tuning.Flags(), std::back_inserter(task.adopted_options));
  if (!setup.test.empty()) task.test = std::bind_front(&NliRun::Test, run);
  if (task.optimizer != nullptr && context.shards_optimizer())
    task.optimizer->Shard(context.rank.group);
  if (resume != nullptr)
    resume->Use([&](const Snapshot& saved) { run->Restore(saved, task.optimizer.get()); });
  if (context.run.evaluate) {
    // The predictions' folder is named for the checkpoint's own epoch.
    if (resume != nullptr)
      run->length.steps_per_epoch = std::max<int64_t>(1, resume->state()->steps_per_epoch);
    return task;
  }
  if (!options.resume_path.empty() && resume == nullptr)
    ContinueScriptRun(setup, run->method.GroupsOfDecay(), task);
  LogProgressLines(absl::StrCat("Total Steps: ", task.length.total_steps,
                                "\nWarmup Steps: ", run->recipe.warmup_steps,
                                "\nActual Training Batch Size: ", setup.global_batch_size));
  return task;
}

}  // namespace lockstep
