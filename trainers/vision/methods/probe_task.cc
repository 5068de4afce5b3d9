#include "trainers/vision/methods/probe_task.h"

#include <torch/types.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"
#include "models/vision/families.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/tables/index_file.h"
#include "trainers/vision/eval/knn.h"
#include "trainers/vision/methods/probe_method.h"

namespace lockstep {
namespace {

// The backbone never changes, so the validation set is embedded only once.
struct Scorer {
  ImageScore operator()(ImageMethod& method) {
    if (!features.defined()) Embed(method.backbone());
    ImageScore score{.unreadable = unreadable, .examples = neighbours};
    score.top1 = dynamic_cast<ProbeMethod&>(method).Validate(features, labels, score.reports);
    return score;
  }

  void Embed(Backbone& backbone) {
    const ImageSource& val = *setup->data.val;
    std::vector<int64_t> samples = SamplesIn(setup->group.ShareOf(val.size()));
    std::vector<BadImage> found;
    features = setup->MakeEmbedder(backbone).Embed(val, samples, found);
    const std::set<int64_t> bad = setup->bad_images.Share(found);
    unreadable = std::ssize(bad);
    if (unreadable == val.size()) throw InputError("no validation image can be read");
    DropBad(bad, samples, features);
    labels = LabelsOf(val, samples, features.device());
    const FeatureSet mine{val, samples, features};
    if (setup->group.rank() == 0) neighbours = ShowNeighbours(mine, mine);
  }

  std::shared_ptr<ImageSetup> setup;
  at::Tensor features;  // Those of the readable images in this rank's share.
  at::Tensor labels;
  int64_t unreadable = 0;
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

void AdaptData(const DataRequest& request, const std::filesystem::path& index, ImageData& data) {
  const std::filesystem::path& root = request.path;
  if (data.train->classes().empty()) {
    throw InputError(root.string(),
                     " has no labels; put each class's images in a folder of its own, add a label "
                     "list, or give each sample of a shard a .cls file",
                     data.warnings.empty() ? "" : ". " + data.warnings[0]);
  }
  if (index.empty()) return;
  const std::filesystem::path beside_data = root / "indexes" / index;
  std::error_code error;
  const bool is_beside = std::filesystem::exists(beside_data, error);
  if (!is_beside && !std::filesystem::exists(index, error)) {
    throw InputError("--trainindex is neither at ", beside_data.string(), " nor at ",
                     index.string());
  }
  data.train = std::make_shared<ImageSubset>(
      data.train, ReadIndexFile({is_beside ? beside_data : index, request.list.encoding},
                                data.train->size(), data.warnings));
}

// What a probe's own checkpoint says besides its tensors.
struct SavedProbe {
  std::vector<std::string> classes;
  std::vector<double> sweep;
};

SavedProbe ReadSavedProbe(const Snapshot& snapshot) {
  SavedProbe saved;
  if (snapshot.task.IsNone()) return saved;
  for (const Value& name : snapshot.task.At("classes").AsList()) {
    if (!absl::CUnescape(name.AsString(), &saved.classes.emplace_back()))
      throw InputError("it is damaged");
  }
  if (const Value* sweep = snapshot.task.Find("sweep")) {
    for (const Value& lr : sweep->At("rates").AsList()) saved.sweep.push_back(lr.AsNumber());
  }
  return saved;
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

// Returns the number of classes of the file's own classifier, if it has one.
std::optional<int64_t> ClassesIn(const BackboneFile& weights) {
  const Value model = weights.model;
  const Value* bias = model.Find(weights.family->head + ".bias");
  if (bias == nullptr) return std::nullopt;
  return weights.file.Use([&](const Value&) { return bias->AsTensor().count(); });
}

Task MakeProbeTask(ImageOptions image, const ProbeRequest& request, const TaskContext& context,
                   const Checkpoint* resume) {
  const SavedProbe saved = resume != nullptr ? resume->Use(ReadSavedProbe) : SavedProbe();
  ProbeOptions options{.norm = request.norm,
                       .lrs = resume != nullptr
                                  ? ResumedSweep(request, saved.sweep, context.run.evaluate)
                                  : request.sweep,
                       .takes_features = request.cache_features};
  if (options.lrs.empty()) options.lrs = {image.schedule.base};
  image.schedule.base = options.lrs[0];
  const FileOptions files{
      .classes = saved.classes,
      .adopts_pretrained_size = true,
      .adapt_data = std::bind_front(AdaptData, image.data, request.train_index)};
  const auto setup =
      std::make_shared<ImageSetup>(context, resume, image, ProbeSpec(options), files);

  const std::optional<BackboneFile> weights =
      resume != nullptr ? BackboneFile(resume->file()) : setup->pretrained;
  const bool keeps_classifier = resume != nullptr || context.run.evaluate;
  const std::optional<int64_t> saved_classes =
      weights && keeps_classifier ? ClassesIn(*weights) : std::nullopt;
  if (keeps_classifier && !saved_classes) {
    throw InputError(weights ? weights->file.path().string() + " holds" : "there is",
                     " no trained classifier; give a linear probe's checkpoint to --resume, or a "
                     "backbone to --pretrained without --evaluate");
  }
  const int64_t data_classes = std::ssize(setup->data.train->classes());
  const int64_t classes = request.classes.value_or(saved_classes.value_or(data_classes));
  if (classes != saved_classes.value_or(classes)) {
    throw InputError("--cls=", classes, ", but the saved classifier has ", *saved_classes,
                     " classes");
  }
  if (classes < data_classes) {
    throw InputError("the classifier has ", classes, " classes (--cls), but the data has ",
                     data_classes);
  }
  if (weights) weights->RequireNorm(request.norm == NormKind::kBatch);
  if (!weights && !context.run.demo) {
    setup->warnings.emplace_back("there is no --pretrained, so the backbone is untrained");
  }
  if (saved_classes > data_classes && saved.classes.empty()) {
    setup->warnings.push_back(absl::StrCat("the classifier has ", classes,
                                           " unnamed classes; the data's ", data_classes,
                                           " are taken to be its first"));
  }

  options.architecture = weights && !request.arch.given ? &weights->DetectArchitecture()
                                                        : &FindArchitecture(request.arch.value);
  options.classes = classes;
  options.class_names = setup->data.train->classes();
  setup->method = ProbeSpec(options);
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
