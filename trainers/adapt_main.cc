#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/vision/methods/simclr_method.h"

lockstep::FlagGroup adapt_flags{.heading = "Adaptation",
                                .aliases = {{"a", "arch"}},
                                .defaults = {{"epochs", "10"},
                                             {"batch_size", "64"},
                                             {"lr", "1e-4"},
                                             {"weight_decay", "0.01"},
                                             {"schedule", ""},
                                             {"workers", "8"},
                                             {"eval_freq", "1"},
                                             {"head_only_steps", "10"},
                                             {"num_nn", "20"},
                                             {"knn_t", "0.07"}},
                                .demo_defaults = {{"arch", "resnet8_cifar"},
                                                  {"epochs", "3"},
                                                  {"lr", "3e-3"},
                                                  {"cos", "true"},
                                                  {"jitter", "0.8,0.8,0.8,0.2"},
                                                  {"grey_prob", "0.2"},
                                                  {"hid_dim", "128"},
                                                  {"print_freq", "24"}}};

LOCKSTEP_FLAG(adapt_flags, std::string, arch, "resnet18",
              "The backbone, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(adapt_flags, double, head_lr, 1e-3, "The learning rate of the new projection head.",
              kTrains);
LOCKSTEP_FLAG(adapt_flags, int64_t, out_dim, 128, "The dimension of the projections.");
LOCKSTEP_FLAG(adapt_flags, int64_t, hid_dim, 2048, "The hidden size of the projection head.");
LOCKSTEP_FLAG(adapt_flags, double, temperature, 0.3, "The softmax temperature of the loss.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: adapt DATA --pretrained=NAME [FLAGS]

Improves trained weights on your own images, which need no labels. It scores
the weights first, and model_best.pth.tar is never worse than they were on the
validation set. Batch norm keeps its statistics, unless --nofreeze_bn is given.
A ViT or a ConvNeXt takes --lr=1e-5 by default. For example:

  adapt photos --pretrained=timm/resnet18.a1_in1k --knn_data=labelled --val_fraction=0.5)";

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  const bool has_weights = !absl::GetFlag(FLAGS_pretrained).empty();
  if (has_weights) flags.SetDefaults({{"freeze_bn", "true"}});
  if (!has_weights && !options.run.demo && options.run.resume.empty() && !flags.Given("arch") &&
      !flags.Given("check_data")) {
    throw InputError(
        "adapt improves trained weights; name them with --pretrained, such as "
        "timm/resnet18.a1_in1k");
  }
  flags.NoteNoEffect({"momentum"}, "with AdamW");
  const SimclrOptions simclr{&FindArchitecture(absl::GetFlag(FLAGS_arch)),
                             FlagInRange(FLAGS_out_dim, 1),
                             FlagInRange(FLAGS_hid_dim, 1),
                             PositiveFlag(FLAGS_temperature),
                             PositiveFlag(FLAGS_head_lr),
                             flags.Given("lr") ? std::nullopt : std::optional(1e-5)};
  return PretrainingFromFlags(flags, options, SimclrSpec(simclr), "arch",
                              [](const ImageOptions& image) {
                                if (image.schedule.base == 0)
                                  throw InputError("--lr=0 is out of range; it must be above 0");
                              });
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"adapt", {lockstep::kUsage, {&image_flags, &adapt_flags, &knn_flags}}, lockstep::Prepare},
      argc, argv);
}
