#include <filesystem>

#include "models/repository/lora.h"
#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/data_flags.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/cli/image/resize_flag.h"
#include "trainers/cli/label_flags.h"
#include "trainers/cli/tuning_flags.h"
#include "trainers/vision/methods/finetune_task.h"

namespace {
// As in PyTorch's example, --pretrained with no value means torchvision's weights.
constexpr char kTorchvision[] = "torchvision";

bool IsDataAndNoModel(const std::string& value) {
  const std::filesystem::path folder = value;
  std::error_code absent;
  return std::filesystem::is_directory(folder, absent) &&
         !std::filesystem::exists(folder / "config.json", absent) &&
         !std::filesystem::exists(folder / lockstep::kAdapterConfig, absent);
}

}  // namespace

lockstep::FlagGroup finetune_flags{
    .heading = "Supervised training",
    .aliases = {{"a", "arch"}},
    .defaults = {{"workers", "4"}, {"eval_freq", "1"}},
    .demo_defaults = {{"arch", "resnet8_cifar"},
                      {"epochs", "3"},
                      {"cos", "true"},
                      {"crop_min", "0.5"},
                      {"print_freq", "24"}},
    .stated_defaults = {{"optimizer", "adamw with --pretrained, and otherwise sgd"},
                        {"epochs", "with --pretrained 10, or more for a small set; otherwise 90"},
                        {"eval_freq", "1, or more if a small set has many epochs"},
                        {"batch_size", "32 with --pretrained, and otherwise 256"},
                        {"lr", "with --pretrained it follows the model, and otherwise it is 0.1"},
                        {"cos", "true with --pretrained"},
                        {"schedule", "every 30 epochs"},
                        {"weight_decay", "0.05 with AdamW, and 1e-4 with SGD"},
                        {"layer_decay", "0.75 with --pretrained, and otherwise 1"},
                        {"crop_min", "0.7 with --pretrained, and otherwise 0.08"}},
    .common = {"multi_label", "regression", "test_data"},
    .bare_values = {{"pretrained", kTorchvision}},
    .is_data = IsDataAndNoModel,
    .included = {&target_flags, &tuning_flags, &resize_flags}};

LOCKSTEP_FLAG(
    finetune_flags, std::string, arch, "resnet18",
    "The backbone, by torchvision's or timm's name, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(finetune_flags, std::optional<int64_t>, cls, std::nullopt,
              "The classifier's outputs. By default, as many as the data has classes.");
LOCKSTEP_FLAG(finetune_flags, std::string, optimizer, "sgd", "sgd or adamw.", kTrains);
LOCKSTEP_FLAG(
    finetune_flags, double, layer_decay, 1,
    "Each block of a ViT or a ConvNeXt learns at this fraction of the rate of the one above it.",
    kTrains);

LOCKSTEP_FLAG(finetune_flags, double, mixup, 0, "The alpha of Mixup, such as 0.8. 0 turns it off.",
              kTrains);
LOCKSTEP_FLAG(finetune_flags, double, cutmix, 0,
              "The alpha of CutMix, such as 1. 0 turns it off. With --mixup too, each batch takes "
              "one of them.",
              kTrains);
LOCKSTEP_FLAG(finetune_flags, int, randaugment, 0,
              "How many of RandAugment's operations each image gets, such as 2.", kTrains);
LOCKSTEP_FLAG(finetune_flags, int, randaugment_magnitude, 9,
              "The strength of RandAugment, from 0 to 30.", kTrains);

LOCKSTEP_FLAG(finetune_flags, int, gradient_accumulation_steps, 1,
              "Split each batch into so many micro-batches, to save memory.", kTrains);
LOCKSTEP_FLAG(finetune_flags, double, max_grad_norm, 0,
              "If it is positive, the gradient's norm is clipped to it.", kTrains);
LOCKSTEP_FLAG(finetune_flags, bool, dummy, false,
              "Train on as many generated images as ImageNet has, to measure speed.", kNamesData);
LOCKSTEP_FLAG(finetune_flags, bool, no_accel, false, "Use no GPU.", kFreeOnResume);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: finetune [FLAGS] DATA
Learns classes, several labels or a number from images. Without weights it is
PyTorch's ImageNet example. With --pretrained=NAME its defaults suit small data
sets. For example:
  finetune photos --pretrained=timm/resnet18.a1_in1k --val_fraction=0.2)";

// Returns the settings that the user gave, or that the demo has.
FinetuneChoices Choices(const CommandLine& flags, const ImageOptions& image, bool is_demo) {
  const auto chosen = [&](const char* flag, auto value) {
    const bool is_demos = is_demo && (finetune_flags.demo_defaults.contains(flag) ||
                                      image_flags.demo_defaults.contains(flag));
    return flags.Given(flag) || is_demos ? std::optional(value) : std::nullopt;
  };
  const LrSchedule& schedule = image.schedule;
  return {.adamw = chosen("optimizer",
                          FlagChoice<bool>(FLAGS_optimizer, {{"sgd", false}, {"adamw", true}})),
          .cos = chosen("cos", schedule.cosine),
          .epochs = chosen("epochs", schedule.epochs),
          .batch_size = chosen("batch_size", image.batch_size.value),
          .warmup_epoch = chosen("warmup_epoch", schedule.warmup_epochs),
          .eval_freq = chosen("eval_freq", image.eval_freq),
          .schedule = chosen("schedule", schedule.milestones),
          .lr = chosen("lr", schedule.base),
          .weight_decay = chosen("weight_decay", image.weight_decay),
          .layer_decay = chosen("layer_decay", PositiveFlag(FLAGS_layer_decay, 1)),
          .crop_min = image.views.min_crop_area,
          .resize = ResizeFromFlags()};
}

LabelScheme CheckedScheme(CommandLine& flags) {
  LabelScheme scheme = SchemeFromFlags(TargetKind::kClasses);
  if (!scheme.has_own_classes()) flags.NoteNoEffect({"label_smoothing"}, "on a number");
  for (const char* flag : {"labels_per_class", "cls", "dummy"}) {
    if (scheme.has_one_class_a_row() || !flags.Given(flag)) continue;
    throw InputError("--", flag, " needs one class for each image; drop it to train ",
                     NamesOf(scheme.kind).flag);
  }
  return scheme;
}

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  const LabelScheme scheme = CheckedScheme(flags);
  FinetuneRequest request{.architecture = &FindArchitecture(absl::GetFlag(FLAGS_arch))};
  const std::string weights = absl::GetFlag(FLAGS_pretrained);
  if (absl::GetFlag(FLAGS_randaugment) == 0)
    flags.NoteNoEffect({"randaugment_magnitude"}, "without --randaugment");
  if (absl::GetFlag(FLAGS_no_accel)) options.launch.device = DeviceKind::kCpu;

  ImageOptions image = ImageOptionsFromFlags(flags, options, kFinetuneLayout);
  image.data.list.scheme = scheme;
  image.data.test_path = DataPath(absl::GetFlag(FLAGS_test_data));
  image.data.with_test = true;
  image.names_architecture = flags.Given("arch");
  if (weights == kTorchvision) image.pretrained = "timm/" + request.architecture->name + ".tv_in1k";

  request.choices = Choices(flags, image, options.run.demo);
  request.follows_script = weights.empty() || weights == kTorchvision;
  if (ChooseRecipe(request.choices, {request.follows_script}).adamw)
    flags.NoteNoEffect({"momentum"}, "with AdamW");

  request.classifier = {.classes = FlagInRange(FLAGS_cls, 1),
                        .files = {.generates_data = absl::GetFlag(FLAGS_dummy)}};
  request.tuning = TuningChoicesFromFlags();
  request.keeps_classifier = weights == kTorchvision;
  request.mixing = {FlagInRange(FLAGS_mixup, 0, 1000), FlagInRange(FLAGS_cutmix, 0, 1000)};
  request.view = {.random_crop = true,

                  .rand_augment_operations = FlagInRange(FLAGS_randaugment, 0, 20),
                  .rand_augment_magnitude = FlagInRange(FLAGS_randaugment_magnitude, 0, 30)};
  request.micro_batches = FlagInRange(FLAGS_gradient_accumulation_steps, 1, 1e4);
  request.max_grad_norm = FlagInRange(FLAGS_max_grad_norm, 0);
  options.rank.memory_advice += "; --gradient_accumulation_steps keeps the batch";
  return Finetuning(image, request);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"finetune", {lockstep::kUsage, {&image_flags, &finetune_flags}}, lockstep::Prepare}, argc,
      argv);
}
