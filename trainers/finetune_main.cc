#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image_flags.h"
#include "trainers/vision/methods/finetune_task.h"

namespace {
// As in PyTorch's example, --pretrained with no value means torchvision's weights.
constexpr char kTorchvision[] = "torchvision";
}  // namespace

lockstep::FlagGroup finetune_flags{
    .heading = "Supervised training. The defaults here are those without --pretrained",
    .aliases = {{"a", "arch"}},
    .defaults = {{"epochs", "90"},
                 {"lr", "0.1"},
                 {"workers", "4"},
                 {"schedule", "30,60,90"},
                 {"eval_freq", "1"}},
    .demo_defaults = {{"arch", "resnet8_cifar"},
                      {"epochs", "3"},
                      {"cos", "true"},
                      {"crop_min", "0.5"},
                      {"print_freq", "24"}},
    .bare_values = {{"pretrained", kTorchvision}}};

LOCKSTEP_FLAG(
    finetune_flags, std::string, arch, "resnet18",
    "The backbone, by torchvision's or timm's name, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(finetune_flags, std::optional<int64_t>, cls, std::nullopt,
              "The classifier's outputs. By default, as many as the data has classes.");
LOCKSTEP_FLAG(finetune_flags, std::string, optimizer, "sgd", "sgd or adamw.", kTrains);
LOCKSTEP_FLAG(finetune_flags, double, layer_decay, 1,
              "Each block of a ViT learns at this fraction of the rate of the one above it.",
              kTrains);
LOCKSTEP_FLAG(finetune_flags, double, label_smoothing, 0,
              "The share of each target that is spread over all classes.", kTrains);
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
LOCKSTEP_FLAG(finetune_flags, bool, balance_classes, false,
              "Draw every class equally often, in epochs of the same length.", kTrains);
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
Trains an image classifier. Without weights it is PyTorch's ImageNet example.
With --pretrained=NAME its defaults suit small data sets: --optimizer=adamw
--lr=1e-3 --weight_decay=0.05 --epochs=10 --batch_size=32 --crop_min=0.5
--label_smoothing=0.1, and a cosine after a warm-up over a tenth of the run.
A ViT then takes --lr=1e-4 --layer_decay=0.75. For example:
  finetune photos --pretrained=timm/resnet18.a1_in1k --val_fraction=0.2)";

void UseRecipeForWeights(CommandLine& flags, FinetuneRequest& request) {
  flags.SetDefaults({{"optimizer", "adamw"},
                     {"epochs", "10"},
                     {"batch_size", "32"},
                     {"crop_min", "0.5"},
                     {"label_smoothing", "0.1"},
                     {"cos", flags.Given("schedule") ? "false" : "true"}});
  const bool adamw = absl::GetFlag(FLAGS_optimizer) == "adamw";
  flags.SetDefaults({{"lr", adamw ? "1e-3" : "1e-2"}, {"weight_decay", adamw ? "0.05" : "1e-4"}});
  if (!flags.Given("lr")) request.vit_lr = adamw ? 1e-4 : 1e-3;
  if (!flags.Given("layer_decay")) request.vit_layer_decay = 0.75;
  request.drops_last = true;
}

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  FinetuneRequest request{.architecture = &FindArchitecture(absl::GetFlag(FLAGS_arch))};
  const std::string weights = absl::GetFlag(FLAGS_pretrained);
  const bool follows_script = weights.empty() || weights == kTorchvision;
  if (!follows_script) UseRecipeForWeights(flags, request);
  if (absl::GetFlag(FLAGS_optimizer) == "adamw") {
    flags.SetDefaults({{"lr", "1e-3"}, {"weight_decay", "0.05"}});
    flags.NoteNoEffect({"momentum"}, "with AdamW");
  }
  if (absl::GetFlag(FLAGS_randaugment) == 0)
    flags.NoteNoEffect({"randaugment_magnitude"}, "without --randaugment");
  if (absl::GetFlag(FLAGS_no_accel)) options.launch.device = DeviceKind::kCpu;

  ImageOptions image = ImageOptionsFromFlags(flags, options, kFinetuneLayout);
  LrSchedule& schedule = image.schedule;
  image.names_architecture = flags.Given("arch");
  if (weights == kTorchvision) image.pretrained = "timm/" + request.architecture->name + ".tv_in1k";
  for (int64_t epoch = 120; epoch < schedule.epochs && epoch < 10'000 && !flags.Given("schedule");
       epoch += 30)
    schedule.milestones.push_back(epoch);
  request.classifier = {.classes = FlagInRange(FLAGS_cls, 1),
                        .files = {.generates_data = absl::GetFlag(FLAGS_dummy),
                                  .balances_classes = absl::GetFlag(FLAGS_balance_classes)}};
  request.method = {
      .keeps_classifier = weights == kTorchvision,
      .adamw = FlagChoice<bool>(FLAGS_optimizer, {{"sgd", false}, {"adamw", true}}),
      .layer_decay = PositiveFlag(FLAGS_layer_decay, 1),
      .label_smoothing = FlagInRange(FLAGS_label_smoothing, 0, 1),
      .mixing = {FlagInRange(FLAGS_mixup, 0, 1000), FlagInRange(FLAGS_cutmix, 0, 1000)}};
  if (!follows_script && schedule.cosine) {
    request.method.warmup_share =
        flags.Given("warmup_epoch") ? 1.0 * schedule.warmup_epochs / schedule.epochs : 0.1;
  }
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
