#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/cli/model_flags.h"
#include "trainers/cli/trainer.h"
#include "trainers/vision/methods/byol_method.h"

lockstep::FlagGroup byol_flags{.heading = "BYOL",
                               .defaults = {{"print_freq", "100"},
                                            {"eval_freq", "5"},
                                            {"num_nn", "20"},
                                            {"knn_t", "0"},
                                            {"knn_bank", "0"},
                                            {"nn_mem_percent", "0.1"},
                                            {"nn_query_percent", "0.5"}},
                               .demo_defaults = {{"backbone", "resnet8_cifar"},
                                                 {"epochs", "8"},
                                                 {"lr", "6"},
                                                 {"weight_decay", "1e-6"},
                                                 {"cos", "true"},
                                                 {"blur_prob", "0"},
                                                 {"byol_m", "0.9"},
                                                 {"byol_dim", "32"},
                                                 {"hid_dim", "128"},
                                                 {"num_nn", "200"},
                                                 {"knn_t", "0.1"},
                                                 {"nn_mem_percent", "1"},
                                                 {"nn_query_percent", "1"},
                                                 {"print_freq", "24"}}};

LOCKSTEP_FLAG(
    byol_flags, std::string, arch, "BYOL",
    "The method: BYOL, or BYOLEMAN, whose target network averages batch norm's statistics too.");
LOCKSTEP_FLAG(byol_flags, std::string, backbone, "resnet50_encoder",
              "A ResNet, ResNeXt or Wide ResNet by torchvision's or EMAN's name, a ViT, ConvNeXt "
              "or mobile network by timm's, resnet18_cifar or resnet8_cifar.");
LOCKSTEP_FLAG(byol_flags, std::string, recipe, "script",
              "Whose recipe to follow: script for EMAN's main_byol.py, or paper for the BYOL "
              "authors' views, heads, LARS and schedule. paper scales --lr by batch / 256, and "
              "defaults to --lr=0.2 --wd=1.5e-6 --cos --warmup_epoch=10 --norm=SyncBN.");
LOCKSTEP_FLAG(byol_flags, int64_t, byol_dim, 256, "The dimension of projections and predictions.");
LOCKSTEP_FLAG(byol_flags, double, byol_m, 0.996,
              "The target network's momentum at the start. It rises to 1.");
LOCKSTEP_FLAG(byol_flags, int64_t, hid_dim, 4096,
              "The hidden size of the projector and the predictor.");
LOCKSTEP_FLAG(byol_flags, int64_t, num_neck_mlp, 2, "Linear layers in the projector.");
LOCKSTEP_FLAG(byol_flags, int64_t, save_freq, 50,
              "Keep a numbered checkpoint every so many epochs. 0 keeps none.");
LOCKSTEP_FLAG(byol_flags, std::string, super_pretrained, "",
              "Has no effect, as in EMAN's main_byol.py.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: byol [FLAGS] DATA

Pre-trains a backbone without labels, by BYOL. For example:

  byol --arch BYOLEMAN --lr 1.8 -b 512 --wd 1e-6 --byol-m 0.98 --cos \
       --warmup-epoch 10 --world_size=2 photos)";

TaskFactory Prepare(CommandLine& command_line, ProgramOptions& options) {
  const bool paper = FlagChoice<bool>(FLAGS_recipe, {{"script", false}, {"paper", true}});
  if (paper) command_line.SetDefaults({{"norm", "SyncBN"}});
  if (paper && !options.run.demo) {
    command_line.SetDefaults(
        {{"lr", "0.2"}, {"weight_decay", "1.5e-6"}, {"cos", "true"}, {"warmup_epoch", "10"}});
  }
  const NormChoice norm = NormFromFlags();
  command_line.NoteNoEffect(
      {"super_pretrained"},
      "here or in EMAN's main_byol.py; to start from weights, use --pretrained");
  if (norm.kind == NormKind::kGroup) command_line.NoteNoEffect({"bn_groups"}, "with --norm=GN");
  return PretrainingFromFlags(
      command_line, options,
      ByolSpec(
          {.architecture = &FindArchitecture(absl::GetFlag(FLAGS_backbone)),
           .norm = norm.kind,
           .synchronised = norm.synchronised,
           .model = {.dim = FlagInRange(FLAGS_byol_dim, 1),
                     .hidden_dim = FlagInRange(FLAGS_hid_dim, 1),
                     .projector_layers = FlagInRange(FLAGS_num_neck_mlp, 1, 100),
                     .eman = FlagChoice<bool>(FLAGS_arch, {{"BYOL", false}, {"BYOLEMAN", true}}),
                     .paper = paper},
           .base_tau = FlagInRange(FLAGS_byol_m, 0, 1),
           .save_freq = FlagInRange(FLAGS_save_freq, 0)}),
      "backbone");
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"byol",
       {lockstep::kUsage, {&image_flags, &byol_flags, &norm_flags, &knn_flags}},
       lockstep::Prepare},
      argc, argv);
}
