#include "trainers/vision/image_setup.h"

#include <unordered_set>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/image/datasets/demo_images.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/datasets/subsets.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/engine/on_each_node.h"
#include "trainers/vision/as_trained.h"
#include "trainers/vision/eval/copies.h"
#include "trainers/vision/shared_listing.h"

namespace lockstep {
namespace {

// Returns the batch of the run that is continued, if the checkpoint is Lockstep's.
std::optional<BatchLayout> SavedLayout(const Checkpoint& checkpoint, ImageSetup& setup) {
  std::optional<BatchLayout> layout;
  bool same_data = false;
  checkpoint.Use([&](const Snapshot& saved) {
    if (!checkpoint.state()) return;
    layout = {saved.task.At("global_batch_size").AsInt(), saved.task.At("bn_groups").AsInt()};
    if (layout->global_batch_size < 1 || layout->bn_groups < 1) throw InputError("it is damaged");
    same_data = saved.task.At("data_fingerprint").AsString() == setup.fingerprint;
  });
  if (setup.context.run.demo && !same_data) {
    throw InputError("no data is named, and ", checkpoint.file().path().string(),
                     " is not from the demo; is a shell variable unset?");
  }
  if (setup.context.run.evaluate) return std::nullopt;  // An evaluation may choose its batch.
  if (layout && !same_data) {
    setup.warnings.emplace_back(
        "the training images are not those that the checkpoint was made with");
  }
  return layout;
}

void WarnOfLikelyMistakes(bool resumes, ImageSetup& setup) {
  const LrSchedule& schedule = setup.options.schedule;
  const bool trains = !setup.context.run.evaluate;
  const int64_t batch = setup.layout.global_batch_size;
  std::vector<std::string>& warnings = setup.warnings;
  if (!trains && !setup.pretrained && !resumes) {
    warnings.emplace_back("without --resume or --pretrained, the score is of random weights");
  }
  if (trains && schedule.warmup_epochs >= schedule.epochs) {
    warnings.push_back(
        absl::StrCat("--warmup_epoch=", schedule.warmup_epochs, " lasts the whole run"));
  }
  if (!setup.data.val && setup.options.eval_freq > 0 &&
      (setup.data.bank || !setup.data.train->classes().empty())) {
    warnings.emplace_back(
        "there is no labelled val/ or --val_data, so training is not scored; --val_fraction holds "
        "some "
        "images out");
  }
  if (setup.options.freeze_bn.value && setup.pretrained &&
      setup.architecture.family->has_batch_norm && !setup.pretrained->HasBatchNorm()) {
    warnings.emplace_back("--freeze_bn has no effect without batch norm");
  }
  if (setup.options.freeze_bn.value && !setup.pretrained && !resumes)
    warnings.emplace_back(
        "--freeze_bn without --pretrained keeps statistics that have seen no image");
  const BackboneFamily& family = *setup.architecture.family;
  if (setup.options.drop_path > 0 && !family.has_drop_path)
    warnings.push_back("--drop_path has no effect on " + setup.architecture.name);
  if (setup.options.gradient_checkpointing && !family.has_recompute)
    warnings.push_back("--gradient_checkpointing has no effect on " + setup.architecture.name);
  if (trains && schedule.base == setup.method.lr_at_256 && batch >= 512) {
    warnings.push_back(absl::StrCat(
        "--lr=", schedule.base, " is meant for a batch of 256, and the global batch is ", batch,
        "; the usual linear scaling gives --lr=", schedule.base * batch / 256));
  }
}

ModelSource FindOnEachNode(const std::string& name, const Rank& rank) {
  return OpenOnEachNode(rank, [&](bool fetched) {
    HubOptions hub = HubOptions::FromEnvironment(CurrentEnvironment());
    hub.offline |= fetched;
    return FindModel(name, hub);
  });
}

// A checkpoint comes first, then --pretrained, and then the flags.
Architecture ChooseArchitecture(const ImageSetup& setup, const Checkpoint* resume) {
  const ImageOptions& options = setup.options;
  const Architecture* named = options.names_architecture ? setup.method.architecture : nullptr;
  const Value task =
      resume != nullptr ? resume->Use([](const Snapshot& saved) { return saved.task; }) : Value();
  const std::optional<BackboneFile>& file = setup.resumed ? setup.resumed : setup.pretrained;
  Architecture architecture = task.Find("architecture") != nullptr && !setup.resumed
                                  ? resume->Use([&](const Snapshot&) {
                                      return RestoreArchitecture(task.At("architecture"));
                                    })
                              : file ? file->DetectArchitecture(named)
                                     : *setup.method.architecture;

  Size size = options.image_size.value;
  if (!options.image_size.given && task.Find("image_size") != nullptr) {
    size = resume->Use([&](const Snapshot&) { return Size::Of(task.At("image_size")); });
  } else if (!options.image_size.given && file &&
             (file->described || (setup.method.supervised && file->trained_size))) {
    size = architecture.input.image_size;
  }
  architecture.drop_path = options.drop_path;
  architecture.recompute = options.gradient_checkpointing;
  architecture.freezes_norms = options.freeze_bn.value;
  if (setup.method.customize) {
    architecture.input = architecture.input.AtSize(size);
    architecture = setup.method.customize(std::move(architecture),
                                          !file && task.Find("architecture") == nullptr);
  }
  return AtImageSize(std::move(architecture), size);
}

// An evaluation numbers the classes as its model names them, if that has them all.
std::vector<std::string> ClassOrder(const ImageSetup& setup, const FileOptions& files,
                                    const Listing& listing) {
  if ((setup.resumed && !files.classes.empty()) || !setup.context.run.evaluate ||
      !setup.method.supervised || !setup.pretrained)
    return files.classes;
  const std::vector<std::string>& named = setup.pretrained->classes;
  const std::set<std::string> known(named.begin(), named.end());
  const bool fits = known.size() == named.size() &&
                    std::ranges::all_of(listing.train.classes, [&](const std::string& name) {
                      return known.contains(name);
                    });
  return fits ? named : files.classes;
}

// Opens --knn_data, with a validation set of its classes. Communicates.
void OpenBank(const std::filesystem::path& val_path, ImageSetup& setup) {
  const ImageOptions& options = setup.options;
  ImageData& data = setup.data;
  DataRequest request = RequestFor(options, !options.val_fraction && !data.val,
                                   /*needs_labels=*/false, setup.context.run.evaluate);
  request.path = options.knn_data;
  request.val_path = val_path;
  request.needs_labels = true;
  Listing listing = ShareListing(request, "", setup.group).listing;
  if (listing.train.classes.empty()) {
    throw InputError("--knn_data=", options.knn_data.string(),
                     " has no labels; name a label list, or a folder of class folders",
                     listing.warnings.empty() ? "" : ". " + listing.warnings[0]);
  }
  const ImageData labelled = OpenImageData(
      request, std::move(listing), data.val ? data.val->classes() : std::vector<std::string>());
  data.bank = labelled.train;
  if (!data.val) data.val = labelled.val;
  data.warnings.insert(data.warnings.end(), labelled.warnings.begin(), labelled.warnings.end());
}

void WarnOfSharedGroups(ImageData& data) {
  if (!data.train->group(0)) return;
  const std::vector<uint64_t> groups = GroupsOf(*LabelledImages(data.train));
  const std::unordered_set<uint64_t> trained(groups.begin(), groups.end());
  for (const auto& [images, name] :
       {std::pair(data.val, "the validation set"), {data.test, "the test set"}}) {
    const std::string warning = images ? SharedGroupsWarning(trained, GroupsOf(*images), name) : "";
    if (!warning.empty()) data.warnings.push_back(warning);
  }
}

// Gives each view its size, and the classifiers' the model's interpolation.
void FitViewsToModel(ImageSetup& setup) {
  MethodSpec& method = setup.method;
  const Architecture& architecture = setup.architecture;
  setup.options.views.ApplyTo(method.views);
  for (ViewRecipe& view : method.views) {
    const Size size = view.SizeIn(setup.image_size(), architecture.patch_size);
    view.size = size;
    if (size.width % architecture.patch_size != 0)
      throw InputError("a view of ", size.Text(), " pixels is no multiple of the ",
                       architecture.patch_size, "-pixel patches of ", architecture.name);
    if (view.quarter_turns && (!size.is_square() || view.resize == ResizeMode::kPad))
      throw InputError(
          "--quarter_turns needs square views with no padding; use --vertical_flip in its place");
    if (method.supervised && method.resizes_as_model && architecture.input.bicubic)
      view.interpolation = Interpolation::kBicubic;
  }
}

void OpenData(const FileOptions& files, ImageSetup& setup) {
  constexpr int64_t kImageNetTrain = 1'281'167, kImageNetVal = 50'000;
  constexpr int64_t kMostComparedAtStart = 200'000;  // --check_data compares any number.
  const RunOptions& run = setup.context.run;
  const ImageOptions& options = setup.options;
  ImageData& data = setup.data;
  if (run.demo) {
    data = DemoImageData();
  } else if (files.generates_data) {
    data = {std::make_shared<DemoImages>(kImageNetTrain, 0),
            std::make_shared<DemoImages>(kImageNetVal, 1)};
  } else {
    const bool scores = options.eval_freq > 0 || run.evaluate;
    DataRequest request =
        RequestFor(options, !options.val_fraction && scores, setup.method.supervised, run.evaluate);
    // With a bank of its own, the training set need have no labels for a validation set to match.
    std::filesystem::path val_path;
    if (!options.knn_data.empty()) {
      val_path = std::exchange(request.val_path, {});
      if (std::error_code absent;
          val_path.empty() && std::filesystem::is_directory(request.path / "val", absent))
        val_path = request.path / "val";
      request.with_val &= val_path.empty();
    }
    SharedListing shared = ShareListing(request, setup.context.run_folder, setup.group);
    setup.listing = std::move(shared.text);
    const std::vector<std::string> classes = ClassOrder(setup, files, shared.listing);
    data = OpenImageData(request, std::move(shared.listing), classes);
    setup.options.data.pixels = data.pixels;
    if (!options.knn_data.empty() && scores) OpenBank(val_path, setup);
  }
  files.adapt_data(data);
  SharedImages& labelled = data.bank ? data.bank : data.train;
  const auto originals = [&](const std::vector<const ImageSource*>& sources) {
    return FindOriginals(sources, setup.workers, setup.group, setup.context.rank.on_thread_start);
  };
  const bool has_files = !run.demo && !files.generates_data;
  if (options.val_fraction) {
    const HeldOut split = HoldOut(labelled, *options.val_fraction, options.split_seed,
                                  options.data.list.scheme.has_one_class_a_row(),
                                  has_files ? originals({labelled.get()}) : std::vector<int64_t>());
    labelled = split.rest;
    data.val = split.held;
  }
  const ImageSets given{labelled.get(), options.val_fraction ? nullptr : data.val.get(),
                        data.test.get()};
  if (has_files && (given.val || given.test) && !run.evaluate &&
      labelled->size() <= kMostComparedAtStart) {
    std::ranges::move(OverlapWarnings(originals(given.InTurn()), given),
                      std::back_inserter(data.warnings));
  }
  if (options.labels_per_class) {
    (setup.method.supervised ? data.train : data.bank) = FewOfEachClass(
        data.bank ? data.bank : data.train, *options.labels_per_class, options.split_seed);
  }
  WarnOfSharedGroups(data);
}

// Returns whether an epoch's short last batch is left out. Batch norm needs two images in each
// group of each micro-batch, and groups of one size within a rank.
bool DropsLast(const ImageSetup& setup) {
  const int64_t size = setup.data.train->size(), batch = setup.layout.global_batch_size;
  const int64_t ranks = setup.group.size(), groups = setup.layout.bn_groups,
                parts = setup.method.micro_batches;
  const auto fits = [&](int64_t images) {
    return !setup.trains_batch_norm() || (images >= std::max(2 * groups, ranks) * parts &&
                                          (groups <= ranks || images % (groups * parts) == 0));
  };
  if (parts > 1 && !fits(batch)) {
    throw InputError("a global batch of ", batch, " does not make ", parts, " micro-batches for ",
                     groups, " groups of batch norm; lower --gradient_accumulation_steps");
  }
  if (size < batch && !setup.context.run.evaluate && (!setup.method.supervised || !fits(size))) {
    throw InputError("the training set has ", size, " images, fewer than one global batch of ",
                     batch, "; lower --batch_size");
  }
  // Ranks could hold groups of different sizes, but then the number of ranks would change the run.
  const bool even = !setup.trains_batch_norm() || size % batch % groups == 0;
  return !setup.method.supervised ||
         (size >= batch && (setup.method.drops_last || !even || !fits(size % batch)));
}

// Takes the settings that no flag has given from the resumed run, or else from the starting
// weights.
void UseAsTrained(const Checkpoint* resume, ImageSetup& setup) {
  ImageOptions& options = setup.options;
  if (resume != nullptr && resume->state()) {
    const Value flags = resume->state()->Flags();
    options.data.list.scheme.is_surely_single = true;  // The run has taken its labels so.
    if (!options.freeze_bn.given) options.freeze_bn.value = flags.Or("freeze_bn", false).AsBool();
    ReadPixelsAsTrained(resume->file().path(), flags, options.data);
  } else if (const std::optional<BackboneFile>& weights = setup.pretrained) {
    ReadPixelsAsTrained(weights->name, weights->training_flags, options.data);
  }
  const std::optional<BackboneFile>& model = setup.resumed ? setup.resumed : setup.pretrained;
  if (setup.context.run.evaluate && setup.method.supervised && model && !model->task.empty())
    ReadLabelsAsTrained(*model, options.data.list);
}

}  // namespace

ImageSetup::ImageSetup(const TaskContext& task_context, const Checkpoint* resume,
                       ImageOptions image_options, MethodSpec method_spec, const FileOptions& files)
    : context(task_context),
      group(context.rank.group),
      options(std::move(image_options)),
      method(std::move(method_spec)) {
  const RunOptions& run = context.run;
  const Topology& topology = context.rank.topology;
  workers = options.workers_per_rank.value_or((options.workers + topology.local_size - 1) /
                                              topology.local_size);
  group.RequireAgreement({{"--pretrained", options.pretrained.empty() ? "" : "given"}});
  if (!options.pretrained.empty()) {
    pretrained.emplace(FindOnEachNode(options.pretrained, context.rank), options.model_prefix);
    pretrained->heads = options.num_heads;
  }
  if (!options.teacher.empty()) teacher.emplace(FindOnEachNode(options.teacher, context.rank));
  has_start_score = resume != nullptr && resume->Use([](const Snapshot& saved) {
    return saved.task.Find("start_score") != nullptr;
  });
  if (resume != nullptr && method.supervised) resumed.emplace(resume->file());
  UseAsTrained(resume, *this);
  architecture = ChooseArchitecture(*this, resume);
  if (method.name.empty()) method.name = architecture.name;
  if (method.supervised && (!architecture.family->has_batch_norm || options.freeze_bn.value))
    method.trains_batch_norm = false;

  OpenData(files, *this);
  train_pixels = data.train;
  val_pixels = data.val;
  files.apply_recipe(*this);
  FitViewsToModel(*this);

  fingerprint = Fingerprint(*data.train);
  if (data.val) val_fingerprint = Fingerprint(*data.val);
  group.RequireAgreement(
      {{"the data's fingerprint", fingerprint},
       {"--pretrained", pretrained ? absl::StrCat(pretrained->file.bytes().size(), " bytes") : ""},
       {"--teacher", teacher ? absl::StrCat(teacher->file.bytes().size(), " bytes") : ""}});
  warnings = data.warnings;
  if (run.evaluate && data.val == nullptr) {
    throw InputError("--evaluate needs class folders in train/ and val/ of ",
                     options.data.path.string());
  }

  const BatchOptions batch{
      .batch_size = options.batch_size.value,
      .global_batch_size = options.batch_size_per_rank ? *options.batch_size_per_rank * group.size()
                           : options.batch_is_global
                               ? run.global_batch_size.value_or(options.batch_size.value)
                               : run.global_batch_size,
      .bn_groups = options.bn_groups ? options.bn_groups : method.default_bn_groups,
      .single_rank_groups = method.single_rank_groups,
      .trains_batch_norm = trains_batch_norm(),
      .size_was_given = options.batch_size.given || run.global_batch_size,
      .saved = resume != nullptr ? SavedLayout(*resume, *this) : std::nullopt};
  layout = PlanBatch(batch, topology);
  layout_is_saved = batch.saved.has_value();
  drops_last = DropsLast(*this);
  WarnOfLikelyMistakes(resume != nullptr, *this);
}

Sampler ImageSetup::MakeSampler() const {
  const int64_t batch = layout.global_batch_size;
  return {{data.train->size(), batch, drops_last, group.rank(), group.size()},
          [this, batch](int64_t epoch) { return data.train->Order(context.seed, epoch, batch); }};
}

Embedder ImageSetup::MakeEmbedder(Backbone& backbone) const {
  return {backbone, workers, std::max<int64_t>(1, layout.global_batch_size / group.size()),
          context.rank.on_thread_start, EvalMode(context.run.eval_precision)};
}

void ImageSetup::LeaveOutTestSet(const InputError& error) {
  if (!options.data.test_path.empty()) throw InputError(error.what());
  warnings.push_back(absl::StrCat(error.what(), ". That test set is left out"));
  data.test = nullptr;
}

std::set<int64_t> ImageSetup::ReportBadTrainingImages(const std::vector<BadImage>& found) {
  std::set<int64_t> samples = bad_images.Share(found);
  bad_training_images.insert(samples.begin(), samples.end());
  const int64_t limit =
      options.max_bad_images.value_or(std::max<int64_t>(100, data.train->size() / 50));
  if (std::ssize(bad_training_images) <= limit) return samples;
  throw InputError(bad_training_images.size(),
                   " training images cannot be read, which is more than --max_bad_images=", limit,
                   "; they are listed in the run folder's ", kBadImagesFile,
                   ". Replace them, or raise the limit");
}

DataRequest RequestFor(const ImageOptions& options, bool with_val, bool needs_labels,
                       bool evaluates) {
  DataRequest request = options.data;
  request.with_val = with_val;
  request.needs_labels = needs_labels;
  request.list.labels_optional = !needs_labels && !evaluates;
  request.list.partly_labelled = true;
  request.with_test &= !evaluates;
  return request;
}

}  // namespace lockstep
