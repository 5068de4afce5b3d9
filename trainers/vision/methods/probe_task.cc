#include "trainers/vision/methods/probe_task.h"

#include <torch/types.h>

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/vision/check_data.h"
#include "trainers/vision/classifier_setup.h"
#include "trainers/vision/eval/knn.h"
#include "trainers/vision/methods/probe_method.h"
#include "trainers/vision/scored_images.h"

namespace lockstep {
namespace {

// The backbone never changes, so the validation set is embedded only once.
struct Scorer {
  ImageScore operator()(ImageMethod& method) {
    if (!val) {
      val.emplace(*setup, method.backbone(), *setup->data.val, *setup->data.val);
      const FeatureSet mine{*setup->data.val, val->samples, val->features};
      if (setup->group.rank() == 0) neighbours = ShowNeighbours(mine, mine);
    }
    auto& probe = dynamic_cast<ProbeMethod&>(method);
    ImageScore score{.unreadable = std::ssize(val->unreadable)};
    score.value = probe.Validate(val->features,
                                 LabelsOf(*setup->data.val, val->samples, val->features.device()),
                                 score.reports);
    score.examples =
        val->Score([&](const at::Tensor& features) { return probe.BestLogits(features); },
                   /*fits_thresholds=*/false)
            .second +
        neighbours;
    return score;
  }

  std::shared_ptr<ImageSetup> setup;
  std::optional<ScoredImages> val;
  Html neighbours;
};

// Its batches have one view, which holds the features of the unaugmented images.
class FeatureBatches final : public BatchSource {
 public:
  FeatureBatches(std::shared_ptr<ImageSetup> setup, Backbone& backbone)
      : setup_(std::move(setup)), backbone_(backbone) {}

  void Start(int64_t begin, int64_t end) override {
    if (begin >= end) return;
    const ImageSource& train = *setup_->data.train;
    LogProgress("=> embedding the training images");
    std::vector<BadImage> found;
    const at::Tensor mine = setup_->MakeEmbedder(backbone_).Embed(
        train, SamplesIn(setup_->group.ShareOf(train.size())), found);
    features_ = mine.new_empty({train.size(), mine.size(1)});
    // Gathering needs room for copies, and the whole may take most of a GPU.
    constexpr int64_t kColumnsAtOnce = 48;
    for (int64_t first = 0; first < mine.size(1); first += kColumnsAtOnce) {
      features_.slice(1, first, first + kColumnsAtOnce)
          .copy_(
              setup_->group.AllGather(mine.slice(1, first, first + kColumnsAtOnce), train.size()));
    }
    bad_ = setup_->ReportBadTrainingImages(found);
    shares_ = Steps(setup_->MakeSampler(), begin, end);
  }

  Batch Next() override {
    BatchShare share = shares_().value();
    for (int64_t& sample : share.samples) {
      if (!bad_.contains(sample)) continue;
      const auto other =
          ReplacementFor(sample, setup_->context.seed, share.epoch, features_.size(0),
                         [&](int64_t each) { return !bad_.contains(each); });
      if (!other) throw InputError("hardly any training image can be read; see ", kBadImagesFile);
      sample = *other;
    }
    return {[this, share] {
      const c10::Device device = features_.device();
      return std::vector{Inputs{share.global_size,
                                {features_.index_select(0, Upload(share.samples, device))},
                                LabelsOf(*setup_->data.train, share.samples, device)}};
    }};
  }

 private:
  std::shared_ptr<ImageSetup> setup_;
  Backbone& backbone_;
  std::set<int64_t> bad_;
  at::Tensor features_;
  ImageLoader::Batches shares_;
};

std::vector<double> SavedSweep(const Snapshot& snapshot) {
  std::vector<double> rates;
  if (const Value* sweep = snapshot.task.Find("sweep")) {
    for (const Value& lr : sweep->At("rates").AsList()) rates.push_back(lr.AsNumber());
  }
  return rates;
}

// Returns the sweep with which a checkpoint continues. An evaluation takes only its best head,
// unless it names the learning rates.
std::vector<double> ResumedSweep(const ProbeRequest& request, const std::vector<double>& saved,
                                 bool evaluate) {
  const std::vector<double>& asked = request.sweep;
  if (!asked.empty() && asked != saved && asked.size() + saved.size() > 1) {
    throw InputError("the checkpoint was made with ",
                     saved.empty() ? "no --lr_sweep" : "--lr_sweep=" + absl::StrJoin(saved, ","),
                     "; give the same to continue it");
  }
  if (!saved.empty() && !evaluate && request.lr_given) {
    throw InputError("the checkpoint is of a sweep, which has its own learning rates; drop --lr");
  }
  return asked.empty() && !evaluate ? saved : asked;
}

Task MakeProbeTask(ImageOptions image, const ProbeRequest& request, const TaskContext& context,
                   const Checkpoint* resume) {
  ProbeOptions options{.architecture = &FindArchitecture(request.arch.value),
                       .norm = request.norm,
                       .lrs = resume != nullptr ? ResumedSweep(request, resume->Use(SavedSweep),
                                                               context.run.evaluate)
                                                : request.sweep,
                       .takes_features = request.cache_features,
                       .scales_lr = request.scales_lr};
  if (options.lrs.empty()) options.lrs = {image.schedule.base};
  image.schedule.base = options.lrs[0];
  image.names_architecture = request.arch.given;
  MethodSpec spec = ProbeSpec(options);
  spec.resizes_as_model = !request.scores_bicubic;
  spec.customize = [request](Architecture architecture, bool is_new) {
    architecture.input.bicubic = request.scores_bicubic.value_or(architecture.input.bicubic);
    return ChangeVit(architecture, [&](VitConfig& config) {
      if (is_new && !NamesPatchSize(architecture.name)) config.patch_size = request.patch_size;
      config.last_blocks = request.last_blocks.value_or(config.last_blocks);
      config.pools_patches |= request.pools_patches;
      if (config.last_blocks > 1 || config.pools_patches) config.PreferClassToken();
    });
  };
  const auto [setup, classes] =
      OpenForClassifier(context, resume, image, spec, {request.classes, request.train_index});
  if (const LabelScheme& scheme = setup->target->scheme(); !scheme.has_one_class_a_row())
    throw InputError("that model was trained ", NamesOf(scheme.kind).flag,
                     "; score it with predict");
  if (!setup->pretrained && resume == nullptr && !context.run.demo) {
    setup->warnings.emplace_back("there is no --pretrained, so the backbone is untrained");
  }
  if (options.lrs.size() > 1 && !setup->data.val) {
    setup->warnings.emplace_back(
        "a sweep needs a validation set to choose by, and without one keeps its first learning "
        "rate");
  }
  options.classes = classes;
  setup->method.make = ProbeSpec(options).make;
  Task task = MakeImageTask(setup, resume, Scorer{setup});
  if (request.cache_features)
    task.batches = std::make_shared<FeatureBatches>(
        setup, dynamic_cast<ImageMethod&>(*task.objective).backbone());
  task.resolved_options.insert(
      task.resolved_options.end(),
      {{"cls", classes}, {"lr", options.lrs[0]}, {"arch", setup->method.name}});
  return task;
}

}  // namespace

TaskFactory Probing(const ImageOptions& options, const ProbeRequest& request) {
  return OrCheckData(options, /*needs_labels=*/true,
                     std::bind_front(MakeProbeTask, options, request));
}

}  // namespace lockstep
