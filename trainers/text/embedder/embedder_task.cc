#include "trainers/text/embedder/embedder_task.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "models/layers/placement.h"
#include "models/text/text_network.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/optimizer.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/text/embedder/embedder_data.h"
#include "trainers/text/embedder/embedder_method.h"
#include "trainers/text/embedder/embedder_run.h"
#include "trainers/text/embedder/embedder_setup.h"
#include "trainers/text/placed_model.h"
#include "trainers/text/predict/batch_scorer.h"

namespace lockstep {
namespace {

EmbedderLoss LossFor(const EmbedderRun& run, const EmbedderData& data) {
  using enum EmbedderLoss::Kind;
  const EmbedderOptions& options = run.setup.options;
  const bool is_scored = run.setup.train[0].kind == RowKind::kScored;
  const int64_t most_kept = std::max(kTokensOnGpu, data.mini_batch_tokens());
  const EmbedderLoss loss{
      .kind = !is_scored              ? kRanking
              : options.scores_by_mse ? kCosineMse
                                      : kCosent,
      .scale = options.scale,
      .dimensions = run.scorer.dimensions,
      .caches_gradients = options.cache_gradients.value_or(data.usual_tokens() > most_kept)};

  LogProgress(absl::StrCat(
      "=> an epoch has ", data.rows_per_epoch(), " rows, in batches of ", run.batch_size, "; ",
      loss.kind == kRanking  ? "each anchor picks its positive from the whole batch"
      : loss.kind == kCosent ? "the cosines learn the order of the scores, by CoSENT"
                             : "the cosines learn the scores"));
  if (loss.caches_gradients)
    LogProgress(absl::StrCat("=> gradients are cached, so that a rank holds about ",
                             data.mini_batch_tokens(), " of its ", data.usual_tokens(),
                             " tokens at a time"));
  return loss;
}

void AddTraining(const std::shared_ptr<EmbedderRun>& run, const std::shared_ptr<EmbedderData>& data,
                 Task& task) {
  constexpr int64_t kUsualEvaluations = 10, kFewestUpdatesApart = 20, kMostUpdatesApart = 1000;
  const EmbedderSetup& setup = run->setup;
  const EmbedderOptions& options = setup.options;
  const int64_t steps_per_epoch = data->steps_per_epoch();
  const TextRecipe recipe =
      ChooseEmbedderRecipe(options.choices, steps_per_epoch, setup.config.hidden_size);
  const EmbedderLoss loss = LossFor(*run, *data);
  for (const std::string& reason : recipe.reasons) LogProgress("=> " + reason);
  if (setup.eval.empty())
    LogJobWarning(
        "nothing is scored, so the model may end worse than it began; give --eval_data a set of "
        "pairs");

  run->total_steps = recipe.total_steps;
  run->eval_frequency = options.eval_frequency.value_or(
      std::clamp((recipe.total_steps + kUsualEvaluations - 1) / kUsualEvaluations,
                 kFewestUpdatesApart, kMostUpdatesApart));
  task.length = {
      .steps_per_epoch = steps_per_epoch,
      .total_steps = recipe.total_steps,
      .epochs_per_checkpoint = (kFewestUpdatesApart + steps_per_epoch - 1) / steps_per_epoch};
  task.batches = data;
  task.objective =
      std::make_shared<EmbedderMethod>(run->model, loss, recipe, run->context.rank.group);
  task.optimizer =
      std::make_shared<AdamW>(ExemptVectors(run->model.parameters(), options.weight_decay),
                              /*epsilon=*/1e-8, AdamW::Form::kTorch);
  if (run->context.shards_optimizer()) task.optimizer->Shard(run->context.rank.group);
  task.max_grad_norm = options.max_grad_norm;
  task.is_replayed = run->context.may_replay() && !loss.caches_gradients;
  if (task.is_replayed) data->RoundShapes();
  if (!setup.test.empty()) task.test = std::bind_front(&EmbedderRun::Test, run);

  task.resolved_options = {{"global_batch_size", run->batch_size},
                           {"cache_gradients", loss.caches_gradients},
                           {"warmup_steps", recipe.warmup_steps},
                           {"eval_frequency", run->eval_frequency}};
  task.adopted_options = {{"learning_rate", recipe.learning_rate}, {"epochs", recipe.epochs}};
  task.data_summary = Value::Dict{{"rows_per_epoch", data->rows_per_epoch()},
                                  {"fingerprint", setup.train_fingerprint}};
}

}  // namespace

const CheckpointLayout kEmbedderLayout{
    [](const Snapshot& snapshot) { return kPlainLayout.write(snapshot); },
    [](const Value& content) { return kPlainLayout.read(content); },
    /*saves_next_lr=*/true, "model"};

Task MakeEmbedderTask(EmbedderOptions options, const TaskContext& context,
                      const Checkpoint* resume) {
  if (resume != nullptr && resume->state()) options.choices.TakeFrom(resume->state()->Flags());
  const auto run = std::make_shared<EmbedderRun>(options, context);
  const EmbedderSetup& setup = run->setup;
  if (resume != nullptr) {
    Place(run->model, context.placement);  // The checkpoint may be in float64.
    resume->Use([&](const Snapshot& saved) { run->Restore(saved); });
  } else if (context.run.demo) {
    run->model.Initialize();
  } else {
    WhileUsing("the weights of " + setup.model.encoder.name,
               [&] { run->model.LoadPretrained(setup.model.encoder.tensors); });
  }

  const auto data = context.run.evaluate ? nullptr
                                         : std::make_shared<EmbedderData>(
                                               setup, run->batch_size, context.seed, context.rank);
  const int64_t tokens =
      data ? std::min(data->usual_tokens(), data->mini_batch_tokens()) : kTokensOnGpu;
  PlaceForTraining(run->model, tokens / kTypicalLength, context);

  Task task{.evaluator = setup.eval.empty() ? nullptr : run,
            .recorder = run,
            .evaluates_start = true,
            .drops_previous_at_end = true,
            .order_of_use = run->model.ParametersInOrderOfUse()};
  if (context.run.evaluate) {
    task.objective = std::make_shared<EmbedderMethod>(run->model, EmbedderLoss(), TextRecipe(),
                                                      context.rank.group);
    return task;
  }
  AddTraining(run, data, task);
  if (resume != nullptr)
    resume->Use([&](const Snapshot& saved) { task.optimizer->Load(saved.optimizer); });
  return task;
}

}  // namespace lockstep
