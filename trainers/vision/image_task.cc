#include "trainers/vision/image_task.h"

#include <torch/types.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"
#include "models/io/atomic_file.h"
#include "models/ops/trials/choice.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "trainers/data/image/codecs/stored_pixels.h"
#include "trainers/engine/workload.h"
#include "trainers/run/history.h"
#include "trainers/run/run_plan.h"
#include "trainers/targets/saved_task.h"
#include "trainers/vision/image_setup.h"
#include "trainers/vision/shared_listing.h"

namespace lockstep {
namespace {

// Also chooses the kernels, for which it communicates.
NormOptions PlanNorms(const ImageSetup& setup) {
  const RunOptions& run = setup.context.run;
  const MethodSpec& method = setup.method;
  const int64_t ranks = setup.group.size();
  const int64_t images =
      method.views_per_pass *
      std::max<int64_t>(1, setup.layout.global_batch_size / ranks / method.micro_batches);
  Workload workload = WorkloadOf(setup.context);
  workload.pixels = {images, setup.image_size().height, setup.image_size().width, 3};
  workload.blocks = BlockCallsOf(setup.architecture, images, setup.image_size());
  if (workload.blocks && (run.evaluate || !method.trains_backbone)) workload.blocks->ForwardOnly();
  if (method.dino_classes > 0)
    workload.dino_loss = {images / method.views_per_pass, std::ssize(method.views),
                          method.dino_classes};
  if (method.norm == NormKind::kBatch) {
    const bool trains = setup.trains_batch_norm();
    NormCall like{.groups = std::max<int64_t>(1, setup.layout.bn_groups / ranks),
                  .relu = true,
                  .training = trains,
                  .backward = trains,
                  .synchronized = trains && setup.layout.bn_groups < ranks};
    NormCall in_backbone = like;
    if (setup.options.freeze_bn.value)
      in_backbone = {.relu = true, .training = false, .backward = false};
    if (setup.architecture.family->has_batch_norm)
      workload.norms = setup.architecture.family->norm_calls(setup.architecture, images,
                                                             setup.image_size(), in_backbone);
    for (const NormCall& norm : method.head_norms) {
      like.shape = {images, norm.shape[0]};
      like.relu = norm.relu;
      workload.norms.push_back(like);
    }
  }
  return {method.norm, setup.layout.bn_groups, &setup.group,
          ChooseKernels(workload, run.kernels, run.deterministic, &setup.group)};
}

void LogSetup(const ImageSetup& setup) {
  for (const auto& warnings : {setup.warnings, setup.layout.warnings}) {
    for (const std::string& warning : warnings) LogJobWarning(warning);
  }
  for (const std::string& reading : setup.data.readings) LogProgress("=> " + reading);
  const ImageSource& train = *setup.data.train;
  LogProgress(absl::StrCat(
      "=> ", train.size(), " training images",
      train.classes().empty()   ? " without labels"
      : setup.classes().empty() ? " with a number each"
                                : absl::StrCat(" in ", setup.classes().size(), " classes"),
      setup.data.val ? absl::StrCat(", ", setup.data.val->size(), " for validation") : "",
      setup.data.test ? absl::StrCat(", ", setup.data.test->size(), " for the test") : "",
      setup.data.bank ? absl::StrCat(", ", setup.data.bank->size(), " in the kNN bank") : ""));
  const int64_t unlabelled = std::ranges::count_if(SamplesIn({0, train.size()}),
                                                   [&](int64_t i) { return train.label(i) < 0; });
  if (!train.classes().empty() && unlabelled > 0)
    LogProgress(absl::StrCat("=> ", unlabelled,
                             " of them have no label; they train, and kNN leaves them out"));
  LogProgress(absl::StrCat(
      "=> creating model '", setup.method.name, "' for ", setup.image_size().Text(),
      " pixels; global batch ", setup.layout.global_batch_size,
      setup.layout_is_saved ? " (the checkpoint's), " : ", ",
      setup.group.ShareOf(setup.layout.global_batch_size).size(), " per rank",
      setup.trains_batch_norm() ? absl::StrCat(", --bn_groups=", setup.layout.bn_groups) : ""));
}

class ImageBatches final : public BatchSource {
 public:
  ImageBatches(std::shared_ptr<ImageSetup> setup, std::shared_ptr<ImageMethod> method)
      : setup_(std::move(setup)), method_(std::move(method)) {}

  void Start(int64_t begin, int64_t end) override {
    const TaskContext& context = setup_->context;
    ImageLoaderOptions options{.views = setup_->method.views,
                               .seed = context.seed,
                               .workers = setup_->workers,
                               .replaces_bad_images = true,
                               .on_thread_start = context.rank.on_thread_start};
    loader_.emplace(*setup_->train_pixels, StagedFor(context.placement.device, options),
                    Steps(setup_->MakeSampler(), begin, end));
    step_ = begin;
  }

  Batch Next() override {
    const ImageBatch batch = loader_->Next().value();
    return {
        .upload = [this, batch, step = step_++] { return Split(Upload(batch, step)); },
        .has_bad_samples = !batch.bad.empty(),
        .report_bad_samples = [this, bad = batch.bad] { setup_->ReportBadTrainingImages(bad); }};
  }

 private:
  Inputs Upload(const ImageBatch& batch, int64_t step) const {
    const c10::Device device = setup_->context.placement.device;
    const BatchShare& share = batch.share;
    return {share.global_size, ViewsOf(batch, device),
            setup_->target
                ? lockstep::Upload(LabelsFor(*setup_->target, *setup_->data.train, share.samples),
                                   device)
                : at::Tensor(),
            method_->Indices(step, share.global_size)};
  }

  std::vector<Inputs> Split(const Inputs& whole) const {
    const int parts = setup_->method.micro_batches;
    std::vector<Inputs> micro_batches(parts, whole);
    for (int part = 0; part < parts && parts > 1; ++part) {
      const Share share = ShareOf(whole.views[0].size(0), part, parts);
      for (at::Tensor& view : micro_batches[part].views)
        view = view.slice(0, share.begin, share.end);
      if (whole.labels.defined())
        micro_batches[part].labels = whole.labels.slice(0, share.begin, share.end);
    }
    return micro_batches;
  }

  std::shared_ptr<ImageSetup> setup_;
  std::shared_ptr<ImageMethod> method_;
  std::optional<ImageLoader> loader_;
  int64_t step_ = 0;
};

// Scores the method and saves it. One class has both roles, as a checkpoint holds the best score.
class ImageResults final : public Evaluator, public Recorder {
 public:
  ImageResults(std::shared_ptr<ImageSetup> setup, std::shared_ptr<ImageMethod> method,
               ImageScorer score, RunLength length)
      : setup_(std::move(setup)),
        method_(std::move(method)),
        score_(std::move(score)),
        length_(length),
        keeps_best_(setup_->method.keeps_best || (setup_->improves_weights() && setup_->data.val)) {
    Select(setup_->method.selection);
    if (!val_fingerprint_.empty()) val_fingerprint_ += selection().best_by;
  }

  bool IsDue(int64_t step) const override {
    return step % (length_.steps_per_epoch * setup_->options.eval_freq) == 0 ||
           step == length_.total_steps ||
           (setup_->improves_weights() && step == length_.steps_per_epoch);
  }

  Evaluation Evaluate(int64_t step) override {
    const ImageScore score = score_(*method_);
    if (score.reports.empty()) return {};
    Evaluation evaluation{.reports = score.reports, .examples = score.examples};
    for (Report& report : evaluation.reports) {
      if (score.unreadable == 0) break;
      absl::StrAppend(&report.line, " (unreadable images left out: ", score.unreadable, ")");
      report.fields.emplace_back("unreadable", score.unreadable);
    }
    // It is compared in float32, as it is saved, so that a resumed run decides the same.
    evaluation.is_best = keeps_best_ && TakeIfBest(static_cast<float>(score.value), step);
    if (evaluation.is_best) evaluation.checkpoint_copies = {kBestCheckpointFile};
    if (setup_->improves_weights() && !setup_->context.run.evaluate)
      CompareWithStart(step, score.value);
    if (setup_->method.supervised) evaluation.examples = OfBestModel(evaluation, step);
    return evaluation;
  }

  Snapshot Save(Value optimizer_state) override {
    Snapshot snapshot{
        .optimizer = std::move(optimizer_state),
        .arch = setup_->method.name,
        .best_score = keeps_best_ ? std::optional(best_score_) : std::nullopt,
        .task = Value::Dict{{"global_batch_size", setup_->layout.global_batch_size},
                            {"bn_groups", setup_->layout.bn_groups},
                            {"image_size", setup_->image_size().Stored()},
                            {"data_fingerprint", setup_->fingerprint},
                            {"architecture", StoreArchitecture(setup_->architecture)}}};
    snapshot.task.Set("val_fingerprint", val_fingerprint_);
    SavePatience(snapshot.task);
    if (start_top1_) snapshot.task.Set("start_score", *start_top1_);
    if (const std::shared_ptr<Target>& target = setup_->target) {
      SavedTask saved{target->scheme(),
                      Value::Dict{{"label_column", setup_->options.data.list.label_column}}};
      saved.scheme.classes.clear();  // They are stored apart, as they need not be UTF-8.
      StoreClassNames(setup_->output_names, snapshot.task);
      for (const auto& [key, value] : saved.Entries()) snapshot.task.Set(key.AsString(), value);
      target->scale().StoreIn(snapshot.task);
    }
    method_->Save(snapshot);
    return snapshot;
  }

  void Restore(const Snapshot& snapshot, Optimizer& optimizer) {
    method_->Restore(snapshot, optimizer);
    const std::string& name = setup_->method.name;
    if (snapshot.task.IsNone() && !snapshot.arch.empty() && snapshot.arch != name) {
      LogJobWarning(
          absl::StrCat("the checkpoint is of ", snapshot.arch, ", and continues as ", name));
    }
    if (const Value* start = snapshot.task.Find("start_score")) start_top1_ = start->AsNumber();
    const std::string scored_on = snapshot.task.Or("val_fingerprint", "").AsString();
    if (val_fingerprint_.empty()) val_fingerprint_ = scored_on;
    best_is_of_other_images_ = keeps_best_ && !scored_on.empty() && scored_on != val_fingerprint_ &&
                               !setup_->context.run.evaluate;
    if (best_is_of_other_images_) {
      LogJobWarning(
          "the validation images, their labels or --best_by have changed, so the best model will "
          "be chosen afresh");
    } else if (snapshot.best_score) {
      best_score_ = static_cast<float>(*snapshot.best_score);
      RestorePatience(snapshot.task);
    }
  }

  std::vector<std::string> EpochCopies(int64_t epoch) const override {
    if (!method_->KeepsEpoch(epoch)) return {};
    return {absl::StrFormat("checkpoint_%04d.pth.tar", epoch)};
  }

  ModelUse Use() const override {
    const bool classifies = setup_->method.supervised;
    return {kBestCheckpointFile,
            kLatestCheckpointFile,
            classifies ? "predict" : "finetune --pretrained",
            classifies ? "IMAGES predictions.csv" : "LABELLED_IMAGES",
            setup_->improves_weights(),
            classifies && setup_->data.val_is_test,
            setup_->method.loss_range,
            length_.total_steps};
  }

  Copies OtherCopies() const override { return {.checkpoints = keeps_best_ ? 1 : 0}; }

  void WriteAtStart(const std::filesystem::path& folder, const Value::Dict& /*options*/) override {
    if (best_is_of_other_images_ && std::filesystem::exists(folder / kBestCheckpointFile))
      LogJobWarning("the best model for the old images is kept in " +
                    SetAside(folder, kBestCheckpointFile).string());
    setup_->bad_images.WriteTo(folder);
    if (!setup_->listing.empty()) WriteAtomically(folder / kListingFile, setup_->listing);
  }

 private:
  void CompareWithStart(int64_t step, double top1) {
    if (step == 0) start_top1_ = top1;
    const bool below = start_top1_ && top1 < *start_top1_;
    if (std::exchange(is_below_start_, below) || !below) return;
    LogJobWarning(
        absl::StrFormat("kNN top-1 has fallen to %.2f%%, below the starting weights' %.2f%%. %s "
                        "keeps the best so far. Try a lower --lr%s",
                        top1, *start_top1_, kBestCheckpointFile,
                        setup_->options.head_only_steps > 0
                            ? ""
                            : ", --freeze_bn and --head_only_steps, or the adapt trainer"));
  }

  std::shared_ptr<ImageSetup> setup_;
  std::shared_ptr<ImageMethod> method_;
  ImageScorer score_;
  RunLength length_;
  bool keeps_best_;
  std::string val_fingerprint_ = setup_->val_fingerprint;  // It also has --best_by.
  bool best_is_of_other_images_ = false;
  std::optional<double> start_top1_;
  bool is_below_start_ = false;
};

}  // namespace

Task MakeImageTask(const std::shared_ptr<ImageSetup>& setup, const Checkpoint* resume,
                   ImageScorer score) {
  const TaskContext& context = setup->context;
  const ImageOptions& options = setup->options;
  const ImageData& data = setup->data;
  const int64_t epoch = std::max<int64_t>(1, setup->MakeSampler().steps_per_epoch());
  const RunLength length{epoch, options.schedule.epochs * epoch, options.start_epoch * epoch};
  LogSetup(*setup);
  const std::shared_ptr<ImageMethod> method = setup->method.make(
      {setup->group, setup->architecture, PlanNorms(*setup), context.placement.device, context.seed,
       options.schedule, options.momentum, options.weight_decay, setup->layout.global_batch_size,
       epoch, data.train->size(), !context.run.evaluate,
       setup->teacher ? &*setup->teacher : nullptr});
  Place(method->model(), context.placement);
  if (setup->pretrained) {
    method->LoadPretrained(*setup->pretrained);
    setup->pretrained->Announce(method->backbone().architecture());
  }
  const std::shared_ptr<Optimizer> optimizer = method->MakeOptimizer();
  if (context.shards_optimizer()) optimizer->Shard(context.rank.group);
  if (options.head_only_steps > 0) {
    const Backbone& backbone = method->trained_backbone();
    optimizer->Delay(backbone.parameters(), options.head_only_steps);
    if (backbone.head() != nullptr) optimizer->Delay(backbone.head()->parameters(), 0);
  }
  const auto results = std::make_shared<ImageResults>(setup, method, std::move(score), length);
  if (resume != nullptr)
    resume->Use([&](const Snapshot& saved) { results->Restore(saved, *optimizer); });
  const bool scores =
      (data.val || !setup->method.supervised) && (options.eval_freq > 0 || context.run.evaluate);
  const std::vector<std::string>& classes = setup->classes();
  Value::Dict adopted = StorePixels(setup->options.data.pixels);
  adopted.emplace_back("freeze_bn", setup->options.freeze_bn.value);
  adopted.emplace_back("image_size", setup->image_size().Stored());
  return {.length = length,
          .batches = std::make_shared<ImageBatches>(setup, method),
          .objective = method,
          .optimizer = optimizer,
          .evaluator = scores ? results : nullptr,
          .recorder = results,
          .max_grad_norm = setup->method.max_tensor_grad_norm,
          .clips_each_tensor = setup->method.max_tensor_grad_norm > 0,
          .is_replayed = context.may_replay() && !setup->architecture.recompute,
          .order_of_use = method->model().parameters(),
          .resolved_options = {{"global_batch_size", setup->layout.global_batch_size},
                               {"bn_groups", setup->layout.bn_groups}},
          .adopted_options = adopted,
          .data_summary = Value::Dict{{"train_images", data.train->size()},
                                      {"val_images", data.val ? data.val->size() : 0},
                                      {"classes", Value::List(classes.begin(), classes.end())},
                                      {"fingerprint", setup->fingerprint}}};
}

}  // namespace lockstep
