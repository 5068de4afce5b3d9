#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/cli/image/script_flags.h"
#include "trainers/vision/image_setup.h"
#include "trainers/vision/methods/moco_v3_method.h"

lockstep::FlagGroup moco_v3_flags{.heading = "MoCo v3",
                                  .aliases = {{"a", "arch"}, {"warmup_epochs", "warmup_epoch"}},
                                  .defaults = {{"epochs", "100"},
                                               {"batch_size", "4096"},
                                               {"lr", "0.6"},
                                               {"weight_decay", "1e-6"},
                                               {"cos", "true"},
                                               {"warmup_epoch", "10"}},
                                  .demo_defaults = {{"arch", "resnet8_cifar"},
                                                    {"epochs", "4"},
                                                    {"optimizer", "adamw"},
                                                    {"lr", "0.02"},
                                                    {"warmup_epoch", "0"},
                                                    {"moco_mlp_dim", "128"},
                                                    {"moco_dim", "64"},
                                                    {"moco_m", "0.9"},
                                                    {"moco_t", "0.2"},
                                                    {"blur_prob", "0"},
                                                    {"print_freq", "24"}}};

LOCKSTEP_FLAG(moco_v3_flags, std::string, arch, "resnet50",
              "The backbone, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(moco_v3_flags, int64_t, moco_dim, 256, "The dimension of the queries and keys.");
LOCKSTEP_FLAG(moco_v3_flags, int64_t, moco_mlp_dim, 4096, "The hidden size of the heads.");
LOCKSTEP_FLAG(moco_v3_flags, double, moco_m, 0.99, "The momentum of the momentum encoder.",
              kTrains);
LOCKSTEP_FLAG(moco_v3_flags, bool, moco_m_cos, false,
              "Raise that encoder's momentum to 1 along half a cosine.", kTrains);
LOCKSTEP_FLAG(moco_v3_flags, double, moco_t, 1, "The softmax temperature of the loss.");
LOCKSTEP_FLAG(moco_v3_flags, bool, stop_grad_conv1, false, "Freeze a ViT's patch embedding.");
LOCKSTEP_FLAG(moco_v3_flags, std::string, optimizer, "lars", "lars or adamw.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: moco_v3 [FLAGS] DATA

Pre-trains a backbone without labels, as MoCo v3's main_moco.py does. Its
--batch_size is for the whole job, and the peak learning rate is --lr times that
over 256. On GPUs it computes in fp16 unless --precision is given.)";

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  const MocoV3Options moco{&FindArchitecture(absl::GetFlag(FLAGS_arch)),
                           FlagInRange(FLAGS_moco_dim, 1),
                           FlagInRange(FLAGS_moco_mlp_dim, 1),
                           FlagInRange(FLAGS_moco_m, 0, 1),
                           absl::GetFlag(FLAGS_moco_m_cos),
                           PositiveFlag(FLAGS_moco_t),
                           absl::GetFlag(FLAGS_stop_grad_conv1),
                           FlagChoice<bool>(FLAGS_optimizer, {{"lars", false}, {"adamw", true}})};
  if (moco.adamw) flags.NoteNoEffect({"momentum"}, "with AdamW");
  if (!IsVit(*moco.architecture) && !flags.Given("pretrained"))
    flags.NoteNoEffect({"stop_grad_conv1"}, "on a convolutional network");
  DefaultToFloat16(flags, options);
  return PretrainingFromFlags(flags, options, MocoV3Spec(moco), "arch",
                              [](ImageOptions& image) { image.batch_is_global = true; });
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer({"moco_v3",
                               {lockstep::kUsage, {&image_flags, &moco_v3_flags, &knn_flags}},
                               lockstep::Prepare},
                              argc, argv);
}
