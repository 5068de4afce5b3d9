#include "trainers/text/nli_task.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "models/io/output.h"
#include "models/ops/attention.h"
#include "models/ops/trials/choice.h"
#include "models/weights/state_dict.h"
#include "trainers/engine/precision.h"
#include "trainers/engine/workload.h"
#include "trainers/run/history.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_data.h"
#include "trainers/text/nli_method.h"
#include "trainers/text/script_checkpoint.h"
#include "trainers/text/text_score.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFewestRowsKept = 20'000;  // Fewer are tokenized in about a second.

void LogAttention(const TextConfig& config, const TaskContext& context) {
  const auto [device, dtype] = context.placement;
  if (device.is_cpu() || config.is_baseline()) return;
  const RunOptions& run = context.run;
  const at::ScalarType type =
      dtype == at::kDouble ? dtype : TypeOf(run.evaluate ? run.eval_precision : run.precision);
  const at::Tensor keys =
      at::empty({2, config.encoder.heads, config.hidden_size / config.encoder.heads},
                at::dtype(type).device(device));
  const bool flash =
      config.supports_flash && CanUseFlash(keys, run.evaluate ? 0 : config.attention_dropout);
  LogProgress(flash ? "=> attention runs FlashAttention on the unpadded tokens"
                    : "=> attention runs on padded sequences");
}

// Communicates.
bool ChoosesOwnBlocks(const NliSetup& setup, const TaskContext& context) {
  const RunOptions& run = context.run;
  const int64_t sequences =
      std::max<int64_t>(1, setup.global_batch_size / context.rank.group.size() /
                               setup.options.gradient_accumulation_steps);
  Workload workload = WorkloadOf(context);
  workload.blocks = BlockCallsOf(setup.config, sequences);
  if (workload.blocks && run.evaluate) workload.blocks->ForwardOnly();
  return ChooseKernels(workload, run.kernels, run.deterministic, &context.rank.group).own_blocks;
}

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

// Holds a run's parts, scores the model and saves it. One class has both roles, as a checkpoint
// holds the best score.
struct NliRun final : Evaluator, Recorder {
  NliRun(const NliOptions& nli_options, const TaskContext& task_context, const Checkpoint* resume)
      : context(task_context),
        setup(context, resume, nli_options),
        data(setup, context.seed, context.rank),
        recipe(ChooseRecipe(options.choices, {setup.head.scheme.kind == TargetKind::kNli,
                                              setup.config.model_type == kResidualLstm,
                                              data.epoch_size(), setup.global_batch_size})),
        length{data.steps_per_epoch(), recipe.total_steps},
        method(setup.config, setup.target, recipe, options.gradient_checkpointing) {}

  bool IsDue(int64_t step) const override {
    return step % length.steps_per_epoch == 0 || step == length.total_steps ||
           (options.eval_frequency > 0 && step % options.eval_frequency == 0);
  }

  Evaluation Evaluate(int64_t step) override {
    Evaluation evaluation;
    std::vector<TextScore> scores;
    double total = 0;  // The sum is over the labelled sets, which are the same each time.
    bool labelled = false;
    std::vector<at::Tensor> kept;
    while (kept.size() < setup.eval.size()) kept.push_back(Predict(kept.size()));
    if (!context.run.evaluate) Calibrate(kept);
    for (size_t number = 0; number < setup.eval.size(); ++number) {
      const PairSet& set = setup.eval[number];
      const TextScore& score =
          scores.emplace_back(set, TargetOf(set), kept[number], data.Truncated(number));
      evaluation.reports.push_back({score.Text(), score.Fields()});
      evaluation.examples += score.Examples();
      if (score.count() > 0) total += score.value();
      labelled |= score.count() > 0;
      if (const std::string warning =
              context.run.evaluate ? score.WarningAboutOrder(setup.head) : "";
          !warning.empty())
        LogJobWarning(warning);
    }
    const bool is_best = labelled && TakeIfBest(total);
    evaluation.is_best = is_best;
    evaluation.write_files = [=, this](const fs::path& folder, const Value& checkpoint) {
      return WriteEvaluation(folder, checkpoint, step, scores, is_best);
    };
    return evaluation;
  }

  ModelUse Use() const override {
    return {"best", "final", "nli --model", "--predict FILE --out predictions.csv"};
  }

  Copies OtherCopies() const override {
    return {.models = setup.eval.empty() ? 1 : 2, .checkpoints_per_evaluation = 1};
  }

  void WriteAtStart(const fs::path& folder, const Value::Dict& flags) override {
    if (best_is_of_other_sets && fs::exists(folder / "best")) {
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

  void WriteAtEnd(const fs::path& folder) override {
    SaveModel(folder / "final", StateDict(method.model()));
  }

  // Returns the tensors of a model that answers on the labels' scale.
  Value::Dict ForUse(const Value::Dict& state) const {
    return setup.target->scale().FoldedInto(state, setup.config.classifier + ".");
  }

  void SaveModel(const fs::path& folder, const Value::Dict& state) const {
    setup.model.Save(folder, ForUse(state), setup.target->Outputs(),
                     ConfigEntries(*setup.target, options));
  }

  Snapshot Save(Value optimizer_state) override {
    Value::Dict task = {{"global_batch_size", setup.global_batch_size},
                        {"data_fingerprint", setup.train.fingerprint},
                        {"classes", std::ssize(setup.target->Outputs())},
                        {"eval_fingerprint", setup.eval_fingerprint},
                        {"best_total", best_score_}};
    std::ranges::move(TaskOf(*setup.target, options).Entries(), std::back_inserter(task));
    Snapshot snapshot{
        .model = StateDict(method.model()), .optimizer = std::move(optimizer_state), .task = task};
    setup.target->scale().StoreIn(snapshot.task);
    return snapshot;
  }

  void LoadPretrained() {
    if (!context.run.evaluate) data.Fit(*setup.target);
    const Value::Dict tensors =
        setup.target->scale().TakenOutOf(setup.model.tensors, setup.config.classifier + ".");
    WhileUsing("the weights of " + WeightsName(options, setup.model),
               [&] { method.model().LoadPretrained(tensors, setup.head.model_classes); });
    if (!setup.head.model_classes.empty()) return;
    setup.target->InitializeBias(
        method.model().named_parameters()[setup.config.classifier + ".bias"]);
  }

  // `optimizer` is null in an evaluation.
  void Restore(const Snapshot& saved, Optimizer* optimizer) {
    LoadStateDict(method.model(), saved.model);
    setup.target->set_scale(OutputScale::In(saved.task));
    if (optimizer != nullptr) optimizer->Load(saved.optimizer);
    if (saved.task.At("eval_fingerprint").AsString() == setup.eval_fingerprint) {
      best_score_ = saved.task.At("best_total").AsNumber();
    } else if (optimizer != nullptr && !setup.eval.empty()) {
      best_is_of_other_sets = true;
      LogJobWarning("the evaluation sets have changed, so best/ will be chosen afresh");
    }
  }

  std::shared_ptr<Target> TargetOf(const PairSet& set) const {
    return set.two_way ? setup.head.MakeTarget(/*two_way=*/true) : setup.target;
  }

  // Returns what TextScore keeps of every row's outputs, in order. The ranks share the work.
  at::Tensor Predict(size_t number) {
    ProcessGroup& group = context.rank.group;
    const PairSet& set = setup.eval[number];
    const std::shared_ptr<Target> target = TargetOf(set);
    const c10::Device device = context.placement.device;
    const int64_t rows = std::ssize(set.rows), outputs = std::ssize(target->Outputs());
    const int64_t batch = options.per_gpu_eval_batch_size;
    const int64_t rows_at_once = std::max<int64_t>(1, kOutputsAtOnce / outputs / batch) * batch;
    const Share mine = group.ShareOf(rows);

    std::vector<at::Tensor> kept = {
        TextScore::Keep(set, *target, 0, at::empty({0, outputs}, at::kDouble))};
    ProgressBar bar("evaluating", mine.size());
    for (int64_t first = mine.begin; first < mine.end; first += rows_at_once) {
      std::vector<at::Tensor> parts;
      std::optional<Autocast> autocast(std::in_place, device.type(), context.run.eval_precision);
      for (int64_t row = first; row < std::min(mine.end, first + rows_at_once); row += batch) {
        bar.Advance(batch);
        parts.push_back(
            method.model().forward(data.Rows(number, {row, std::min(mine.end, row + batch)})));
      }
      autocast.reset();
      kept.push_back(TextScore::Keep(
          set, *target, first, setup.target->scale().Apply(at::cat(parts).cpu().to(at::kDouble))));
    }
    const at::Tensor all = group.AllGather(at::cat(kept).to(device), rows).cpu();
    RequireNoOverflow(all, context.run.eval_precision);
    return all;
  }

  // Thresholds are chosen on held-out rows, which follow --eval_data, as that may be a test set.
  // Without any, they are chosen on the first labelled set.
  void Calibrate(const std::vector<at::Tensor>& kept) const {
    for (size_t i = options.val_fraction > 0 ? options.eval_data.size() : 0; i < kept.size(); ++i) {
      const at::Tensor records =
          TextScore::RecordsIn(setup.eval[i], *TargetOf(setup.eval[i]), kept[i]);
      if (records.size(0) > 0) return setup.target->Calibrate(records);
    }
  }

  // A file in --output_prediction_path that the user has changed is kept, and training goes on.
  void WritePredictions(const std::vector<TextScore>& scores, const fs::path& own_folder) const {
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
  std::vector<std::string> WriteEvaluation(const fs::path& folder, const Value& checkpoint,
                                           int64_t step, const std::vector<TextScore>& scores,
                                           bool is_best) const {
    const std::string tag = EvaluationTag(EpochOf(step, length.steps_per_epoch), step, scores);
    if (options.save_prediction || context.run.evaluate || !options.output_prediction_path.empty())
      WritePredictions(scores, folder / "predictions" / tag);
    if (context.run.evaluate) return {};
    const Snapshot saved = context.run.checkpoint_layout->read(checkpoint);
    if (is_best) SaveModel(folder / "best", saved.model);
    if (context.run.keep_checkpoints == 0) return {};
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

  const TaskContext context;
  const NliSetup setup;
  const NliOptions& options = setup.options;
  NliData data;
  const TextRecipe recipe;
  RunLength length;
  NliMethod method;
  bool best_is_of_other_sets = false;
};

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
    run->LoadPretrained();
  }
  Place(model, context.placement);  // It moves only now, so that every device gets the same draws.
  LogAttention(setup.config, context);
  if (ChoosesOwnBlocks(setup, context)) model.Fuse();
  const bool replays =
      context.may_replay() && !setup.config.is_baseline() && !options.gradient_checkpointing;
  if (replays) run->data.RoundShapes();

  Task task{.length = run->length,
            .batches = {run, &run->data},
            .objective = {run, &run->method},
            .optimizer = context.run.evaluate ? nullptr : run->method.MakeOptimizer(options),
            .evaluator = setup.eval.empty() ? nullptr : run,
            .recorder = run,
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
