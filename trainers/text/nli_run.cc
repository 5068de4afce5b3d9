#include "trainers/text/nli_run.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "models/io/output.h"
#include "models/io/value.h"
#include "models/repository/repository.h"
#include "models/text/parts/text_config.h"
#include "models/text/text_classifier.h"
#include "models/weights/output_scale.h"
#include "models/weights/state_dict.h"
#include "models/weights/weights_file.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/token_file.h"
#include "trainers/engine/evaluator.h"
#include "trainers/engine/progress.h"
#include "trainers/engine/task.h"
#include "trainers/heads/share_model.h"
#include "trainers/optim/optimizer.h"
#include "trainers/recipes/tuning.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/history.h"
#include "trainers/run/report/outcome.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_data.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/nli_setup.h"
#include "trainers/text/script_checkpoint.h"
#include "trainers/text/text_head.h"
#include "trainers/text/text_score.h"
#include "trainers/text/text_scorer.h"
#include "trainers/text/training_rows.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFewestRowsKept = 20'000;  // Fewer are tokenized in about a second.

// It also lets the target take what it needs from the training labels.
Tuning TuningOf(const NliSetup& setup, const NliData& data, const TaskContext& context) {
  if (context.run.evaluate) return {};
  Target& target = *setup.target;
  const std::vector<int64_t> rows = data.EpochRows();
  target.Fit(std::ssize(rows), [&](int64_t i) { return data.LabelOf(rows[i]); });

  const Tuning tuning =
      ChooseTuning(setup.options.tuning,
                   {.follows_script = target.scheme().kind == TargetKind::kNli,
                    .has_new_head = setup.head.model_classes.empty() && !setup.config.is_baseline(),
                    .scheme = target.scheme(),
                    .class_rows = target.ClassRows()});
  if (tuning.balances_classes) target.BalanceClasses(context.placement.device);
  return tuning;
}

}  // namespace

NliRun::NliRun(const NliOptions& nli_options, const TaskContext& task_context,
               const Checkpoint* resume)
    : context(task_context),
      setup(context, resume, nli_options),
      data(setup, context.seed, context.rank),
      tuning(TuningOf(setup, data, context)),
      recipe(ChooseRecipe(options.choices,
                          {tuning.follows_script, setup.config.model_type == kResidualLstm,
                           data.epoch_size(), setup.global_batch_size, setup.config.hidden_size})),
      length{.steps_per_epoch = data.steps_per_epoch(),
             .total_steps = recipe.total_steps,
             .epochs_per_checkpoint = recipe.epochs_per_evaluation},
      method(setup.config, setup.target, recipe, options.gradient_checkpointing,
             tuning.label_smoothing) {
  Select(tuning.selection);
}

bool NliRun::IsDue(int64_t step) const {
  return step % (length.steps_per_epoch * recipe.epochs_per_evaluation) == 0 ||
         step == length.total_steps ||
         (options.eval_frequency > 0 && step % options.eval_frequency == 0);
}

// Held-out rows, which follow --eval_data, come first, as that may be a test set.
const PairSet* NliRun::SetToCalibrateOn() const {
  if (context.run.evaluate) return nullptr;
  for (const PairSet& set :
       std::span(setup.eval).subspan(options.val_fraction > 0 ? options.eval_data.size() : 0)) {
    if (std::ranges::any_of(set.rows, &Pair::has_label)) return &set;
  }
  return nullptr;
}

Evaluation NliRun::Evaluate(int64_t step) {
  const PairSet* const first = SetToCalibrateOn();
  std::optional<TextScore> first_score;
  if (first != nullptr) {
    first_score.emplace(scorer.Score(*first, tuning.calibrates
                                                 ? TextScorer::Fits::kTemperatureAndThresholds
                                                 : TextScorer::Fits::kThresholds));
  }

  Evaluation evaluation;
  std::vector<TextScore> scores;
  std::optional<double> total;  // The sum is over the labelled sets, which are the same each time.
  for (const PairSet& set : setup.eval) {
    const TextScore& score =
        scores.emplace_back(first_score && &set == first ? *first_score : scorer.Score(set));
    evaluation.reports.push_back({score.Text(), score.Fields(tuning.selection.best_by)});
    evaluation.examples += score.Examples();
    if (score.count() > 0) total = total.value_or(0) + score.Merit(tuning.selection.best_by);
    if (const std::string warning = context.run.evaluate ? score.WarningAboutOrder(setup.head) : "";
        !warning.empty())
      LogJobWarning(warning);
  }

  evaluation.is_best = total && TakeIfBest(*total, step);
  if (total && !context.run.evaluate) evaluation.examples = OfBestModel(evaluation, step);
  evaluation.write_files = [=, this, is_best = evaluation.is_best](const fs::path& folder,
                                                                   const Value& checkpoint) {
    return WriteEvaluation(folder, checkpoint, step, scores, is_best);
  };
  return evaluation;
}

Evaluation NliRun::Test(const fs::path& best) {
  if (!best.empty()) {
    LoadStateDict(method.model(), WeightsFile(best / "model.safetensors").content().AsDict());
    setup.target->set_scale({});  // The folder's head has it folded in.
    setup.target->set_thresholds(SavedTask::In(ReadJsonObject(best / "config.json"))
                                     .value_or(SavedTask())
                                     .scheme.thresholds);
  }
  ShareModel(method.model(), *setup.target, context.rank.group);

  Evaluation evaluation;
  for (const PairSet& set : setup.test) {
    const TextScore score = scorer.Score(set);
    evaluation.reports.push_back({score.Text(), score.Fields()});
    evaluation.examples += score.Examples();
  }
  return evaluation;
}

ModelUse NliRun::Use() const {
  return {.best = "best",
          .last = "final",
          .before = "predict",
          .after = "FILE predictions.csv",
          .loss_range = tuning.follows_script ? std::nullopt
                                              : setup.target->RangeOfLoss(tuning.label_smoothing),
          .total_steps = length.total_steps};
}

Recorder::Copies NliRun::OtherCopies() const {
  return {.models = setup.eval.empty() ? 1 : 2,
          .checkpoints_per_evaluation = keeps_script_checkpoints() ? 1 : 0};
}

void NliRun::WriteAtStart(const fs::path& folder, const Value::Dict& flags) {
  if (best_is_of_other_sets_ && fs::exists(folder / "best")) {
    LogJobWarning("the best model for the old sets is kept in " +
                  SetAside(folder, "best").string());
  }
  const TokenFile& tokens = setup.train.tokens();
  if (tokens.rows().size() >= kFewestRowsKept && !setup.train.is_reused()) {
    try {
      WriteAtomically(folder / kTokensFile, tokens.bytes());
    } catch (const DiskFull&) {
      LogJobWarning("there is no room to keep the tokens, so a restart will make them again");
    }
  }
  Value::Dict arguments = flags;
  arguments.emplace_back("actual_train_batch_size", setup.global_batch_size);
  WriteAtomically(folder / "args.json", ToJson(arguments, 2) + "\n");
}

void NliRun::WriteAtEnd(const fs::path& folder) {
  SaveModel(folder / "final", StateDict(method.model()));
}

// Returns the tensors of a model that answers on the labels' scale.
Value::Dict NliRun::ForUse(const Value::Dict& state) const {
  return setup.target->scale().FoldedInto(state, setup.config.classifier + ".");
}

void NliRun::SaveModel(const fs::path& folder, const Value::Dict& state) const {
  setup.model.Save(folder, ForUse(state), setup.target->Outputs(),
                   ConfigEntries(*setup.target, options));
}

Snapshot NliRun::Save(Value optimizer_state) {
  Value::Dict task = {{"global_batch_size", setup.global_batch_size},
                      {"data_fingerprint", setup.train.fingerprint},
                      {"classes", std::ssize(setup.target->Outputs())},
                      {"eval_fingerprint", ScoredOn()},
                      {"best_total", best_score_}};
  std::ranges::move(TaskOf(*setup.target, options).Entries(), std::back_inserter(task));
  Snapshot snapshot{
      .model = StateDict(method.model()), .optimizer = std::move(optimizer_state), .task = task};
  setup.target->scale().StoreIn(snapshot.task);
  SavePatience(snapshot.task);
  return snapshot;
}

void NliRun::Restore(const Snapshot& saved, Optimizer* optimizer) {
  LoadStateDict(method.model(), saved.model);
  const bool drops_temperature =
      optimizer != nullptr && setup.target->scheme().has_own_classes() && !tuning.calibrates;
  if (!drops_temperature) setup.target->set_scale(OutputScale::In(saved.task));
  if (optimizer != nullptr) optimizer->Load(saved.optimizer);
  if (saved.task.At("eval_fingerprint").AsString() == ScoredOn()) {
    best_score_ = saved.task.At("best_total").AsNumber();
    RestorePatience(saved.task);
  } else if (optimizer != nullptr && !setup.eval.empty()) {
    best_is_of_other_sets_ = true;
    LogJobWarning("the evaluation sets or --best_by have changed, so best/ will be chosen afresh");
  }
}

// A file in --output_prediction_path that the user has changed is kept, and training goes on.
void NliRun::WritePredictions(const std::vector<TextScore>& scores,
                              const fs::path& own_folder) const {
  const fs::path& chosen = options.output_prediction_path;
  if (chosen.empty()) {
    fs::create_directories(own_folder);
    TextScore::WritePredictions(scores, [&](const std::string& name, std::string_view text) {
      WriteAtomically(own_folder / name, text);
    });
    return LogProgress("=> the predictions are in " + own_folder.string());
  }
  try {
    Output output(options.PredictionFiles(), options.overwrite);
    TextScore::WritePredictions(scores, [&](const std::string& name, std::string_view text) {
      output.Write(chosen / name, text);
    });
    output.Commit();
    LogProgress("=> the predictions are in " + chosen.string());
  } catch (const InputError& error) {
    if (context.run.evaluate) throw;
    LogWarning(error.what());
  }
}

// Runs beside training, so it takes the tensors from the checkpoint.
std::vector<std::string> NliRun::WriteEvaluation(const fs::path& folder, const Value& checkpoint,
                                                 int64_t step, const std::vector<TextScore>& scores,
                                                 bool is_best) const {
  const std::string tag = EvaluationTag(EpochOf(step, length.steps_per_epoch), step, scores);
  if (options.save_prediction || context.run.evaluate || !options.output_prediction_path.empty())
    WritePredictions(scores, folder / "predictions" / tag);
  if (context.run.evaluate) return {};
  const Snapshot saved = context.run.checkpoint_layout->read(checkpoint);
  if (is_best) SaveModel(folder / "best", saved.model);
  if (!keeps_script_checkpoints()) return {};
  const fs::path kept = fs::path("checkpoints") / tag;
  const ScriptCheckpoint script{WithAliases(ForUse(saved.model), setup.config),
                                saved.optimizer,
                                step,
                                recipe.learning_rate,
                                method.Schedule(step).lr,
                                setup.model.tokenizer_settings,
                                TaskOf(*setup.target, options).Entries()};
  std::vector<std::string> prunable;
  for (const std::string& file : script.Write(folder / kept)) prunable.push_back(kept / file);
  return prunable;
}

}  // namespace lockstep
