#include "trainers/cli/image/image_flags.h"

#include <cmath>

#include "models/vision/image_size.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/data_flags.h"
#include "trainers/cli/image/view_flags.h"
#include "trainers/cli/label_flags.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/vision/pretraining.h"

lockstep::FlagGroup image_flags{
    .heading = "Data and optimisation",
    .aliases = {{"b", "batch_size"},
                {"j", "workers"},
                {"learning_rate", "lr"},
                {"wd", "weight_decay"}},
    .demo_defaults = {{"image_size", "24"}, {"batch_size", "64"}, {"workers", "2"}},
    .stated_defaults = {{"image_size", "the model's own, or 224"}},
    .common = {"data", "val_fraction", "pretrained", "arch", "backbone", "teacher", "epochs",
               "batch_size", "lr", "image_size"},
    .included = {&view_flags, &data_flags, &group_flags}};

LOCKSTEP_FLAG(
    image_flags, std::string, data, "",
    "A folder of images, of class folders, of CIFAR or IDX files or of tar shards, with or "
    "without train/ and val/; or a label list. The name of the flag may be left out. Without "
    "it, a demo runs on generated images.",
    kPositional | kNamesData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(image_flags, std::string, val_data, "",
              "The validation set, if it is not within --data.",
              kNeedsData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(image_flags, std::optional<double>, val_fraction, std::nullopt,
              "Hold out this fraction of each training class, and use it in place of any other "
              "validation set.");
LOCKSTEP_FLAG(image_flags, std::optional<int64_t>, labels_per_class, std::nullopt,
              "Use only so many labelled training images of each class. A pre-trainer still trains "
              "on all, and its kNN monitor takes these.");
LOCKSTEP_FLAG(image_flags, int64_t, split_seed, 0,
              "Decides which images --val_fraction and --labels_per_class take.");
LOCKSTEP_FLAG(image_flags, bool, check_data, false,
              "Only read every image, list the problems, and exit.", kNeedsData);
LOCKSTEP_FLAG(
    image_flags, std::optional<int64_t>, max_bad_images, std::nullopt,
    "How many unreadable training images may be replaced by others before the run stops. By "
    "default 2% of the set, and at least 100.",
    kFreeOnResume);
LOCKSTEP_FLAG(
    image_flags, std::string, pretrained, "",
    "Starting weights: a torch.save or safetensors file, a run folder, or a folder or hub name of "
    "a timm or transformers model. The architecture and preprocessing come with them.",
    kNeedsData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(image_flags, std::string, model_prefix, "",
              "Where the backbone is in --pretrained, such as encoder_q or online_net.backbone. By "
              "default it is detected.");
LOCKSTEP_FLAG(image_flags, std::optional<int64_t>, num_heads, std::nullopt,
              "The attention heads of the ViT in --pretrained, if its file does not say. By "
              "default each has 64 channels.");
LOCKSTEP_FLAG(image_flags, lockstep::Size, image_size, lockstep::Size::Square(224),
              "The side of the network's input in pixels, or its height and width, as in 160x320.");
LOCKSTEP_FLAG(image_flags, double, drop_path, 0,
              "The chance that an image skips a branch of the last block. It falls to 0 at the "
              "first block. A ResNet has none.",
              kTrains);
LOCKSTEP_FLAG(
    image_flags, bool, gradient_checkpointing, false,
    "Compute each block of a ViT or a ConvNeXt again in the backward pass, to save memory.",
    kFreeOnResume | kTrains);
LOCKSTEP_FLAG(image_flags, bool, freeze_bn, false,
              "The backbone's batch norm keeps its running statistics, and normalises by them.",
              kTrains);
LOCKSTEP_FLAG(image_flags, int64_t, head_only_steps, 0,
              "The backbone waits for so many updates, in which the new heads learn alone.",
              kTrains);
LOCKSTEP_FLAG(image_flags, int, workers, 32,
              "Loader threads of each node, shared out among its ranks.", kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(image_flags, int64_t, batch_size, 256,
              "Images of each node in an update, shared out among its ranks.", kFreeOnResume);
LOCKSTEP_FLAG(
    image_flags, std::optional<int64_t>, bn_groups, std::nullopt,
    "Batch norm takes its statistics over this many slices of the global batch, as that many "
    "GPUs would. 1 is SyncBatchNorm. By default one per rank, but 8 for MoCo on a single rank, and "
    "1 for the later methods and with --norm=SyncBN.",
    kFreeOnResume);
LOCKSTEP_FLAG(image_flags, int64_t, epochs, 200, "Passes over the training set.", kTrains);
LOCKSTEP_FLAG(image_flags, int64_t, start_epoch, 0, "The epoch to start at. --resume overrides it.",
              kFreeOnResume | kTrains);
LOCKSTEP_FLAG(image_flags, double, lr, 0.03, "The learning rate before any decay.", kTrains);
LOCKSTEP_FLAG(image_flags, lockstep::NumberList, schedule, (lockstep::NumberList{{120, 160}}),
              "The epochs at which the learning rate drops tenfold.", kTrains);
LOCKSTEP_FLAG(image_flags, bool, cos, false,
              "Decay the learning rate along a cosine, and ignore --schedule.", kTrains);
LOCKSTEP_FLAG(image_flags, int64_t, warmup_epoch, 0,
              "The epochs over which the learning rate first rises.", kTrains);
LOCKSTEP_FLAG(image_flags, double, momentum, 0.9, "The optimizer's momentum.", kTrains);
LOCKSTEP_FLAG(image_flags, double, weight_decay, 1e-4,
              "The optimizer's weight decay, as an L2 penalty.", kTrains);
LOCKSTEP_FLAG(image_flags, int64_t, eval_freq, 10,
              "Evaluate every so many epochs, and at the end. 0 turns it off.",
              kFreeOnResume | kTrains);

lockstep::FlagGroup knn_flags{.heading = "kNN monitor"};

LOCKSTEP_FLAG(knn_flags, std::string, knn_data, "",
              "Labelled images for the kNN bank, as a label list or a folder of class folders. The "
              "training set then needs no labels.",
              kNeedsData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(
    knn_flags, lockstep::NumberList, nb_knn, {},
    "Further counts of neighbours, each scored by top-1 and top-5 as in DINO's eval_knn.py.",
    kFreeOnResume);
LOCKSTEP_FLAG(knn_flags, int64_t, num_nn, 200,
              "How many nearest neighbours vote on an image's class.");
LOCKSTEP_FLAG(
    knn_flags, double, knn_t, 0.1,
    "The temperature T of the kNN votes, which weigh exp(cosine / T). With 0, all weigh the same.");
LOCKSTEP_FLAG(knn_flags, double, nn_mem_percent, 1,
              "The fraction of each training class in the kNN bank, from 0 to 1.");
LOCKSTEP_FLAG(knn_flags, double, nn_query_percent, 1,
              "The fraction of each validation class that kNN scores, from 0 to 1.");
LOCKSTEP_FLAG(knn_flags, int64_t, knn_bank, 50000,
              "The most images in the kNN bank. 0 is no limit.");

namespace lockstep {
namespace {

std::vector<int64_t> MilestonesFromFlags() {
  std::vector<int64_t> milestones;
  for (const double epoch : absl::GetFlag(FLAGS_schedule).numbers) {
    if (epoch < 0 || epoch > kLargestFlagValue || epoch != std::floor(epoch)) {
      throw InputError("--schedule has ", epoch, ", but it must list whole numbers of epochs");
    }
    milestones.push_back(static_cast<int64_t>(epoch));
  }
  return milestones;
}

void NoteIdleFlags(CommandLine& flags, const RunOptions& run) {
  if (absl::GetFlag(FLAGS_cos)) flags.NoteNoEffect({"schedule"}, "with a cosine schedule");
  if (absl::GetFlag(FLAGS_pretrained).empty())
    flags.NoteNoEffect({"model_prefix", "num_heads"}, "without --pretrained");
  if (!absl::GetFlag(FLAGS_val_fraction) && !absl::GetFlag(FLAGS_labels_per_class))
    flags.NoteNoEffect({"split_seed"}, "without --val_fraction or --labels_per_class");
  if (run.demo)
    flags.NoteNoEffect({"exif_rotate", "pixel_range", "bands", "path_column", "label_column",
                        "image_root", "encoding"},
                       "on the demo's images");
  if (absl::GetFlag(FLAGS_eval_freq) == 0 && !run.evaluate && !absl::GetFlag(FLAGS_check_data)) {
    flags.NoteNoEffect({"val_data", "eval_first", "num_nn", "knn_t", "nn_mem_percent",
                        "nn_query_percent", "knn_bank", "knn_data", "nb_knn"},
                       "with --eval_freq=0");
  }
}

}  // namespace

ImageOptions ImageOptionsFromFlags(CommandLine& command_line, ProgramOptions& options,
                                   const CheckpointLayout& layout) {
  RunOptions& run = options.run;
  if (command_line.Given("batch_size") && run.global_batch_size) {
    throw InputError("--batch_size and --global_batch_size are both given; keep one");
  }
  if (command_line.Given("pretrained") && absl::GetFlag(FLAGS_pretrained).empty()) {
    run.warnings.emplace_back("--pretrained is empty; is a shell variable unset?");
  }
  if (command_line.Given("val_fraction") && command_line.Given("val_data"))
    throw InputError("--val_fraction and --val_data are both given; keep one");
  run.checkpoint_layout = &layout;
  run.deterministic_cudnn = run.seed.given;  // main_moco.py does the same.
  options.rank.memory_advice =
      "lower --batch_size or --image_size, use --precision=bf16, or add GPUs";
  options.rank.cores_per_gpu = 4;
  if (run.kernels != KernelMode::kAten) options.rank.cuda_error_advice = kKernelFaultAdvice;

  if (!run.global_batch_size && run.resume.empty() && !absl::GetFlag(FLAGS_check_data)) {
    options.check_launch = [batch = absl::GetFlag(FLAGS_batch_size)](const LaunchPlan& launch) {
      if (batch >= launch.local_ranks) return;
      throw InputError("--batch_size=", batch, " is less than a node's ", launch.local_ranks,
                       " ranks; raise it");
    };
  }
  NoteIdleFlags(command_line, run);
  DataRequest data = DataRequestFromFlags(absl::GetFlag(FLAGS_data));
  data.val_path = DataPath(absl::GetFlag(FLAGS_val_data));
  data.list.group_column = absl::GetFlag(FLAGS_group_column);
  const int64_t epochs = FlagInRange(FLAGS_epochs, 1);
  return {
      .data = data,
      .check_data = absl::GetFlag(FLAGS_check_data),
      .max_bad_images = FlagInRange(FLAGS_max_bad_images, 0),
      .val_fraction = FlagInRange(FLAGS_val_fraction, 1e-6, 0.9),
      .labels_per_class = FlagInRange(FLAGS_labels_per_class, 1),
      .split_seed = absl::GetFlag(FLAGS_split_seed),
      .pretrained = absl::GetFlag(FLAGS_pretrained),
      .model_prefix = absl::GetFlag(FLAGS_model_prefix),
      .num_heads = FlagInRange(FLAGS_num_heads, 1),
      .drop_path = FlagInRange(FLAGS_drop_path, 0, 0.9),
      .gradient_checkpointing = absl::GetFlag(FLAGS_gradient_checkpointing),
      .image_size = {absl::GetFlag(FLAGS_image_size), command_line.Given("image_size")},
      .freeze_bn = {absl::GetFlag(FLAGS_freeze_bn), command_line.Given("freeze_bn")},
      .head_only_steps = FlagInRange(FLAGS_head_only_steps, 0),
      .views = ViewOverridesFromFlags(),
      .workers = FlagInRange(FLAGS_workers, 0, 4096),
      .batch_size = {FlagInRange(FLAGS_batch_size, 1), command_line.Given("batch_size")},
      .bn_groups = FlagInRange(FLAGS_bn_groups, 1),
      .schedule = {.base = FlagInRange(FLAGS_lr, 0, std::numeric_limits<float>::max()),
                   .epochs = epochs,
                   .cosine = absl::GetFlag(FLAGS_cos),
                   .milestones = MilestonesFromFlags(),
                   .warmup_epochs = FlagInRange(FLAGS_warmup_epoch, 0)},
      .start_epoch = FlagInRange(FLAGS_start_epoch, 0, epochs),
      .momentum = FlagInRange(FLAGS_momentum, 0, 1),
      .weight_decay = FlagInRange(FLAGS_weight_decay, 0),
      .eval_freq = FlagInRange(FLAGS_eval_freq, 0),
  };
}

TaskFactory PretrainingFromFlags(CommandLine& command_line, ProgramOptions& options,
                                 const MethodSpec& method, const std::string& backbone_flag,
                                 const std::function<void(ImageOptions&)>& amend) {
  KnnOptions knn{.neighbours = FlagInRange(FLAGS_num_nn, 1),
                 .temperature = FlagInRange(FLAGS_knn_t, 0),
                 .bank_fraction = FlagInRange(FLAGS_nn_mem_percent, 0, 1),
                 .query_fraction = FlagInRange(FLAGS_nn_query_percent, 0, 1),
                 .max_bank = FlagInRange(FLAGS_knn_bank, 0)};
  for (const double count : absl::GetFlag(FLAGS_nb_knn).numbers) {
    if (count < 1 || count > kLargestFlagValue || count != std::floor(count))
      throw InputError("--nb_knn has ", count, ", but it must list whole numbers from 1");
    knn.other_neighbours.push_back(static_cast<int64_t>(count));
  }
  ImageOptions image = ImageOptionsFromFlags(command_line, options, *method.checkpoint_layout);
  image.names_architecture = command_line.Given(backbone_flag);
  image.knn_data = DataPath(absl::GetFlag(FLAGS_knn_data));
  if (!image.pretrained.empty() && !command_line.Given("eval_first")) options.run.eval_first = true;
  if (amend) amend(image);
  return Pretraining(image, knn, method);
}

}  // namespace lockstep
