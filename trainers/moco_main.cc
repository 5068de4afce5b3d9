#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/cli/trainer.h"
#include "trainers/vision/methods/moco_method.h"

lockstep::FlagGroup moco_flags{.heading = "MoCo",
                               .aliases = {{"a", "arch"}},
                               .demo_defaults = {{"arch", "resnet8_cifar"},
                                                 {"epochs", "6"},
                                                 {"cos", "true"},
                                                 {"mlp", "true"},
                                                 {"aug_plus", "true"},
                                                 {"blur_prob", "0"},
                                                 {"moco_k", "512"},
                                                 {"moco_m", "0.99"},
                                                 {"moco_t", "0.2"},
                                                 {"print_freq", "24"}}};

LOCKSTEP_FLAG(moco_flags, std::string, arch, "resnet50",
              "The backbone, unless --pretrained brings one: a ResNet, ResNeXt or Wide ResNet by "
              "torchvision's name, a ViT, ConvNeXt or mobile network by timm's, resnet18_cifar or "
              "resnet8_cifar. As in EMAN's "
              "main_moco.py it may also be MoCo or "
              "MoCoEMAN, which imply --mlp and --aug_plus.");
LOCKSTEP_FLAG(moco_flags, std::string, backbone, "",
              "The backbone, when --arch is MoCo or MoCoEMAN. By default, resnet50.");
LOCKSTEP_FLAG(moco_flags, int64_t, moco_dim, 128, "The dimension of queries and keys.");
LOCKSTEP_FLAG(moco_flags, int64_t, moco_k, 65536, "The number of keys in the queue.");
LOCKSTEP_FLAG(moco_flags, double, moco_m, 0.999, "The key encoder's momentum.");
LOCKSTEP_FLAG(moco_flags, double, moco_t, 0.07, "The softmax temperature.");
LOCKSTEP_FLAG(moco_flags, bool, mlp, false, "Use MoCo v2's two-layer head.");
LOCKSTEP_FLAG(moco_flags, bool, aug_plus, false, "Use MoCo v2's augmentations.");
LOCKSTEP_FLAG(moco_flags, bool, eman, false,
              "The key encoder averages batch norm's statistics too, and normalises with those.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: moco [FLAGS] DATA

Pre-trains a backbone without labels, by MoCo v1 or v2. For example:

  moco -a resnet50 --mlp --moco-t 0.2 --aug-plus --cos --world_size=2 photos)";

TaskFactory Prepare(CommandLine& command_line, ProgramOptions& options) {
  const std::string arch = absl::GetFlag(FLAGS_arch);
  std::string backbone = absl::GetFlag(FLAGS_backbone);
  const bool names_method = arch == "MoCo" || arch == "MoCoEMAN";
  if (names_method) {
    command_line.SetDefaults(
        {{"mlp", "true"}, {"aug_plus", "true"}, {"eman", arch == "MoCoEMAN" ? "true" : "false"}});
  } else if (!backbone.empty() && command_line.Given("arch")) {
    throw InputError("--arch=", arch, " and --backbone=", backbone,
                     " both name a network; keep one");
  }
  if (backbone.empty()) backbone = names_method ? "resnet50" : arch;
  return PretrainingFromFlags(
      command_line, options,
      MocoSpec({.arch = names_method                                                   ? arch
                        : command_line.Given("arch") || command_line.Given("backbone") ? backbone
                                                                                       : "",
                .architecture = &FindArchitecture(backbone),
                .model = {.dim = FlagInRange(FLAGS_moco_dim, 1),
                          .k = FlagInRange(FLAGS_moco_k, 1),
                          .m = FlagInRange(FLAGS_moco_m, 0, 1),
                          .t = PositiveFlag(FLAGS_moco_t),
                          .mlp = absl::GetFlag(FLAGS_mlp),
                          .eman = absl::GetFlag(FLAGS_eman)},
                .aug_plus = absl::GetFlag(FLAGS_aug_plus)}),
      names_method || command_line.Given("backbone") ? "backbone" : "arch");
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"moco", {lockstep::kUsage, {&image_flags, &moco_flags, &knn_flags}}, lockstep::Prepare},
      argc, argv);
}
