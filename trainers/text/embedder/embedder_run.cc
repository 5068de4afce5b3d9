#include "trainers/text/embedder/embedder_run.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/format_version.h"
#include "models/io/value.h"
#include "models/repository/repository.h"
#include "models/text/sentence_folder.h"
#include "models/weights/state_dict.h"
#include "trainers/engine/evaluator.h"
#include "trainers/engine/task.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/history.h"
#include "trainers/run/report/measures.h"
#include "trainers/run/report/outcome.h"
#include "trainers/text/embedder/embedder_options.h"
#include "trainers/text/embedder/embedder_setup.h"
#include "trainers/text/embedder/scored_set.h"

namespace lockstep {
namespace {

// Returns the sizes that are trained and scored, the largest first.
std::vector<int64_t> DimensionsOf(const EmbedderSetup& setup, int64_t whole) {
  const std::vector<int64_t>& given = setup.options.matryoshka_dims;
  std::set<int64_t> all(given.begin(), given.end());
  all.insert({whole, setup.model.steps.truncate_dim.value_or(whole)});
  if (*all.rbegin() > whole)
    throw InputError("--matryoshka_dims has ", *all.rbegin(),
                     ", and this model's embeddings have only ", whole, " values");
  return {all.rbegin(), all.rend()};
}

std::string MeasureFor(const EmbedderSetup& setup) {
  const std::string& given = setup.options.best_by;
  if (given.empty())
    return !setup.eval.empty() && setup.eval[0].is_similarity() ? "spearman" : "ndcg";
  const bool is_similarity = given == "spearman";
  if (std::ranges::count(setup.eval, is_similarity, &ScoredSet::is_similarity) > 0) return given;
  throw InputError("--best_by=", given, " needs a validation set ",
                   is_similarity ? "of" : "that is not of",
                   " scored pairs; give one in --eval_data, or drop the flag");
}

}  // namespace

EmbedderRun::EmbedderRun(const EmbedderOptions& options, const TaskContext& task_context)
    : context(task_context),
      setup(context, options),
      model(setup.config, setup.model.steps),
      scorer{setup, model, context, DimensionsOf(setup, model.dimension())},
      batch_size(context.run.global_batch_size.value()) {
  if (options.patience > 0 && setup.eval.empty())
    throw InputError("--patience needs a validation set; give --eval_data");
  Select({.best_by = MeasureFor(setup), .prefers_later = true, .patience = options.patience});
}

// A model's merit is the sum of the chosen score over the sets that have that score.
Evaluation EmbedderRun::Evaluate(int64_t step) {
  const std::string& best_by = selection().best_by;
  Evaluation evaluation;
  double total = 0;
  for (const ScoredSet& set : setup.eval) {
    auto [report, neighbours] = scorer.Score(set);
    const double score = Value(report.fields).Or(best_by, 0.0).AsNumber();
    total += std::isfinite(score) ? score : kLeastMerit;
    report.fields.emplace_back("best_by", best_by);
    evaluation.reports.push_back(std::move(report));
    evaluation.examples += neighbours;
  }
  if (context.run.evaluate) return evaluation;

  evaluation.is_best = TakeIfBest(total, step);
  evaluation.examples = OfBestModel(evaluation, step);
  if (!evaluation.is_best) return evaluation;
  // It runs beside training, so it takes the tensors from the checkpoint.
  evaluation.write_files = [this](const std::filesystem::path& folder, const Value& checkpoint) {
    setup.model.Save(folder / "best", context.run.checkpoint_layout->read(checkpoint).model);
    return std::vector<std::string>();
  };
  return evaluation;
}

Evaluation EmbedderRun::Test(const std::filesystem::path& best) {
  if (!best.empty())
    model.LoadPretrained(SentenceFolder::Open(FoundModel(best, {})).encoder.tensors);
  context.rank.group.Broadcast(model.parameters());
  Evaluation evaluation;
  for (const ScoredSet& set : setup.test) {
    const auto [report, neighbours] = scorer.Score(set);
    evaluation.reports.push_back(report);
    evaluation.examples += neighbours;
  }
  return evaluation;
}

ModelUse EmbedderRun::Use() const {
  return {.best = "best",
          .last = "final",
          .before = "search",
          .after = "CORPUS QUERIES hits.csv",
          .compares_with_start = true,
          .compared_by = ""};
}

void EmbedderRun::WriteAtStart(const std::filesystem::path& folder, const Value::Dict& /*flags*/) {
  if (best_is_of_other_sets_ && std::filesystem::exists(folder / "best"))
    LogJobWarning("the best model for the old sets is kept in " +
                  SetAside(folder, "best").string());
}

void EmbedderRun::WriteAtEnd(const std::filesystem::path& folder) {
  setup.model.Save(folder / "final", StateDict(model));
}

Snapshot EmbedderRun::Save(Value optimizer_state) {
  Snapshot snapshot{.model = StateDict(model),
                    .optimizer = std::move(optimizer_state),
                    .task = Value::Dict{{"global_batch_size", batch_size},
                                        {"data_fingerprint", setup.train_fingerprint},
                                        {"eval_fingerprint", ScoredOn()},
                                        {"best_total", best_score_}}};
  SavePatience(snapshot.task);
  return snapshot;
}

void EmbedderRun::Restore(const Snapshot& saved) {
  if (saved.task.IsNone())
    throw InputError(
        "it has no '", kRunStateKey,
        "', so embedder did not write it; to start from a model, name its folder in --model");
  LoadStateDict(model, saved.model);
  if (context.run.evaluate) return;

  const int64_t asked =
      std::exchange(batch_size, std::max<int64_t>(1, saved.task.At("global_batch_size").AsInt()));
  if (asked != batch_size)
    LogJobWarning(absl::StrCat("the run keeps its global batch of ", batch_size,
                               ", though the flags give ", asked));
  if (saved.task.At("data_fingerprint").AsString() != setup.train_fingerprint) {
    if (context.run.demo)
      throw InputError(
          "no data is named, and the checkpoint is not from the demo; is a shell variable unset?");
    LogJobWarning("the training rows are not those that the checkpoint was made with");
  }

  if (saved.task.At("eval_fingerprint").AsString() == ScoredOn()) {
    best_score_ = saved.task.At("best_total").AsNumber();
    RestorePatience(saved.task);
  } else if (!setup.eval.empty()) {
    best_is_of_other_sets_ = true;
    LogJobWarning("the evaluation sets or --best_by have changed, so best/ will be chosen afresh");
  }
}

}  // namespace lockstep
