#include "trainers/text/text_scorer.h"

#include <torch/utils.h>

#include <numeric>
#include <span>
#include <vector>

#include "distributed/base/progress_bar.h"
#include "distributed/base/share.h"
#include "distributed/process_group.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/text_classifier.h"
#include "trainers/data/text/pairs.h"
#include "trainers/engine/eval_mode.h"
#include "trainers/engine/precision.h"
#include "trainers/heads/head_start.h"
#include "trainers/heads/linear_fit.h"
#include "trainers/targets/target.h"
#include "trainers/text/text_score.h"

namespace lockstep {

at::Tensor TextScorer::Run(Pass pass, const Sequences& sequences, int64_t columns,
                           ProgressBar& bar) const {
  const c10::Device device = context_.placement.device;
  const EvalMode mode(context_.run.eval_precision);
  const EvalMode::Scope scope(mode, device);
  const size_t batch = setup_.options.per_gpu_eval_batch_size;
  std::vector<at::Tensor> parts;
  for (size_t first = 0; first < sequences.size(); first += batch) {
    const Sequences some(sequences.begin() + first,
                         sequences.begin() + std::min(first + batch, sequences.size()));
    parts.push_back((model_.*pass)(PackedBatch(some, setup_.config, device)));
    bar.Advance(std::ssize(some));
  }
  return parts.empty() ? at::empty({0, columns}, at::kDouble)
                       : at::cat(parts).cpu().to(at::kDouble);
}

at::Tensor TextScorer::Gather(const PairSet& set, std::span<const int64_t> rows,
                              const Keep& keep) const {
  ProcessGroup& group = context_.rank.group;
  const int64_t outputs = std::ssize(setup_.target->Outputs()),
                batch = setup_.options.per_gpu_eval_batch_size;
  const int64_t rows_at_once = std::max<int64_t>(1, kOutputsAtOnce / outputs / batch) * batch;
  const Share mine = group.ShareOf(std::ssize(rows));

  std::vector<at::Tensor> kept = {keep({}, at::empty({0, outputs}, at::kDouble))};
  ProgressBar bar("evaluating", mine.size());
  for (int64_t first = mine.begin; first < mine.end; first += rows_at_once) {
    const auto some = rows.subspan(first, std::min(rows_at_once, mine.end - first));
    Sequences sequences;
    for (const int64_t row : some) sequences.push_back(data_.TokensOf(set, row));
    kept.push_back(keep(some, Run(&TextClassifier::forward, sequences, outputs, bar)));
  }

  const at::Tensor all =
      group.AllGather(at::cat(kept).to(context_.placement.device), std::ssize(rows)).cpu();
  RequireNoOverflow(all, context_.run.eval_precision);
  return all;
}

void TextScorer::FitHead() const {
  const std::vector<int64_t> labelled = data_.EpochRows();
  const LinearModel head{model_.ClassifierTensor("weight"), model_.ClassifierTensor("bias")};
  const auto features_of = [&](const std::vector<int64_t>& rows) {
    Sequences sequences;
    for (const int64_t row : rows) sequences.push_back(data_.TokensOf(labelled[row]));
    ProgressBar bar("embedding texts", std::ssize(rows));
    return Run(&TextClassifier::Features, sequences, head.weight.size(1), bar);
  };
  const auto label_of = [&](int64_t row) { return data_.LabelOf(labelled[row]); };
  lockstep::FitHead(*setup_.target, {std::ssize(labelled), label_of, features_of}, head,
                    context_.rank.group);
}

TextScore TextScorer::Score(const PairSet& set, Fits fits) const {
  const std::shared_ptr<Target> target =
      set.two_way ? setup_.head.MakeTarget(/*two_way=*/true) : setup_.target;
  const Keep keep = [&](std::span<const int64_t> rows, const at::Tensor& outputs) {
    return TextScore::Keep(set, *target, rows, target->scale().Apply(outputs));
  };
  std::vector<int64_t> all(set.rows.size());
  std::iota(all.begin(), all.end(), 0);

  at::Tensor kept;
  if (fits == Fits::kTemperatureAndThresholds) {
    const std::vector<int64_t> labelled = LabelledRows(set);
    std::vector<int64_t> rows = RowsToCalibrateOn(*target, std::ssize(labelled));
    for (int64_t& row : rows) row = labelled[row];
    const at::Tensor outputs =
        Gather(set, rows, [](auto /*rows*/, const at::Tensor& same) { return same; });
    target->FitTemperature(outputs, TextScore::LabelsOf(set, *target, rows));
    if (rows == all) kept = keep(all, outputs);
  }
  if (!kept.defined()) kept = Gather(set, all, keep);
  if (fits != Fits::kNothing) target->FitThresholds(TextScore::RecordsIn(set, *target, kept));
  return {set, target, kept, data_.Truncated(set)};
}

}  // namespace lockstep
