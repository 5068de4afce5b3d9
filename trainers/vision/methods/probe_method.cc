#include "trainers/vision/methods/probe_method.h"

#include <torch/types.h>
#include <torch/utils.h>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/ops/plain/at_least_float.h"
#include "models/weights/state_dict.h"
#include "trainers/optim/sgd.h"
#include "trainers/targets/target.h"
#include "trainers/vision/image_method.h"

namespace lockstep {
namespace {

constexpr size_t kStatisticsPerHead = 3;

std::string HeadPrefix(const MethodContext& context) {
  return context.architecture.family->head + ".";
}

}  // namespace

ProbeMethod::ProbeMethod(const ProbeOptions& options, const MethodContext& context)
    : ImageMethod(context),
      options_(options),
      model_(context.architecture, context.norm, options.classes, options.lrs.size()) {
  context_.schedule.base =
      options.lrs[0] * (options.scales_lr ? context.global_batch_size / 256.0 : 1);
}

std::shared_ptr<Optimizer> ProbeMethod::MakeOptimizer() {
  model_.Freeze();
  std::vector<ParameterGroup> groups;
  for (size_t i = 0; i < options_.lrs.size(); ++i) {
    groups.push_back({model_.heads()[i]->parameters(), context_.weight_decay,
                      i == 0 ? 1 : options_.lrs[i] / options_.lrs[0]});
  }
  return std::make_shared<LrSweep>(groups, context_.momentum);
}

at::Tensor ProbeMethod::Score(const at::Tensor& features, const at::Tensor& labels) {
  std::vector<at::Tensor> rows;
  for (const auto& head : model_.heads()) {
    const at::Tensor logits = AtLeastFloat(head->forward(features));
    const at::Tensor loss = at::cross_entropy_loss(logits, labels, {}, at::Reduction::Sum);
    rows.push_back(at::cat({loss.view(1), CountTop1AndTop5(logits, labels)}));
  }
  return at::stack(rows);
}

Loss ProbeMethod::Forward(const Inputs& inputs, const StepValues& /*values*/) {
  at::Tensor features = inputs.views[0];
  if (!options_.takes_features) {
    const torch::NoGradGuard no_grad;
    features = backbone().Features(features);
  }
  const at::Tensor scores = Score(features, inputs.labels) / inputs.global_size;
  // x - x.detach() is zero but has x's gradient, so every head trains and the first one's loss is
  // logged.
  const at::Tensor losses = scores.select(1, 0);
  return {losses[0].detach() + (losses - losses.detach()).sum(), scores.flatten()};
}

Report ProbeMethod::Describe(const Progress& progress) {
  const std::vector<Meter>& statistics = progress.statistics;
  const auto percent = [](Meter share) { return Meter{100 * share.now, 100 * share.mean}; };
  Report report = AccuracyReport(progress, percent(statistics[1]), percent(statistics[2]), "");
  if (!sweeps()) return report;
  Value::List losses;
  for (size_t i = 0; i < statistics.size(); i += kStatisticsPerHead)
    losses.emplace_back(statistics[i].now);
  report.fields.emplace_back("sweep_losses", losses);
  return report;
}

double ProbeMethod::Validate(const at::Tensor& features, const at::Tensor& labels,
                             std::vector<Report>& reports) {
  const int64_t rows_at_once = std::max<int64_t>(1, kOutputsAtOnce / options_.classes);
  const std::vector<at::Tensor> some_labels = labels.split(rows_at_once);
  std::vector<at::Tensor> parts;
  for (const at::Tensor& some : features.split(rows_at_once))
    parts.push_back(Score(some, some_labels[parts.size()]));
  const at::Tensor sums = at::cat(
      {at::stack(parts).sum(0).flatten(), features.new_full({1}, features.size(0), at::kDouble)});
  context_.collectives.AllReduceSum(sums);
  const auto count = sums[-1].item<int64_t>();
  const at::Tensor means = (sums.slice(0, 0, -1) / count).view({-1, kStatisticsPerHead}).cpu();
  const auto add = [&](size_t head, const std::string& name) {
    const auto row = means.accessor<double, 2>()[head];
    reports.push_back({absl::StrFormat(" * Acc@1 %.3f Acc@5 %.3f", 100 * row[1], 100 * row[2]),
                       {{"name", name},
                        {"count", count},
                        {"top1", 100 * row[1]},
                        {"top5", 100 * row[2]},
                        {"loss", row[0]}}});
    if (!sweeps()) return;
    absl::StrAppend(&reports.back().line, name == "val" ? " (best: lr " : " (lr ",
                    options_.lrs[head], ")");
    reports.back().fields.emplace_back("lr", options_.lrs[head]);
  };
  for (size_t head = 0; sweeps() && head < options_.lrs.size(); ++head)
    add(head, absl::StrCat("val/lr=", options_.lrs[head]));
  best_head_ = means.select(1, 1).argmax().item<int64_t>();
  add(best_head_, "val");
  return 100 * means[best_head_][1].item<double>();
}

void ProbeMethod::LoadPretrained(const BackboneFile& pretrained) {
  is_pretrained_ = true;
  pretrained.LoadInto(backbone());
  if (!context_
           .trains) {  // With nothing to train, the file's own classifier is what the user means.
    for (const auto& head : model_.heads()) LoadMatching(*head, pretrained.classifier);
  }
  LogProgress(absl::StrCat("=> loaded pre-trained model '", pretrained.name, "'"));
}

void ProbeMethod::Save(Snapshot& snapshot) {
  if (const auto changed = model_.FirstChange()) {
    throw std::logic_error(*changed + " is changed in linear classifier training");
  }
  snapshot.model = StateDict(backbone());
  std::ranges::move(StateDict(*model_.heads()[best_head_], HeadPrefix(context_)),
                    std::back_inserter(snapshot.model));
  Value::List optimizers = snapshot.optimizer.AsList();
  snapshot.optimizer = optimizers[best_head_];

  if (!sweeps()) return;
  for (Value& optimizer : optimizers) {  // The format has their learning rates under "rates" alone.
    Value::List groups = optimizer.At("param_groups").AsList();
    groups[0].Set("lr", 0.0);
    optimizer.Set("param_groups", groups);
  }
  Value::List heads;
  for (const auto& head : model_.heads()) heads.emplace_back(StateDict(*head));
  snapshot.task.Set("sweep",
                    Value::Dict{{"rates", Value::List(options_.lrs.begin(), options_.lrs.end())},
                                {"best", best_head_},
                                {"heads", heads},
                                {"optimizers", optimizers}});
}

void ProbeMethod::Restore(const Snapshot& snapshot, Optimizer& optimizer) {
  const std::string prefix = HeadPrefix(context_);
  Value::Dict frozen = snapshot.model;
  std::erase_if(frozen,
                [&](const auto& entry) { return entry.first.AsString().starts_with(prefix); });
  LoadStateDict(backbone(), frozen);
  if (const auto changed = is_pretrained_ ? model_.FirstChange() : std::nullopt) {
    throw InputError(
        "its ", *changed,
        " is not that of --pretrained; choose another --output_dir, or drop one of the two");
  }
  model_.Freeze();
  if (!sweeps()) {
    LoadStateDict(*model_.heads()[0], WithoutPrefix(snapshot.model, prefix));
    return optimizer.Load(Value::List(1, snapshot.optimizer));
  }
  const Value& sweep = snapshot.task.At("sweep");
  const Value::List& heads = sweep.At("heads").AsList();
  best_head_ = sweep.At("best").AsInt();
  if (heads.size() != options_.lrs.size() || best_head_ < 0 || best_head_ >= std::ssize(heads)) {
    throw InputError("its sweep is damaged");
  }
  for (size_t i = 0; i < heads.size(); ++i) LoadStateDict(*model_.heads()[i], heads[i].AsDict());
  optimizer.Load(sweep.At("optimizers"));
}

MethodSpec ProbeSpec(const ProbeOptions& options) {
  return {
      .architecture = options.architecture,
      .views = ProbeViews(),
      .supervised = true,
      .norm = options.norm,
      .trains_backbone = false,
      .trains_batch_norm = false,
      .lr_at_256 = options.lrs.size() > 1 || options.scales_lr ? std::nullopt : std::optional(30.0),
      .make = [options](const MethodContext& context) {
        return std::make_shared<ProbeMethod>(options, context);
      }};
}

}  // namespace lockstep
