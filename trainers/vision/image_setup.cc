#include "trainers/vision/image_setup.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/meeting/shared_config.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "trainers/data/image/image_loader.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSpotChecks = 8;  // In each split.

std::string ListOrReuse(const DataRequest& request, const fs::path& run_folder) {
  std::string text = run_folder.empty() ? "" : FileText(run_folder / kListingFile);
  if (const auto saved = Listing::Decode(text);
      saved && saved->request == request.Key() && saved->stamps.Unchanged()) {
    LogProgress("=> the data has not changed, so the run's listing of it is reused");
    return text;
  }
  return ListImageData(request).Encode();
}

SharedConfig SpotChecks(const Listing& listing, const fs::path& root) {
  SharedConfig config;
  for (const Catalog* catalog : {&listing.train, &listing.val}) {
    for (size_t i = 0; i < kSpotChecks && !catalog->names.empty(); ++i) {
      const fs::path file = catalog->FileOf(i * catalog->names.size() / kSpotChecks);
      std::error_code missing;
      const uintmax_t size = fs::file_size(root / file, missing);
      config["the data's " + file.string()] = missing ? "missing" : absl::StrCat(size, " bytes");
    }
  }
  return config;
}

struct SharedListing {
  Listing listing;
  std::string text;  // Rank 0 alone has the listing encoded.
};

// Rank 0 lists the data, or takes the listing in `run_folder` if that still holds, and sends it to
// the others. Each then checks that its own copy has some of those files. Communicates, and
// throws InputError.
SharedListing ShareListing(const DataRequest& request, const fs::path& run_folder,
                           ProcessGroup& group) {
  const Activity activity("listing the data");
  std::string text = group.rank() == 0 ? ListOrReuse(request, run_folder) : "";
  Listing listing = Listing::Decode(group.BroadcastText(text, 0)).value();
  group.RequireAgreement(SpotChecks(listing, request.Root()));
  return {std::move(listing), std::move(text)};
}

DataRequest RequestFor(const ImageOptions& options, bool with_val, bool needs_labels,
                       bool evaluates) {
  DataRequest request = options.data;
  request.with_val = with_val;
  request.needs_labels = needs_labels;
  request.list.labels_optional = !needs_labels && !evaluates;
  return request;
}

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
  if (!setup.data.val && setup.options.eval_freq > 0 && !setup.data.train->classes().empty()) {
    warnings.emplace_back("there is no labelled val/ or --val_data, so nothing is scored");
  }
  if (trains && schedule.base == setup.method.lr_at_256 && batch >= 512) {
    warnings.push_back(absl::StrCat(
        "--lr=", schedule.base, " is meant for a batch of 256, and the global batch is ", batch,
        "; the usual linear scaling gives --lr=", schedule.base * batch / 256));
  }
}

}  // namespace

std::optional<int> TrainedImageSize(const WeightsFile& file) {
  const Value* entry = &file.content();
  for (const char* key : {kRunStateKey, "task", "image_size"}) {
    if (entry != nullptr) entry = entry->Find(key);
  }
  if (entry == nullptr) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(entry->AsInt(), 1, kMaxImageSize));
}

std::string PixelWarning(const WeightsFile& file, const PixelOptions& pixels) {
  const Value* state = file.content().Find(kRunStateKey);
  if (state == nullptr) return "";
  const Value flags = ParseJson(state->Or("options", "").AsString()).value_or(Value());
  const auto saved = [&](const char* name) {
    std::vector<double> numbers;
    const Value list = flags.Or(name, Value::List());
    for (const Value& number : list.AsList()) numbers.push_back(number.AsNumber());
    return absl::StrJoin(numbers, ",");
  };
  const std::optional<PixelRange>& range = pixels.pixel_range;
  if (saved("pixel_range") == (range ? absl::StrCat(range->low, ",", range->high) : "") &&
      saved("bands") == absl::StrJoin(pixels.bands, ","))
    return "";
  return absl::StrCat(file.path().string(), " was trained with --pixel_range='",
                      saved("pixel_range"), "' --bands='", saved("bands"),
                      "', and these images are read otherwise");
}

ImageSetup::ImageSetup(const TaskContext& task_context, const Checkpoint* resume,
                       ImageOptions image_options, MethodSpec method_spec, const FileOptions& files)
    : context(task_context),
      group(context.rank.group),
      options(std::move(image_options)),
      method(std::move(method_spec)) {
  const RunOptions& run = context.run;
  const Topology& topology = context.rank.topology;
  workers = (options.workers + topology.local_size - 1) / topology.local_size;
  if (!options.pretrained.empty()) pretrained.emplace(options.pretrained, options.model_prefix);
  if (run.demo) {
    data = DemoImageData();
  } else {
    const DataRequest request =
        RequestFor(options, options.eval_freq > 0 || run.evaluate, method.supervised, run.evaluate);
    SharedListing shared = ShareListing(request, context.run_folder, group);
    listing = std::move(shared.text);
    data = OpenImageData(request, std::move(shared.listing), files.classes);
  }
  files.adapt_data(data);
  fingerprint = Fingerprint(*data.train);
  group.RequireAgreement(
      {{"the data's fingerprint", fingerprint},
       {"--pretrained",
        pretrained ? absl::StrCat(pretrained->file.bytes().size(), " bytes") : ""}});
  warnings = data.warnings;
  // A run that trains on compares all its flags with its checkpoint's.
  if (const WeightsFile* trained = resume == nullptr ? (pretrained ? &pretrained->file : nullptr)
                                   : run.evaluate    ? &resume->file()
                                                     : nullptr) {
    if (std::string warning = PixelWarning(*trained, options.data.pixels); !warning.empty())
      warnings.push_back(std::move(warning));
  }
  if (run.evaluate && data.val == nullptr) {
    throw InputError("--evaluate needs class folders in train/ and val/ of ",
                     options.data.path.string());
  }

  std::optional<int> trained_size;
  if (pretrained && files.adopts_pretrained_size) trained_size = TrainedImageSize(pretrained->file);
  if (resume != nullptr) trained_size = TrainedImageSize(resume->file());
  image_size = trained_size && !options.image_size.given ? *trained_size : options.image_size.value;

  const BatchOptions batch{
      .batch_size = options.batch_size.value,
      .global_batch_size = run.global_batch_size,
      .bn_groups = options.bn_groups ? options.bn_groups : method.default_bn_groups,
      .single_rank_groups = method.single_rank_groups,
      .trains_batch_norm = method.trains_batch_norm && !run.evaluate,
      .size_was_given = options.batch_size.given || run.global_batch_size,
      .saved = resume != nullptr ? SavedLayout(*resume, *this) : std::nullopt};
  layout = PlanBatch(batch, topology);
  layout_is_saved = batch.saved.has_value();
  if (!run.evaluate && !method.supervised && data.train->size() < layout.global_batch_size) {
    throw InputError("the training set has ", data.train->size(),
                     " images, fewer than one global batch of ", layout.global_batch_size,
                     "; lower --batch_size");
  }
  WarnOfLikelyMistakes(resume != nullptr, *this);
}

Sampler ImageSetup::MakeSampler() const {
  const int64_t batch = layout.global_batch_size;
  return {{data.train->size(), batch, /*drop_last=*/!method.supervised, group.rank(), group.size()},
          [this, batch](int64_t epoch) { return data.train->Order(context.seed, epoch, batch); }};
}

Embedder ImageSetup::MakeEmbedder(Backbone& backbone) const {
  return {backbone,
          image_size,
          workers,
          std::max<int64_t>(1, layout.global_batch_size / group.size()),
          context.rank.on_thread_start,
          context.run.eval_precision};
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

TaskFactory OrCheckData(const ImageOptions& options, bool needs_labels, TaskFactory make_task) {
  if (!options.check_data) return make_task;
  return [=](const TaskContext& context, const Checkpoint* /*resume*/) {
    const Rank& rank = context.rank;
    DataRequest request = RequestFor(options, /*with_val=*/true, needs_labels, /*evaluates=*/false);
    request.pixels.exif_rotate = true;  // They are counted, so no single one needs a warning.
    const ImageData data = OpenImageData(request, ShareListing(request, "", rank.group).listing);
    for (const std::string& warning : data.warnings) LogJobWarning(warning);
    int64_t bad = 0;
    for (const auto& source : {data.train, data.val}) {
      if (source != nullptr)
        bad += CheckImages(*source, options.workers / rank.topology.local_size, rank.group,
                           rank.on_thread_start);
    }
    if (bad > 0)
      throw InputError("the check found unreadable images: ", bad,
                       ". Training replaces up to --max_bad_images of them");
    return std::nullopt;
  };
}

}  // namespace lockstep
